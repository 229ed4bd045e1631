"""Names the pictures inside a log, and finds them again. Their bytes stay in the log until they are shown."""

import base64
import hashlib
from collections.abc import Callable, Iterable

from ..._errors import TrajledgerError
from ..._model.payload import Image
from .messages import Block


class Pictures:
    def __init__(self) -> None:
        # For each picture that a payload has named, the way to the blocks that it is among.
        self._found: dict[str, Callable[[], Iterable[Block]]] = {}

    def image_of(self, block: Block, blocks_again: Callable[[], Iterable[Block]]) -> Image | None:
        """None where its bytes are not in the log."""
        if block.type != "image" or not block.text:
            return block.image
        self._found[name := _name_of(block)] = blocks_again
        return Image(name, media_type=block.name)

    def bytes_of(self, name: str) -> bytes | None:
        try:
            blocks = self._found[name]() if name in self._found else ()
            data = next((each.text for each in blocks if each.type == "image" and _name_of(each) == name), "")
            return base64.b64decode(data) or None
        except (TrajledgerError, ValueError):
            return None


def _name_of(block: Block) -> str:
    return f"sha256:{hashlib.sha256(block.text.encode()).hexdigest()}"
