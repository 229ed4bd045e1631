"""Beside a call's result, harnesses keep whole files that neither the model nor the person was shown.

ATIF and NDJSON carry any harness's fields at any depth, so one table serves every format.
"""

import json
import re
from difflib import SequenceMatcher
from typing import Any

from .._model.json_text import parse_json

_LEFT_OUT = "(Left out: a copy of the whole file.)"
_LINES_AROUND = 3
_DEEPEST = 100
# Claude Code's, which has the edit in `structuredPatch`, and a picture or a PDF in the result.
_WHOLE = ("originalFile", "originalFileContents", "base64")
# A file before and after an edit.
_PAIRS = (
    ("original_file", "updated_file"),  # Claude Code's NotebookEdit
    ("oldText", "newText"),  # DeepSeek Harness, and the Agent Client Protocol
    ("before", "after"),  # OpenCode
    ("old_content", "new_content"),  # OpenHands
    ("originalContent", "newContent"),  # Gemini CLI
)
# Harbor's converter for Claude Code adds those fields to the text of a result.
_APPENDED_MARK = "[metadata] {"
_APPENDED = re.compile(r"(?<=^\[metadata\] )\{.*", re.MULTILINE)


def without_file_copies(value: Any, depth: int = 0) -> Any:
    """It keeps each edit, and the lines around it."""
    if isinstance(value, str) and _APPENDED_MARK in value:
        return _APPENDED.sub(lambda match: _pruned_json(match[0], depth), value)
    if isinstance(value, list) and depth < _DEEPEST:
        return [without_file_copies(each, depth + 1) for each in value]
    if not isinstance(value, dict) or depth >= _DEEPEST:
        return value
    kept = {name: without_file_copies(each, depth + 1) for name, each in value.items()}
    kept |= {name: _LEFT_OUT for name in _WHOLE if isinstance(kept.get(name), str) and kept[name]}
    for old, new in _PAIRS:
        if isinstance(kept.get(old), str) and isinstance(kept.get(new), str):
            kept[old], kept[new] = _around_changes(kept[old], kept[new])
    return kept


def before_file_copies(preview: str) -> str:
    """A result's preview, up to where a copy could start."""
    start, mark, _ = preview.partition(_APPENDED_MARK)
    return f"{start}…" if mark else preview


def _pruned_json(text: str, depth: int) -> str:
    fields = parse_json(text)
    kept = without_file_copies(fields, depth + 1) if isinstance(fields, dict) else fields
    return text if kept == fields else json.dumps(kept, ensure_ascii=False)


def _around_changes(before: str, after: str) -> tuple[str, str]:
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    if len(old) <= 1 and len(new) <= 1:
        return before, after
    hunks = list(SequenceMatcher(None, old, new).get_grouped_opcodes(_LINES_AROUND))
    return (
        _only(old, [(hunk[0][1], hunk[-1][2]) for hunk in hunks]),
        _only(new, [(hunk[0][3], hunk[-1][4]) for hunk in hunks]),
    )


def _only(lines: list[str], spans: list[tuple[int, int]]) -> str:
    kept, at = [], 0
    for start, stop in [*spans, (len(lines), len(lines))]:
        if start > at:
            kept.append(f"(Left out: lines {at + 1:,} to {start:,}.)\n")
        kept += lines[start:stop]
        at = stop
    return "".join(kept)
