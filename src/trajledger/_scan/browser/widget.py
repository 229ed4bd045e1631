"""The session browser as a widget: traits and messages."""

from typing import TYPE_CHECKING, Any, Literal, get_args

import msgspec
import pandas as pd
import traitlets
from msgspec.structs import asdict

from ..._analysis.rates import Prices, checked_prices
from ..._errors import OptionError
from ..._export.redaction import Redact, checked_redact
from ..._store.details import timestamp
from ..._store.full_text import Query
from ..._store.named_rows import Row, one_row
from ..._view import options
from ..._view.answers import replied
from ..._view.comparison.answers import ComparisonAnswers
from ..._view.traits import changes_of
from ..._widget.hosted import Hosted, Message, Send
from ..._widget.view import View
from ..shareable import Shareable
from . import protocol
from .controller import Controller
from .spawner import Spawner
from .summary import Summary

if TYPE_CHECKING:
    from ..scan import Scan

_TRAITS = ("query", "regex", "time_range", "group_by", "height", "theme", "lang", "tz")
# The bar above what is open, in pixels.
_BAR_HEIGHT = 34


class Browser(Hosted):
    """Totals, cost over time, a list and a search over a scan's sessions. Get one from `Scan.view`.

    Each trait follows the widget, and the widget follows each trait.
    """

    selected = traitlets.Any(help="The `session` that is open, or None. It also takes a row of any table.")
    query = traitlets.Any("", help="Text to search all sessions for, case-blind.")
    regex = traitlets.Any(False, help="Take `query` as a regular expression.")
    time_range = traitlets.Any(help="(start, end) in UTC, both inclusive, or None.")
    group_by = traitlets.Any(help=f"One of {', '.join(get_args(protocol.Grouping))}, or None.")
    height = traitlets.Any(help="In pixels.")
    theme = traitlets.Any(help="'auto', 'light' or 'dark'.")
    lang = traitlets.Any(help="'en' or 'zh'.").tag(sync=True)
    tz = traitlets.Any(help="An IANA zone, or None for the browser's.")

    def __init__(
        self,
        scan: "Scan",
        *,
        query: str | None = None,
        regex: bool = False,
        time_range: tuple[options.TimeLike, options.TimeLike] | None = None,
        group_by: protocol.Grouping | None = None,
        height: int = 680,
        theme: Literal["auto", "light", "dark"] = "auto",
        lang: Literal["en", "zh"] = "en",
        tz: str | None = None,
        redact: Redact = True,
        prices: Prices | None = None,
    ) -> None:
        checked_prices(prices)
        self._scan, self._prices, self._redact = scan, prices, checked_redact(redact)
        self._view: View | None = None
        self._comparison: ComparisonAnswers | None = None
        self._frame = "null"
        given = zip(_TRAITS, (query, regex, time_range, group_by, height, theme, lang, tz), strict=True)
        traits = {name: _checked(name, value, options.zone_named(tz)) for name, value in given}
        if query:
            Query(query, regex)
        self._spawn = Spawner()
        self._controller = Controller(scan, prices, self._show, lambda: self._summary.update(), self._spawn)
        sizes = len(scan._merged.members), len(scan._merged.problems)
        shareable = scan._safe if self._redact is True else Shareable(scan._visits, self._redact)
        self._summary = Summary(self._controller, sizes, shareable, self._spawn)
        super().__init__("sessions.js", self._summary.css_class, lang=lang)
        # Unasked, so that the first rows show while later cells keep the kernel busy.
        self._change(_changes(traits))
        self.observe(self._trait_changed, list(_TRAITS))
        self.on_msg(self._on_call)

    @property
    def sessions(self) -> pd.DataFrame:
        """The rows of the scan's `sessions` that the list shows, in its order. It waits for a search."""
        return self._scan._origin.copy_of(self._controller.listed(waits=True))

    @property
    def view(self) -> View | None:
        """The view of the session that is open."""
        return self._view

    def close(self) -> None:
        """Stop any search, and remove the widget."""
        if hasattr(self, "_own_layout"):
            self._summary.close()
            self._controller.stop()
            self._spawn.close()
            if self._view:
                self._view.close()
        super().close()

    def __repr__(self) -> str:
        return repr(self._scan).replace("Scan:", "Browser:")

    def _ipython_display_(self) -> None:
        self._publish_widget()
        self._summary.show()

    def _summary_html(self) -> str:
        return self._summary.html()

    def _show(self, frame: protocol.Frame) -> None:
        self._frame = msgspec.json.encode(frame).decode()
        self._push()

    def _push(self) -> None:
        if self.comm is not None:
            self.send({"pushed": {"frame": self._frame}})

    def _change(self, changes: dict[str, Any]) -> None:
        try:
            self._controller.change(changes)
        finally:
            for name in _TRAITS:
                # Read each time: an observer of the last trait may have changed this one.
                setattr(self, name, self._held(name))
        for name, value in self._look().items() if self._view and changes.keys() & self._look() else ():
            setattr(self._view, name, value)

    def _held(self, name: str) -> Any:
        value = (asdict(self._controller.look) | asdict(self._controller.controls))[name]
        return tuple(map(timestamp, value)) if name == "time_range" and value else value

    def _look(self) -> dict[str, Any]:
        """Of a session's view."""
        look = self._controller.look
        return asdict(look) | {"height": max(options.SMALLEST_HEIGHT, look.height - _BAR_HEIGHT)}

    @traitlets.validate(*_TRAITS)
    def _check(self, proposal: Any) -> Any:
        return _checked(proposal.trait.name, proposal.value, self.tz)

    def _trait_changed(self, change: Any) -> None:
        if change.new != self._held(change.name):
            self._change(_changes({change.name: change.new}))

    @traitlets.validate("selected")
    def _select(self, proposal: Any) -> str | None:
        row = proposal.value
        if not isinstance(row, str) or row != self._selected():
            self._open(row)
        return self._selected()

    @traitlets.observe("selected")
    def _deselect(self, change: Any) -> None:
        """None is never validated."""
        if change.new is None and self._view:
            self._replace(None, [])

    def _selected(self) -> str | None:
        opened = self._controller.opened
        return opened.sessions[0] if opened and opened.view else None

    def _open(self, row: str | Row, searches: bool = False) -> None:
        name = self._scan._name_of(row if isinstance(row, str) else one_row(row).get("session"))
        search = {"query": self.query, "regex": self.regex, "agent": "all"} if searches else {}
        view = self._scan.view(row, **self._look(), **search, redact=self._redact, prices=self._prices)
        self._replace(view, [name])

    def _replace(
        self, view: View | None, names: list[str], comparison: ComparisonAnswers | None = None
    ) -> None:
        old, self._view, self._comparison = self._view, view, comparison
        if view:
            # Its own widget is in no output, so a host may never give it to the page.
            name = view._summary_class
            view._carrier = lambda message: self.send({"carried": message, "view": name})
        self._controller.open(names, view and view._summary_class)
        if old:
            old.close()

    def _answer_message(self, message: Message, reply: Send) -> None:
        def answer() -> None:
            reply(replied(message, self._answer))

        if "carried" in message:
            if (view := self._view) and view._carrier and view._summary_class == message["view"]:
                view._receive(message["carried"], view._carrier)
        elif "on_show" in message:
            if message.get("lacks_frame"):
                self._push()
        elif message.get("op") == "open" and self._spawn.stands_by:
            self._spawn(answer)
        else:
            answer()

    def _answer(self, op: str, arguments: Any) -> Any:
        call = msgspec.convert(arguments, protocol.CALLS[op][0])
        match op:
            case "update":
                changes = {name: new for name, new in asdict(call.change).items() if new is not msgspec.UNSET}
                try:
                    self._change(changes)
                except OptionError:
                    return "bad_pattern"
            case "open":
                self._open_call(call)
            case "compare":
                return self._comparison and self._comparison.answer(call.op, call.args)
            case "problems":
                return self._controller.problems()
            case "window":
                return self._controller.window(call)
            case "toggle":
                self._controller.toggle(call)
            case "zone":
                self._controller.set_page_zone(options.zone_named(call) or "UTC")
            case "stop":
                self._controller.stop()
                self._controller.publish()
        return None

    def _open_call(self, call: protocol.OpenCall) -> None:
        if len(call.sessions) == 2:
            a, b = (self._scan.open(name)._whole for name in call.sessions)
            self._replace(None, call.sessions, ComparisonAnswers(a, b, self._prices))
        elif call.sessions:
            self._open(
                {"session": call.sessions[0], **({"key": call.key} if call.key else {})}, call.searches
            )
        else:
            self._replace(None, [])
        self.selected = self._selected()


def _checked(name: str, value: Any, tz: str | None) -> Any:
    if name != "group_by":
        return options.checked_alone(name, value, tz)
    return None if value is None else options.one_of(name, value, get_args(protocol.Grouping))


def _changes(traits: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in changes_of(traits).items() if name in traits}
