"""The aligned calls as a table. Only calls that it shows are read back, to be redacted whole."""

from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import groupby

from ..._analysis.arguments import meaning_of
from ..._analysis.compare.alignment import common_start
from ..._analysis.compare.steps import Step
from ..._analysis.words import counted, shortened
from ..._errors import TrajledgerError
from ..._model.entities import Record
from ..._model.json_text import json_text
from ..._model.text import one_line
from ..._store.snapshot import Snapshot
from ..redaction import Redactor
from .markup import QUIET, RED, TINTS, cell, code, faint, quoted, row, table, tag, tint

LABELS = {"same": "same", "changed": "changed", "only_a": "only in a", "only_b": "only in b"}

# The HTML of a link to a call, by its side and key.
Opener = Callable[[int, str], str]

_MOST_ROWS = 40
# How many steps are kept at each end of a stretch of one kind.
_ENDS = {"same": 1, "changed": 5, "only_a": 3, "only_b": 3}
_CHARS, _LEAD_CHARS, _SAME_CHARS = 110, 36, 48


class StepsTable:
    def __init__(
        self, steps: Sequence[Step], sides: Sequence[Snapshot], redactor: Redactor, opener: Opener | None
    ) -> None:
        self._steps, self._sides, self._redactor, self._opener = steps, sides, redactor, opener

    def html(self) -> str:
        heads = {"Step": "width:36px;text-align:right", "": "width:68px", "a": "", "b": ""}
        rows, thread = [row(*(cell(head, style, name="th") for head, style in heads.items()))], 0
        for places in self._folded():
            step = self._steps[places[0]]
            if len(rows) > _MOST_ROWS:
                rest = counted(len(self._steps) - places[0], "more step")
                rows.append(_aside(f"{rest} not shown" if self._opener else f"{rest} in .steps"))
                break
            if len(places) > 1:
                kind = "the same" if step.change == "same" else LABELS[step.change]
                rows.append(_aside(f"⋯ {len(places):,} steps {kind}"))
                continue
            if step.thread != thread:
                thread = step.thread
                rows.append(self._heading(step))
            rows.append(self._row(places[0], step))
        return table(rows, "width:100%;table-layout:fixed", "steps")

    def _folded(self) -> Iterator[list[int]]:
        for change, stretch in groupby(range(len(self._steps)), lambda at: self._steps[at].change):
            places, ends = list(stretch), _ENDS[change]
            if len(places) > 2 * ends + 1:
                yield from [*([at] for at in places[:ends]), places[ends:-ends]]
                places = places[-ends:]
            yield from ([at] for at in places)

    def _heading(self, step: Step) -> str:
        names, thread = [], [each for each in self._steps if each.thread == step.thread]
        for side, snapshot in enumerate(self._sides):
            record = next(filter(None, ((each.a, each.b)[side] for each in thread)), None)
            agent = record and snapshot.by_id[record.agent]
            name = agent and quoted(shortened(self._redactor.text(agent.label or agent.id), _CHARS))
            names.append("" if not name else f"Sub-agent {name}" if step.thread else "Main agent")
        shade = f"{tint(QUIET, 0.12)};overflow-wrap:anywhere"
        return row(cell("", shade, span=2), *(cell(name, shade) for name in names))

    def _row(self, place: int, step: Step) -> str:
        texts = [self._texts(record, side) if record else ("", "") for side, record in enumerate(step[:2])]
        cells = [
            self._call(step, side, record, *texts[side], other=texts[1 - side][1]) if record else cell("")
            for side, record in enumerate(step[:2])
        ]
        change = tag(LABELS[step.change], TINTS[step.change]) if step.change in TINTS else ""
        return row(cell(faint(f"{place:,}"), "text-align:right"), cell(change), *cells)

    def _call(self, step: Step, side: int, record: Record, name: str, arguments: str, other: str) -> str:
        """`other` is the arguments on the other side."""
        colour, differ = TINTS.get(step.change), "arguments" in step.differences
        shown = escape(shortened(arguments, _CHARS if colour else _SAME_CHARS))
        if differ and arguments != other:
            shown = _contrasted(arguments, other)
        html = f"<b>{quoted(shortened(name, _CHARS))}</b> {code(shown)}"
        if record.shown_status != "ok" or "outcome" in step.differences:
            html += f" {tag(record.shown_status, RED if record.shown_status == 'error' else QUIET)}"
        if differ and arguments == other:
            html += f" {faint('(differs in white space or a masked value)')}"
        link = self._opener(side, record.key) if self._opener else ""
        if colour:
            return cell(html + link, f"overflow-wrap:anywhere;{tint(colour, 0.1)}")
        return cell(faint(html) + link, "overflow-wrap:anywhere;")

    def _texts(self, record: Record, side: int) -> tuple[str, str]:
        """Its name and its arguments, redacted."""
        snapshot, redactor = self._sides[side], self._redactor
        try:
            payload = snapshot.locate(record.key).payload()
        except TrajledgerError:
            return redactor.text(record.name or ""), "(the log can no longer be read)"
        value = meaning_of(redactor.text(payload.arguments))
        items = value.items() if isinstance(value, dict) else [("", value)]
        words = (
            f"{name}: " * (len(items) > 1) + (item if isinstance(item, str) else json_text(item))
            for name, item in items
        )
        return redactor.preview(record.name or "", payload), one_line(" · ".join(words))


def _aside(words: str) -> str:
    return row(cell("", span=2), cell(faint(words), span=2))


def _contrasted(text: str, other: str) -> str:
    """`text` around the words in which it differs from `other`, which are marked."""
    start = common_start(text, other)
    end = len(text) - common_start(text[start:][::-1], other[start:][::-1])
    for _ in range(_LEAD_CHARS // 3):
        start -= start > 0 and text[start - 1].isalnum()
        end += end < len(text) and text[end].isalnum()
    lead = text[:start] if start <= 2 * _LEAD_CHARS else f"…{text[start - _LEAD_CHARS : start]}"
    shown = shortened(lead + text[start : start + _CHARS + 1], _CHARS)
    marked, rest = shown[len(lead) :][: end - start], shown[len(lead) + end - start :]
    style = f"{tint(TINTS['changed'], 0.4)};border-radius:2px"
    return f'{escape(lead)}<span style="{style}">{escape(marked)}</span>{escape(rest)}'
