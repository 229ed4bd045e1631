"""What a payload only points at: pictures inside lines, and tool output that was saved to a file."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..._errors import TrajledgerError
from ..._model.json_text import parse_json
from ..._model.payload import Image
from ..._storage.files import is_inside
from ..._storage.lines import MAX_LINE_BYTES, Lines
from ..values import string

SAVED_FOLDER = "tool-results"
SAVED_MARK = "<persisted-output>"

_SAVED_NAME = re.compile(rf"[/\\]{SAVED_FOLDER}[/\\]([\w.-]{{1,200}})(?=\s|$)")
_NOTE_CHARS = 2000


class Attachments:
    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        # Where each picture that a payload has named is.
        self._images: dict[str, tuple[Lines, int]] = {}

    def note_image(self, lines: Lines, position: int, block: Any) -> Image | None:
        match block:
            case {"source": {"data": str(data)} as source}:
                self._images[name := _name_of(data)] = lines, position
                return Image(name, media_type=string(source.get("media_type")))
        return None

    def image(self, name: str) -> bytes | None:
        if name not in self._images:
            return None
        lines, position = self._images[name]
        try:
            data = next(
                (d for d in _pictures(parse_json(lines.line_at(position))) if _name_of(d) == name), ""
            )
            return base64.b64decode(data) or None
        except (TrajledgerError, ValueError):
            return None

    def saved_output(self, result: str) -> str | None:
        """All of an output whose start the model got. Only the file's name is taken from the log."""
        named = result.startswith(SAVED_MARK) and _SAVED_NAME.search(result, 0, _NOTE_CHARS)
        if not named:
            return None
        for folder in self._folders:
            path = folder / SAVED_FOLDER / named[1]
            try:
                if is_inside(path, folder.parent) and path.is_file():
                    with path.open("rb") as file:
                        return file.read(min(path.stat().st_size, MAX_LINE_BYTES)).decode(errors="replace")
            except OSError:
                continue
        return None


def _name_of(data: str) -> str:
    return f"sha256:{hashlib.sha256(data.encode()).hexdigest()}"


def _pictures(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        match pending.pop():
            case {"source": {"data": str(data)}} | {"file": {"base64": str(data)}}:
                yield data
            case dict(fields):
                pending += fields.values()
            case list(items):
                pending += items
