"""Pictures, which are inside the lines as base64."""

import base64
import binascii
import hashlib
from collections.abc import Iterator
from typing import Any

from ..._model.json_text import parse_json
from ..._model.payload import Image
from ..._storage.lines import Lines

_MAX_IMAGE_BYTES = 64 * 2**20


class Images:
    """Remembers the line of each picture that a payload has named."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[Lines, int]] = {}

    def named(self, url: str, lines: Lines, position: int) -> Image:
        name = _name(url)
        self._places[name] = lines, position
        media_type = url[5:64].partition(";")[0] if url.startswith("data:") else None
        return Image(name, media_type=media_type)

    def read(self, name: str) -> bytes | None:
        """None for a picture that the log only points to."""
        if name not in self._places:
            return None
        lines, position = self._places[name]
        url = next((url for url in urls_in(parse_json(lines.line_at(position))) if _name(url) == name), "")
        kind, _, data = url.partition(";base64,")
        if not kind.startswith("data:") or len(data) * 3 // 4 > _MAX_IMAGE_BYTES:
            return None
        try:
            return base64.b64decode(data)
        except (binascii.Error, ValueError):
            return None


def urls_in(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        match value := pending.pop():
            case {"type": "input_image" | "image", "image_url": str(url)}:
                yield url
            case {"type": "image_generation_call", "result": str(data)} if data:
                yield f"data:;base64,{data}"
            case {"type": "user_message", "images": list(urls)}:
                yield from (url for url in urls if isinstance(url, str))
            case dict():
                pending += reversed(value.values())
            case list():
                pending += reversed(value)


def _name(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()[:32]
