"""What a call asks for, told by the names of its arguments, which agents largely share."""

import shlex
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from .._model.json_text import parse_json

_COMMANDS = ("command", "cmd")
_PATHS = ("file_path", "filePath", "path")
_CONTENTS = ("content", "file_text")
_PATCHES = ("input", "patch", "patchText")
_REPLACEMENTS = (
    ("old_string", "new_string"), ("old_str", "new_str"), ("oldString", "newString"), ("oldText", "newText"),
)  # fmt: skip
_PATCH_START = "*** Begin Patch"


class Asked(NamedTuple):
    # The other arguments: a dict, or the text itself where that is no object.
    rest: Any
    command: str | None = None
    # Lines that start with "+", "-" or a space.
    change: str | None = None


def asked_in(arguments: str) -> Asked:
    value = parse_json(arguments)
    if isinstance(value, str) and value.startswith(_PATCH_START):
        return Asked({}, change=value)
    if not isinstance(value, dict):
        return Asked(value)
    rest = dict(value)
    if (change := _take_change(rest)) is not None:
        return Asked(rest, change=change)
    # An editor's "command" is a verb for its path.
    for name in _COMMANDS if rest.keys().isdisjoint(_PATHS) else ():
        if command := _command(rest.get(name)):
            del rest[name]
            return Asked(rest, command)
    return Asked(rest)


def _command(value: Any) -> str | None:
    match value:
        case str(line) | [str(), "-c" | "-lc", str(line)]:
            return line
        case [*words] if all(isinstance(word, str) for word in words):
            return shlex.join(words)
    return None


def _take_change(fields: dict[str, Any]) -> str | None:
    for old, new in _REPLACEMENTS:
        if isinstance(fields.get(old), str) and isinstance(fields.get(new), str):
            return "\n".join(_diff(fields.pop(old), fields.pop(new)))
    for name in _PATCHES:
        if isinstance(fields.get(name), str) and fields[name].startswith(_PATCH_START):
            return str(fields.pop(name))
    for name in () if fields.keys().isdisjoint(_PATHS) else _CONTENTS:
        if isinstance(fields.get(name), str) and fields[name]:
            return "\n".join(_diff("", fields.pop(name)))
    edits = fields.get("edits")
    if isinstance(edits, list) and edits and all(isinstance(edit, dict) for edit in edits):
        rests = [dict(edit) for edit in edits]
        changes = list(filter(None, map(_take_change, rests)))
        if len(changes) == len(edits):
            del fields["edits"]
            fields |= {"edits": rests} if any(rests) else {}
            return "\n@@\n".join(changes)
    return None


def _diff(before: str, after: str) -> Iterator[str]:
    old, new = (text.split("\n") if text else [] for text in (before, after))
    for kind, start, stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        yield from (f"{' ' if kind == 'equal' else '-'}{line}" for line in old[start:stop])
        yield from (f"+{line}" for line in new[new_start:new_stop] if kind != "equal")
