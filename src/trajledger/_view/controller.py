"""One view's state. Every change, from Python, the browser or the log, ends in a new frame."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from .._errors import TrajledgerError
from .._store.snapshot import Snapshot
from .._store.store import Store
from .analysis import ViewAnalysis
from .branches import fitted
from .conversation.passages import Conversation
from .findings import finding_row, without_running_work
from .frames import frame_of
from .layout import Layout
from .notes import NoteBoard
from .protocol.controls import Range
from .protocol.conversation import Passages, PassagesCall
from .protocol.findings import FindingRow, Findings
from .protocol.frame import Align, Frame, Progress, Reveal
from .protocol.ledger import Fold, Side, Viewport, Window
from .protocol.notes import Notes
from .protocol.overview import Strip
from .revealing import one_fold_less, showing_all_hits, with_agent_and_branch, without_hiding_filters
from .search import Search, search_for
from .selection import agent_showing, branch_showing, owners_of
from .state import ALL_AGENTS, ALL_BRANCHES, Filters, ViewState
from .strips import strips
from .windows import window, window_at

# Marks sent unasked, so that the Overview is drawn while the kernel is busy. The browser asks for the rest.
_MOST_PUSHED_MARKS = 12_000
_MOST_PUSHED_FINDINGS = 200
_PUSHED_PASSAGES = 64
_ROW_PIXELS, _SPARE_ROWS = 28, 80
_MOST_STEPS_BACK = 20


class Display(Protocol):
    def show_frame(self, frame: Frame, changed_strips: list[Strip]) -> None:
        """Called with the controller's lock held, so that frames arrive in order."""

    def show_findings(self, findings: Findings | None) -> None: ...

    def show_notes(self, notes: Notes) -> None: ...

    def show_progress(self, progress: Progress | None) -> None: ...

    def state_changed(self, old: ViewState, new: ViewState) -> None:
        """Called with no lock held, since it may run a user's observers."""


class _Target(NamedTuple):
    """Where the ledger was last told to scroll: to an entity, or else to one end."""

    serial: int
    key: str | None
    align: Align


class _Earlier(NamedTuple):
    """What Back returns to."""

    filters: Filters
    selected: str | None
    search: Search


