"""The widget: traits and messages."""

import time
from collections.abc import Iterable
from typing import Any

import anywidget
import msgspec
import pandas as pd
import traitlets

from .._store.whole import Whole
from .._view import options
from .._view.answers import Answers
from .._view.controller import Controller
from .._view.overview_spec import overview_spec
from .._view.protocol import Frame, Progress, Strip
from .._view.selection import agent_showing, kept_keys
from .._view.state import ViewState
from .._view.summary import summary_html
from .bundle import shared_bundle, static_text
from .follower import Follower
from .hosts import in_marimo, start_thread

_TRAITS = tuple(options.traits_of(ViewState()))
_PROGRESS_SECONDS = 0.15


class View(anywidget.AnyWidget):
    """A ledger, an Overview and an inspector over one session. Get one from `Session.view`.

    Each trait follows the widget, and the widget follows each trait. A filter set from Python applies to the
    whole session, and so loads it.
    """

    selected = traitlets.Any(help="The key of the open record or request, or None.")
    time_range = traitlets.Any(help="(start, end) in UTC, both inclusive, or None.")
    query = traitlets.Any(help="Text to search for, case-blind.")
    agent = traitlets.Any(help="An id from `session.agents`, or 'all'.")
    kinds = traitlets.Any(help="A list of record kinds, or None for all.")
    failures_only = traitlets.Any(help="Keep only the records that failed.")
    follow = traitlets.Any(help="Show new records as they are written.")
    height = traitlets.Any(help="In pixels.")
    theme = traitlets.Any(help="'auto', 'light' or 'dark'.")
    lang = traitlets.Any(help="'en' or 'zh'.")
    tz = traitlets.Any(help="An IANA zone, or None for the browser's.")

    # JSON text, which ipywidgets passes on without walking through it.
    _frame = traitlets.Unicode().tag(sync=True)
    _strips = traitlets.Unicode("[]").tag(sync=True)
    _spec = traitlets.Unicode().tag(sync=True)
    # The browser sets this after each choice, because marimo re-runs dependent cells only on such a write.
    _last_choice = traitlets.Unicode().tag(sync=True)
    _bundle = anywidget.WidgetTrait().tag(sync=True)
    _esm = static_text("loader.js")

    _follower: Follower | None = None
    _controller: Controller

    def __init__(self, whole: Whole, traits: dict[str, Any]) -> None:
        self._whole = whole
        checked: dict[str, Any] = {}
        for name, value in traits.items():
            checked[name] = options.checked(name, value, whole, checked.get("tz"))
        state = ViewState().changed(options.changes_of(checked))
        if state.filters.narrows:
            whole.snapshot()
        self._display = _Display(self)
        with self.cross_validation_lock:
            for name, value in options.traits_of(state).items():
                setattr(self, name, value)
        # Before the comm opens, so that the first rows are in the initial state.
        self._controller = Controller(whole.store, state, self._display)
        self._answers = Answers(self._controller, self._display)
        super().__init__(_bundle=shared_bundle())
        self.observe(self._trait_changed, list(_TRAITS))
        self.on_msg(self._on_call)
        self._follower = Follower(self._controller)

    @property
    def records(self) -> pd.DataFrame:
        """The rows of `session.records` that the filters leave, folded ones included."""
        return self._kept("records")

    @property
    def requests(self) -> pd.DataFrame:
        """The rows of `session.requests` that the filters leave."""
        return self._kept("requests")

    def show(self, frame: "pd.DataFrame | pd.Series[Any] | Iterable[str] | None") -> None:
        """Keep only the rows named in `frame`'s `key` or `keys` column. A request keeps its records.

        None shows everything again. The view switches to the agent that the rows belong to, or to all.
        """
        if frame is None:
            self._controller.change({"shown": None})
            return
        keys = options.keys_in(frame)
        self._controller.change(
            {"shown": keys, "agent": agent_showing(self._whole.snapshot(), keys, self.agent)}
        )

    def close(self) -> None:
        """Stop following, and remove the widget."""
        follower, self._follower = self._follower, None
        if follower:
            follower.stop()
        if hasattr(self, "_controller"):
            self._controller.close()
        super().close()

    def __repr__(self) -> str:
        return f"<trajledger.View of {self._whole.store.log.id!r:.200}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        if self._follower:
            self._follower.count_outputs(0)
        if not self._spec:
            # Importing Altair can take seconds, and the rows must not wait for it.
            start_thread(self._send_spec, "trajledger-spec")
        bundle = super()._repr_mimebundle_(**kwargs)
        if bundle:
            bundle[0].update({"text/plain": repr(self), "text/html": summary_html(self._display.frame)})
        return bundle

    def _send_spec(self) -> None:
        self._spec = overview_spec()

    def _kept(self, table: str) -> pd.DataFrame:
        self._whole.snapshot()
        layout = self._controller.current_layout()
        rows: pd.DataFrame = getattr(self._whole.tables(layout.snapshot), table)
        return rows[rows["key"].isin(kept_keys(layout))].copy()

    @traitlets.validate(*_TRAITS)
    def _check(self, proposal: Any) -> Any:
        return options.checked(proposal.trait.name, proposal.value, self._whole, self.tz)

    def _trait_changed(self, change: Any) -> None:
        name, value = change.name, change.new
        if value == options.traits_of(self._controller.state)[name]:
            return
        try:
            if name in options.FILTER_TRAITS and value:
                self._whole.snapshot()
            if name == "selected" and value is not None:
                self._controller.reveal(value)
            else:
                self._controller.change(options.changes_of({name: value}))
        except BaseException:
            setattr(self, name, options.traits_of(self._controller.state)[name])
            raise

    def _on_call(self, _: Any, message: dict[str, Any], buffers: list[bytes]) -> None:
        if "outputs" in message:
            if self._follower:
                self._follower.count_outputs(message["outputs"])
            return

        def answer() -> None:
            self.send(self._answers.reply(message))

        # Loading can take many seconds, in which the ledger and the inspector still want their answers.
        # marimo lets only a cell start a thread.
        if message.get("op") == "load" and message["args"]["what"] == "all" and not in_marimo():
            start_thread(answer, "trajledger-load")
        else:
            answer()


class _Display:
    """Carries the controller's output to the widget's traits and messages."""

    frame: Frame

    def __init__(self, view: View) -> None:
        self._view = view
        self._next_progress: float | None = None
        self._progress_is_shown = False

    def show_frame(self, frame: Frame, changed_strips: list[Strip]) -> None:
        self.frame = frame
        if changed_strips:
            self._view._strips = msgspec.json.encode(changed_strips).decode()
        self._view._frame = msgspec.json.encode(frame).decode()

    def show_progress(self, progress: Progress | None) -> None:
        """Work that ends quickly sends nothing."""
        now = time.monotonic()
        if progress is None:
            if self._progress_is_shown:
                self._view.send({"progress": None})
            self._next_progress, self._progress_is_shown = None, False
        elif self._next_progress is None:
            self._next_progress = now + _PROGRESS_SECONDS
        elif now >= self._next_progress:
            self._next_progress, self._progress_is_shown = now + _PROGRESS_SECONDS, True
            self._view.send({"progress": msgspec.to_builtins(progress)})

    def state_changed(self, old: ViewState, new: ViewState) -> None:
        if old is new:
            return
        if old.follow != new.follow and self._view._follower:
            self._view._follower.update()
        before = options.traits_of(old)
        for name, value in options.traits_of(new).items():
            if value != before[name]:
                # Read again: an observer of the last trait may have changed this one.
                setattr(self._view, name, options.traits_of(self._view._controller.state)[name])
