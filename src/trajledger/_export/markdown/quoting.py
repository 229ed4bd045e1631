"""Log text in code spans and fences, whole or with its middle left out."""

import re
from typing import Literal, NamedTuple

from ..._analysis.words import shortened
from ..._model.text import one_line, without_escapes

Style = Literal["prose", "fields", "text", "sh", "diff"]

_WIDE = 100
_MOST_INLINE_FIELDS = 5
# A cut must save more than its note takes.
_LEAST_CUT = 80
_TICKS = re.compile("`+")
_NEEDS_COLUMNS = re.compile(r"^(?: {4}|\t|\s*(?:```|\|))", re.MULTILINE)


class Quote(NamedTuple):
    label: str | None
    text: str
    style: Style
    # How many characters `max_chars` took from its end.
    beyond: int = 0

    def is_cut_by(self, chars: int | None) -> bool:
        return chars is not None and len(self.text) > chars + _LEAST_CUT

    def written(self, chars: int | None) -> str:
        text = _without_middle(self.text, chars) if chars and self.is_cut_by(chars) else self.text
        gap, body = _set(text, self.style)
        head = f"{self.label}:{gap}" if self.label else ""
        return head + body + f"\n\n*{self.beyond:,} more characters are left out.*" * bool(self.beyond)


def quote(label: str | None, whole: str, style: Style, max_chars: int | None) -> Quote:
    text = without_escapes(whole[:max_chars]).replace("\r\n", "\n").replace("\r", "\n").strip("\n")
    return Quote(label, text, style, max(0, len(whole) - (max_chars or len(whole))))


def code(text: str, chars: int | None = None) -> str:
    text = one_line(text)
    return _span(text if chars is None else shortened(text, chars))


def _set(text: str, style: Style) -> tuple[str, str]:
    """What goes between a label and the text, and the text in spans or in a fence."""
    lines = text.split("\n")
    is_wide = any(len(line) > _WIDE for line in lines)
    if style in ("sh", "diff"):
        return "\n", _fence(text, style)
    if style == "fields" and not is_wide and len(lines) <= _MOST_INLINE_FIELDS and "\n " not in text:
        return " ", " · ".join(map(_span, lines))
    if len(lines) == 1:
        return " ", _span(text)
    if style == "prose" and is_wide and not _NEEDS_COLUMNS.search(text):
        # Spans wrap, where a fence would scroll sideways.
        return "\n\n", "\n\n".join(_span(line) for line in lines if line.strip())
    return "\n", _fence(text, "text")


def _fence(text: str, language: str) -> str:
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def _span(line: str) -> str:
    ticks, pad = _ticks(line, 1), " " * ("`" in line)
    return f"{ticks}{pad}{line or ' '}{pad}{ticks}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _TICKS.findall(text))])


def _without_middle(text: str, chars: int) -> str:
    """Cut between lines, or else between words, where that loses little more."""
    start, end = text[: chars * 3 // 5], text[-(chars * 2 // 5) :]
    start = next((kept for gap in "\n " if len(kept := start.rpartition(gap)[0]) > len(start) / 2), start)
    end = next((kept for gap in "\n " if len(kept := end.partition(gap)[2]) > len(end) / 2), end)
    gap = "\n" if "\n" in text else " "
    return f"{start}{gap}[… {len(text) - len(start) - len(end):,} characters left out …]{gap}{end}"
