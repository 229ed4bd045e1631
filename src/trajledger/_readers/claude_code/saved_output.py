"""Tool output that was too long for the log, and was saved to a file."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..._errors import TrajledgerError
from ..._storage.files import as_stored, is_inside, read_text
from ..._storage.lines import MAX_LINE_BYTES

SAVED_FOLDER = "tool-results"
SAVED_MARK = "<persisted-output>"

_SAVED_NAME = re.compile(rf"[/\\]{SAVED_FOLDER}[/\\]([\w.-]{{1,200}})(?=\s|$)")
_NOTE_CHARS = 2000


def saved_output(result: str, folders: Sequence[Path]) -> str | None:
    """All of an output whose start the model got. Only the file's name is taken from the log."""
    named = result.startswith(SAVED_MARK) and _SAVED_NAME.search(result, 0, _NOTE_CHARS)
    if not named:
        return None
    for folder in folders:
        path = as_stored(folder / SAVED_FOLDER / named[1])
        try:
            if is_inside(path, folder.parent) and path.is_file():
                return read_text(path, MAX_LINE_BYTES).decode(errors="replace")
        except (OSError, TrajledgerError):
            continue
    return None
