"""The little that matters of a long output: why a command failed, or how much a search found."""

import re

from ..._model.call_summary import Phrase, Word
from ..._model.text import without_escapes

_SEARCHED_CHARS, _EDGE_CHARS = 20_000, 200
# The lines that say why a command failed, best first.
_CAUSES = (
    re.compile(r"^(?:E +)?[\w.]*(?:Error|Exception): .*|^panic: .*", re.MULTILINE),
    re.compile(r"(?<!\S)[\w./@-]+\.\w{1,5}(?::\d+:\d+|\(\d+,\d+\)): .*"),
    re.compile(
        r"^.{,200}?\b(?:error|fatal|not found|no such|denied|cannot|unknown|invalid)\b.*", re.I | re.M
    ),
)
_FOUND = re.compile(r"Found (\d{1,9}) (file|match)\w*(?: limit: (\d{1,9}))?|No (?:file|match)\w* found")
_TOTAL = re.compile(r"\n\nFound (\d{1,9}) total occurrence")
_MATCHED_LINE = re.compile(r"^(?:[^\s:]+:)?\d+:", re.MULTILINE)
_CUT_SHORT = re.compile(
    r"\n\(Results are truncated.*$|\n\[Showing results with pagination = (?:limit: (\d{1,9}))?.*$"
)


def cause_in(output: str) -> str:
    tail = without_escapes(output[-_SEARCHED_CHARS:]).strip()
    if tail.startswith("{") and tail.endswith("}"):
        return tail
    if not (found := next(filter(None, (cause.search(tail) for cause in _CAUSES)), None)):
        return tail.rpartition("\n")[2]
    return tail[found.start() :] if found[0].endswith(":") else found[0]


def count_in(output: str, unit: Word | None, has_context: bool) -> Phrase | None:
    """`unit` is what each of its lines stands for, where that is known."""
    edge = max(0, len(output) - _EDGE_CHARS)
    cut = _CUT_SHORT.search(output, edge)
    if total := _TOTAL.search(output, edge):
        return Phrase("matches", int(total[1]))
    if found := _FOUND.match(output):
        are_files = found[2] == "file" or (not found[2] and unit == "files")
        is_cut = cut is not None or (found[3] is not None and found[3] == found[1])
        return Phrase("files" if are_files else "matches", int(found[1] or 0), is_lower_bound=is_cut)
    listed = output[: cut.start()] if cut else output
    lines = sum(map(bool, listed.split("\n")))
    numbered = len(_MATCHED_LINE.findall(listed)) if unit == "matches" else 0
    if not unit or (has_context and not numbered):
        return None
    # A limit is named even where it was not reached.
    return Phrase(unit, numbered or lines, is_lower_bound=cut is not None and lines >= int(cut[1] or 0))
