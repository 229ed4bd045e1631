"""Private temporary files and folders."""

import errno
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .._errors import TrajledgerError
from .dependencies import note_scratch

_PREFIX = "trajledger-"
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Signs that no name may hold, and the start of a device's name.
_NOT_ON_WINDOWS = re.compile(
    r'[<>:"|?*\x01-\x1f]|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$))', re.IGNORECASE
)


@contextmanager
def needing_room() -> Iterator[None]:
    try:
        folder = tempfile.gettempdir()
    except FileNotFoundError:
        raise TrajledgerError("Every temporary folder is full or read-only. Set TMPDIR to another.") from None
    try:
        yield
    except OSError as error:
        if error.errno not in _FULL:
            raise
        raise TrajledgerError(
            f"The temporary folder {folder} is full ({error.strerror}), and this log has to be unpacked "
            "there. Make room, or set TMPDIR to another folder."
        ) from None


@contextmanager
def scratch_file(owner: object) -> Iterator[tuple[Path, BinaryIO]]:
    """Write a file that lasts as long as `owner`, unless the writing fails."""
    with needing_room():
        descriptor, name = tempfile.mkstemp(prefix=_PREFIX)
        note_scratch(name)
        remove = weakref.finalize(owner, remove_file, Path(name))
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield Path(name), file
        except BaseException:
            remove()
            raise


def remove_file(path: Path) -> None:
    # Windows removes none that is open, as it may be in a virus scanner.
    with suppress(OSError):
        path.unlink()


class ScratchFolder:
    """A folder that lasts as long as this object, or until `remove`."""

    def __init__(self, name: str, original: str | None = None) -> None:
        """`original` is the archive that it is a copy of, or empty for content that was no file."""
        self._original = original
        with needing_room():
            top = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
            note_scratch(top)
            self.remove = weakref.finalize(self, shutil.rmtree, top, ignore_errors=True)
            self.path = top / name
            self.path.mkdir()

    def __getstate__(self) -> object:
        """A worker's copy does not own the folder."""
        return {"_original": self._original, "path": self.path}

    def shown(self, text: str) -> str:
        """Without the temporary path."""
        top = str(self.path) if self._original else f"{self.path}{os.sep}"
        return text if self._original is None else text.replace(top, self._original)

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        """No name leads out of the folder. A failure removes all of it."""
        try:
            with needing_room():
                path = self.path / inner_path(name)
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("wb") as file:
                    yield file
        except BaseException:
            self.remove()
            raise


def inner_path(name: str) -> str:
    """Without root, drive and `..`. Some programs on Windows write backslashes into archives."""
    parts = name.replace("\\", "/").replace("\0", "").split("/")
    if sys.platform == "win32":
        parts = [_NOT_ON_WINDOWS.sub("_", part).rstrip(". ") for part in parts]
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "_"