class Controller:
    def __init__(self, store: Store, state: ViewState, display: Display, analysis: ViewAnalysis) -> None:
        self.store, self.state, self._display, self.analysis = store, state, display, analysis
        # None until they are worked out, and while history is unloaded.
        self.findings: list[FindingRow] | None = None
        self._appraised: tuple[Snapshot | None, bool] | None = None
        self._shows_cost = False
        self._lock = threading.RLock()
        self._layout = Layout(store.loaded(), state.filters, state.folds)
        # A search that the layout has yet to take over.
        self._begun: Search | None = None
        self._is_searching_new_pages = False
        self._earlier: deque[_Earlier] = deque(maxlen=_MOST_STEPS_BACK)
        self._conversation = Conversation()
        self._notes = NoteBoard()
        self._revision = 1
        self._target = _Target(1, None, "start" if state.filters.narrows and not state.follow else "end")
        self._error: str | None = None
        self._pushed: set[tuple[int, int]] = set()
        self._closed = False
        # Where the browser will be looking when the pages that it asked for arrive.
        self.awaiting: Viewport | None = None
        if self._keeps(state.selected):
            self._aim(state.selected, "nearest")
        self._publish(None)
        store.subscribe(self._log_changed)
        # The log may have grown during a long first search.
        self.current_layout()

    @property
    def layout(self) -> Layout:
        with self._lock:
            return self._layout

    def current_layout(self) -> Layout:
        """For Python, which also asks a closed view, and must not get stale rows in place of an error."""
        if self.layout.snapshot is not self.store.loaded():
            self._transact(self._catch_up, None)
        return self.layout

    def window(self, viewport: Viewport) -> Window:
        with self._lock:
            layout, revision = self._layout, self._revision
        return window_at(layout, revision, viewport)

    def passages(self, call: PassagesCall) -> Passages:
        with self._lock:
            layout, revision = self._layout, self._revision
        costs = self.analysis.costs if self._shows_cost else None
        return self._conversation.passages(layout, revision, call, costs)

    def search_ahead(self, changes: dict[str, Any], seconds: float) -> bool:
        """Does some of the search that `changes` need, with no lock held. Returns whether that is all."""
        layout, deadline = self.layout, time.monotonic() + seconds
        search = self._begun = search_for(self.state.changed(changes).filters, layout.search, self._begun)
        for share in search.cover(layout.snapshot):
            self._display.show_progress(Progress("search", share))
            if share < 1 and time.monotonic() >= deadline:
                return False
        self._display.show_progress(None)
        return True

    def change(self, changes: dict[str, Any], viewport: Viewport | None = None) -> None:
        def work() -> None:
            before = self.state.filters
            self._adopt(self.state.changed(changes), switches_agent=changes.keys() == {"branch"})
            if self.state.filters.in_effect != before.in_effect:
                self._earlier.clear()
                # Of the two branches, an abandoned one begins where they part.
                branches = (self.state.filters.branch, before.branch) if changes.keys() == {"branch"} else ()
                self._aim_after_filtering(next(filter(self._layout.snapshot.find, branches), None))
            elif changes.get("follow"):
                self._aim(None, "end")

        self._transact(work, viewport)

    def show(self, keys: frozenset[str]) -> None:
        """Keeps only these, and goes to their agent and branch."""
        snapshot, filters = self.store.loaded(), self.state.filters
        agent = agent_showing(owners_of(snapshot, keys), filters.agent)
        self.change({"shown": keys, "agent": agent, "branch": branch_showing(snapshot, keys, filters.branch)})

    def fold(self, fold: Fold, viewport: Viewport | None) -> None:
        self._transact(
            lambda: self._adopt(replace(self.state, folds=self.state.folds.with_fold(fold))), viewport
        )

    def select(self, key: str) -> None:
        """Goes to an entity's agent and branch, and leaves the other filters alone."""
        self._transact(lambda: self._reveal(key, False), None)

    def reveal(self, key: str) -> None:
        self._leave(lambda: self._reveal(key, True))

    def focus(self, key: str, time_range: Range | None) -> None:
        """Brush a finding's range, and reveal its evidence."""
        self._leave(lambda: self._reveal(key, True, time_range=time_range, position_range=None))

    def show_all_hits(self) -> None:
        def work() -> None:
            self._adopt(replace(self.state, filters=showing_all_hits(self._layout)))
            self._aim_after_filtering(None)

        self._leave(work)

    def go_back(self) -> None:
        def work() -> None:
            if self._earlier:
                filters, selected, self._begun = self._earlier.pop()
                state = replace(self.state, filters=filters, selected=selected)
                self._adopt(_still_valid(state, self._layout.snapshot))
                self._aim_after_filtering(None)

        self._transact(work, None)

    def cross(self, side: Side) -> None:
        """Go to another side of a fork. An open inspector follows."""

        def work() -> None:
            self._layout.snapshot.locate(side.key)
            branch = ALL_BRANCHES if self.state.filters.branch == ALL_BRANCHES else side.branch
            self._adopt(self.state.changed({"branch": branch, "selected": self.state.selected and side.key}))
            self._aim(side.key, "nearest")

        self._transact(work, None)

    @property
    def is_analysed(self) -> bool:
        return self._appraised == self._to_appraise()

    def show_cost(self) -> None:
        """From here on every frame has it. The first takes long, since it imports the prices."""
        if not self._shows_cost:
            self.analysis.costs.total(self.layout)
            self.analysis.costs.of_session(self.layout)
            with self._lock:
                self._shows_cost = True
                self._publish(None, at_tail=self.state.follow)

    def show_findings(self) -> bool:
        """Slow, and holds no lock meanwhile. Returns whether it had a new session to go through."""
        if self.is_analysed:
            return False
        snapshot, is_growing = self._appraised = self._to_appraise()
        rows, error = [], None
        try:
            if snapshot:
                found = self.analysis.findings(snapshot)
                found = without_running_work(found, snapshot) if is_growing else found
                rows = [finding_row(finding, snapshot) for finding in found]
        # On a thread, nobody would see it.
        except Exception as failure:
            error = str(failure) or type(failure).__name__
        self.findings = rows if snapshot else None
        pushed = Findings(len(rows), rows[:_MOST_PUSHED_FINDINGS], error)
        self._display.show_findings(pushed if snapshot else None)
        return snapshot is not None

    def show_notes(self) -> None:
        # The frame tells of a log that cannot be read.
        with self._lock, suppress(TrajledgerError):
            if not self._closed and (notes := self._notes.changed(self._layout.snapshot)):
                self._display.show_notes(notes)

    def report(self, error: str | None) -> None:
        with self._lock:
            if error != self._error:
                self._error = error
                self._publish(None)

    def close(self) -> None:
        self._closed = True

    def _to_appraise(self) -> tuple[Snapshot | None, bool]:
        snapshot = self._layout.snapshot
        return snapshot if snapshot.whole else None, self.state.follow

    def _reveal(self, key: str, lift_filters: bool, **ranges: Range | None) -> None:
        found = self._layout.snapshot.locate(key)
        filters = without_hiding_filters(self._layout, found) if lift_filters else self.state.filters
        filters = replace(with_agent_and_branch(filters, found), **ranges)
        self._adopt(replace(self.state, selected=key, filters=filters))
        found = self._layout.snapshot.locate(key)
        while folds := one_fold_less(self._layout, found):
            self._adopt(replace(self.state, folds=folds))
            found = self._layout.snapshot.locate(key)
        if self._keeps(key):
            self._aim(key, "nearest")

    def _log_changed(self) -> None:
        if self._closed:
            return
        viewport, self.awaiting = self.awaiting, None
        try:
            self._search_new_pages()
            self._transact(self._catch_up, viewport, at_tail=self.state.follow)
        except TrajledgerError as error:
            self.report(str(error))
        finally:
            self._is_searching_new_pages = False

    def _search_new_pages(self) -> None:
        """Meanwhile the view goes on with the old pages, and may be given another query."""
        search, share = None, None
        while search is not self._layout.search:
            search = self._layout.search
            self._is_searching_new_pages = bool(self.state.filters.query)
            for share in search.cover(self.store.loaded()):
                self._display.show_progress(Progress("search", share))
                if search is not self._layout.search:
                    break
        if share is not None:
            self._display.show_progress(None)

    def _catch_up(self) -> None:
        self._is_searching_new_pages = False
        self._adopt(self.state)

    def _leave(self, work: Callable[[], None]) -> None:
        """Where `work` changes the filters, Back undoes it."""

        def remembered() -> None:
            earlier = _Earlier(self.state.filters, self.state.selected, self._layout.search)
            work()
            if self.state.filters != earlier.filters:
                self._earlier.append(earlier)

        self._transact(remembered, None)

    def _transact(self, work: Callable[[], None], viewport: Viewport | None, at_tail: bool = False) -> None:
        with self._lock:
            old, target = self.state, self._target
            work()
            new = self.state
            self._publish(viewport if target is self._target else None, at_tail)
        self._display.state_changed(old, new)

    def _adopt(self, state: ViewState, switches_agent: bool = False) -> None:
        layout = self._layout
        snapshot = layout.snapshot if self._is_searching_new_pages else self.store.loaded()
        if snapshot is not layout.snapshot:
            state = _still_valid(state, snapshot)
        if (filters := fitted(state.filters, snapshot, switches_agent)) != state.filters:
            state = replace(state, filters=filters)
        if snapshot is not layout.snapshot or (state.filters, state.folds) != (layout.filters, layout.folds):
            search = search_for(state.filters, layout.search, self._begun)
            self._cover(search, snapshot)
            self._layout = Layout(snapshot, state.filters, state.folds, layout, search)
            if state.filters.query and snapshot is not layout.snapshot:
                search.keep_only(snapshot)
            self._revision += 1
            self._error = None
        self.state = state

    def _cover(self, search: Search, snapshot: Snapshot) -> None:
        share = None
        try:
            for share in search.cover(snapshot):
                self._display.show_progress(Progress("search", share))
        finally:
            if share is not None:
                self._display.show_progress(None)

    def _keeps(self, key: str | None) -> bool:
        found = self._layout.snapshot.find(key) if key else None
        place = self._layout.place(found) if found else None
        return place is not None and place[2]

    def _aim_after_filtering(self, parting: str | None) -> None:
        if parting:
            self._aim(parting, "nearest")
        elif self._keeps(self.state.selected):
            self._aim(self.state.selected, "nearest")
        else:
            self._aim(None, "start" if self.state.filters.narrows and not self.state.follow else "end")

    def _aim(self, key: str | None, align: Align) -> None:
        self._target = _Target(self._target.serial + 1, key, align)

    def _publish(self, viewport: Viewport | None, at_tail: bool = False) -> None:
        layout, target = self._layout, self._target
        found = layout.snapshot.find(target.key) if target.key else None
        index = layout.index_of(found) if found else None
        if index is None:
            index = 0 if target.align == "start" else max(0, layout.total - 1)
        count = self.state.look.height // _ROW_PIXELS + _SPARE_ROWS
        if viewport:
            rows = window_at(layout, self._revision, viewport)
        else:
            rows = window(layout, self._revision, layout.total if at_tail else index - count // 2, count)
        cost = self.analysis.costs.total(layout) if self._shows_cost else None
        reveal = Reveal(target.serial, index, target.align)
        frame = frame_of(layout, self.state, rows, reveal, cost, self._error, bool(self._earlier))
        frame.session_cost = self.analysis.costs.of_session(layout) if cost else None
        if self.state.mode == "conversation":
            place = (None, -1) if at_tail else (target.key, 0 if target.align == "start" else -1)
            # The browser then asks for them, and is told why they cannot be read.
            with suppress(TrajledgerError, OSError):
                frame.passages = self.passages(PassagesCall(*place, _PUSHED_PASSAGES, []))
        frame.problems += len(self.store.annotations.file.problems())
        self._display.show_frame(frame, self._changed_strips(frame))
        self.show_notes()

    def _changed_strips(self, frame: Frame) -> list[Strip]:
        ids, marks = set(), 0
        for info in reversed(frame.strips):
            if (info.id, info.version) not in self._pushed and marks < _MOST_PUSHED_MARKS:
                ids.add(info.id)
                marks += info.count
        self._pushed = {(info.id, info.version) for info in frame.strips}
        return strips(self._layout.snapshot, ids) if ids else []


def _still_valid(state: ViewState, snapshot: Snapshot) -> ViewState:
    """A log that was replaced may no longer hold the selection or the agent."""
    if state.selected and not snapshot.find(state.selected):
        state = replace(state, selected=None)
    if state.filters.agent not in (ALL_AGENTS, *snapshot.by_id):
        state = replace(state, filters=replace(state.filters, agent=snapshot.main.id))
    return state
