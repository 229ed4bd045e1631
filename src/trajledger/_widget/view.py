"""The widget: traits and messages."""

from typing import Any

import pandas as pd
import traitlets

from .._errors import UnknownKeyError
from .._export import sharing
from .._export.downloads import AnswersWithExports
from .._export.files import Export
from .._export.origins import Origin
from .._export.redaction import Redact
from .._export.report import ReportOptions
from .._export.report.embedded import EmbeddedReport, to_embedded
from .._storage.paths import PathLike
from .._store.named_rows import Rows, keys_in, names_whole_session
from .._store.whole import Whole
from .._view import options
from .._view.analysis import ViewAnalysis
from .._view.controller import Controller
from .._view.layout import Layout
from .._view.saved_state import saved
from .._view.selection import kept_keys, owners_of
from .._view.state import ViewState
from .._view.traits import FILTER_TRAITS, changes_of, traits_of
from .analysis_thread import AnalysisThread
from .display import WidgetDisplay
from .follower import Follower
from .hosted import Hosted, Message, Send
from .hosts import in_marimo, start_thread
from .notes_relay import NotesRelay
from .summary import SummaryOutput

_TRAITS = tuple(traits_of(ViewState()))


class View(Hosted):
    """A ledger, an Overview and an inspector over one session. Get one from `Session.view`.

    Each trait follows the widget, and the widget follows each trait. A filter set from Python applies to the
    whole session, and so loads it.
    """

    selected = traitlets.Any(help="The key of the open record or request, or None.")
    time_range = traitlets.Any(help="(start, end) in UTC, both inclusive, or None.")
    query = traitlets.Any(help="Text to search for, case-blind.")
    regex = traitlets.Any(help="Take `query` as a regular expression.")
    agent = traitlets.Any(help="An id from `session.agents`, or 'all'.")
    branch = traitlets.Any(help="'live', 'all', or an id from the `branch` column of `session.records`.")
    kinds = traitlets.Any(help="A list of record kinds, or None for all.")
    actions = traitlets.Any(help="A list of actions, which keeps only such calls, or None.")
    failures_only = traitlets.Any(help="Keep only the records that failed.")
    follow = traitlets.Any(help="Show new records as they are written.")
    show_context = traitlets.Any(help="Show each request's prompt size in the Overview.")
    mode = traitlets.Any(help="'ledger', 'conversation' or 'changes'.")
    height = traitlets.Any(help="In pixels.")
    theme = traitlets.Any(help="'auto', 'light' or 'dark'.")
    lang = traitlets.Any(help="'en' or 'zh'.").tag(sync=True)
    tz = traitlets.Any(help="An IANA zone, or None for the browser's.")

    # The session browser, which draws this view inside itself.
    _carrier: Send | None = None
    _follower: Follower | None = None
    _analysis_thread: AnalysisThread | None = None
    _controller: Controller
    _summarised_notes: str | None = None

    def __init__(
        self, whole: Whole, state: ViewState, redact: Redact, analysis: ViewAnalysis, origin: Origin
    ) -> None:
        self._whole, self._redact, self._analysis, self._origin = whole, redact, analysis, origin
        self._display = WidgetDisplay(self._send_if_open, self._frame_shown, self._state_changed)
        self._summary = SummaryOutput(redact, analysis)
        with self.cross_validation_lock:
            for name, value in traits_of(state).items():
                setattr(self, name, value)
        self._controller = Controller(whole.store, state, self._display, analysis)
        self._answers = AnswersWithExports(self._controller, self._display, redact)
        super().__init__("widget.js", self._summary.css_class)
        # Unasked, so that the first rows show while later cells keep the kernel busy.
        self._display.send_all()
        self.observe(self._trait_changed, list(_TRAITS))
        self.on_msg(self._on_call)
        self._analysis_thread = AnalysisThread(self._controller)
        self._follower = Follower(self._controller)
        self._relay = NotesRelay(self._show_notes)
        whole.store.annotations.file.subscribe(self._relay.changed)

    @property
    def records(self) -> pd.DataFrame:
        """The rows of `session.records` that the filters leave, folded ones included."""
        return self._kept("records")

    @property
    def requests(self) -> pd.DataFrame:
        """The rows of `session.requests` that the filters leave."""
        return self._kept("requests")

    @property
    def state(self) -> dict[str, Any]:
        """The selection and the filters as versioned JSON values. `session.view(state=…)` restores them."""
        return saved(self._controller.state)

    def to_html(
        self,
        path: PathLike,
        *,
        title: str | None = None,
        note: str | None = None,
        include_inputs: bool = False,
        include_raw: bool = False,
        redact: Redact | None = None,
    ) -> Export:
        """Write one offline file that holds only what the filters leave.

        Model inputs and raw events can hold other records' text, so they are left out unless asked for.
        """
        content = ReportOptions(title, note, include_inputs, include_raw)
        return sharing.to_html(
            self._whole_layout(),
            self._controller.state,
            path,
            content,
            self._redaction(redact),
            self._analysis,
        )

    def snapshot(
        self,
        *,
        title: str | None = None,
        note: str | None = None,
        include_inputs: bool = False,
        include_raw: bool = False,
        redact: Redact | None = None,
    ) -> EmbeddedReport:
        """The same report as a notebook output, which stays interactive without a kernel."""
        content = ReportOptions(title, note, include_inputs, include_raw)
        return to_embedded(
            self._whole_layout(), self._controller.state, content, self._redaction(redact), self._analysis
        )

    def to_markdown(
        self,
        *,
        title: str | None = None,
        note: str | None = None,
        max_chars: int | None = None,
        max_total_chars: int | None = sharing.ISSUE_CHARS,
        redact: Redact | None = None,
    ) -> str:
        """What the filters leave, for an issue or a prompt. It says what it cuts.

        It is cut to `max_total_chars`, which by default fits a GitHub issue; None gives everything.
        `max_chars` cuts each payload.
        """
        return sharing.to_markdown(
            self._whole_layout(),
            ReportOptions(title, note),
            max_chars,
            max_total_chars,
            self._redaction(redact),
            self._analysis,
        )

    def show(self, frame: Rows | None) -> None:
        """Keep only the records behind rows of any table, or one row. A request keeps its records.

        The view switches to the rows' agent and branch, or to all. None lifts this filter, and stays there.
        """
        if frame is None or names_whole_session(frame):
            self._controller.change({"shown": None})
            return
        snapshot = self._whole.snapshot()
        keys = frozenset(keys_in(frame, snapshot))
        if keys and not owners_of(snapshot, keys):
            raise UnknownKeyError(
                f"This session has none of those keys, such as {min(keys)!r:.80}. "
                "Pass rows of its own tables, or search for text with `view.query = …`."
            )
        self._controller.show(keys)

    def close(self) -> None:
        """Stop following, and remove the widget."""
        follower, self._follower = self._follower, None
        if follower:
            follower.stop()
        if self._analysis_thread:
            self._analysis_thread.close()
        if hasattr(self, "_controller"):
            self._controller.close()
        super().close()

    def __repr__(self) -> str:
        return f"<trajledger.View of {self._whole.store.log.id!r:.200}>"

    def _ipython_display_(self) -> None:
        self._publish_widget()
        self._summary.show(self._controller.layout, self.lang)
        self._set_on_show(True)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        output = super()._repr_mimebundle_()
        self._set_on_show(True)
        return output

    def _summary_html(self) -> str:
        return self._summary.html(self._controller.layout, self.lang)

    def _send_if_open(self, message: Message) -> None:
        if self.comm is not None:
            self.send(message)
            if self._carrier:
                self._carrier(message)

    def _frame_shown(self) -> None:
        if self._analysis_thread:
            self._analysis_thread.wake()

    def _state_changed(self, old: ViewState, new: ViewState) -> None:
        if old.follow != new.follow and self._follower:
            self._follower.update()
        if (old.filters, old.look.lang) != (new.filters, new.look.lang):
            self._summary.update(self._controller.layout, new.look.lang)
        before = traits_of(old)
        for name, value in traits_of(new).items():
            if value != before[name]:
                # Read again: an observer of the last trait may have changed this one.
                setattr(self, name, traits_of(self._controller.state)[name])

    def _show_notes(self) -> None:
        self._controller.show_notes()
        # The file holds other sessions' too.
        notes = self._display.pushed["notes"].partition(',"writing":')[0]
        if self.comm is not None and notes != self._summarised_notes:
            self._summarised_notes = notes
            self._summary.update(self._controller.layout, self.lang)

    def _set_on_show(self, is_on_show: bool) -> None:
        if self._follower and self._analysis_thread:
            self._follower.set_on_show(is_on_show)
            self._analysis_thread.set_on_show(is_on_show)

    def _whole_layout(self) -> Layout:
        self._whole.snapshot()
        return self._controller.current_layout()

    def _redaction(self, redact: Redact | None) -> Redact:
        return self._redact if redact is None else redact

    def _kept(self, table: str) -> pd.DataFrame:
        layout = self._whole_layout()
        rows: pd.DataFrame = getattr(self._whole.tables(layout.snapshot), table)
        return self._origin.copy_of(rows[rows["key"].isin(kept_keys(layout))])

    @traitlets.validate(*_TRAITS)
    def _check(self, proposal: Any) -> Any:
        return options.checked(proposal.trait.name, proposal.value, self._whole, self.tz)

    def _trait_changed(self, change: Any) -> None:
        name, value = change.name, change.new
        if value == traits_of(self._controller.state)[name]:
            return
        try:
            if name in FILTER_TRAITS and value:
                self._whole.snapshot()
            if name == "selected" and value is not None:
                self._controller.select(value)
            else:
                self._controller.change(changes_of({name: value}))
        except BaseException:
            setattr(self, name, traits_of(self._controller.state)[name])
            raise

    def _answer_message(self, message: Message, reply: Send) -> None:
        if "on_show" in message:
            if message.get("lacks_frame"):
                self._display.send_all()
            self._set_on_show(message["on_show"])
            if not message["on_show"]:
                # A page may go without a word, so pages are not counted. Any other that shows it answers.
                self._send_if_open({"roll_call": True})
            return

        def answer() -> None:
            reply(self._answers.reply(message))

        # The ledger and the inspector still want their answers during many seconds of loading or exporting.
        # marimo lets only a cell start a thread.
        is_long = message.get("op") in ("export", "export_preview", "sources", "context") or (
            message.get("op") == "load" and message["args"]["what"] == "all"
        )
        if is_long and not in_marimo():
            start_thread(answer, "trajledger-work")
        else:
            answer()
