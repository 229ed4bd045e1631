"""ATIF names each image by a path, so images go into a folder beside the file."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Self

from ..._store.snapshot import Snapshot
from ..._view.images import raster_kind
from ..access import copy_access
from ..files import replacing
from .values import Json


class ImageFolder:
    """Made for the first image, as private as the file. An export that fails takes back what it added."""

    def __init__(self, target: Path | None, snapshot: Snapshot) -> None:
        """With no `target`, as in a pipe, images have nowhere to go."""
        self._target, self._snapshot = target, snapshot
        self._parts: dict[str, Json | None] = {}
        self._added: list[Path] = []

    def part(self, image_id: str) -> Json | None:
        """None where the log lacks the image, or ATIF does not allow its type."""
        if self._target is None:
            return None
        if image_id not in self._parts:
            image = self._snapshot.log.image(image_id) or b""
            kind = raster_kind(image)
            source = kind and {"media_type": f"image/{kind}", "path": self._save(image, kind, self._target)}
            self._parts[image_id] = {"type": "image", "source": source} if source else None
        return self._parts[image_id]

    def _save(self, image: bytes, kind: str, target: Path) -> str:
        folder = target.with_name(re.sub(r"[^\w.-]+", "-", target.stem)[:50] + ".images")
        # Named by content: nothing in a log chooses a path, and no other image is ever replaced.
        path = folder / f"{hashlib.sha256(image).hexdigest()[:32]}.{kind}"
        if not folder.is_dir():
            # If this fails, the write below says so, and names the folder.
            with suppress(OSError):
                is_replacing = target.is_file()
                folder.mkdir(0o700 if is_replacing else 0o777)
                self._added.append(folder)
                if is_replacing:
                    copy_access(target, folder)
        if not (path.is_file() and path.read_bytes() == image):
            with replacing(path, self._snapshot, like=target) as (_, file):
                file.write(image)
            self._added.append(path)
        return f"{folder.name}/{path.name}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        for path in reversed(self._added) if error else ():
            with suppress(OSError):
                (path.rmdir if path.is_dir() else path.unlink)()
