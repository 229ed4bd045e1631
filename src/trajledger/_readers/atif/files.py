"""The files that a trajectory names. They lie in its folder or its archive, or are not read."""

import codecs
import hashlib
import os
import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ..._errors import TrajledgerError
from ..._model.entities import Problem
from ..._storage.files import as_stored, is_inside, open_lines, unpacked_bytes
from ..._storage.lines import Damage, Lines, open_bytes
from ..._storage.unpacked import UnpackedLines
from ..core.pictures import Pictures
from ..stamps import stamp_or_none
from .fields import Fields, Report

_LARGEST_FILE = 64 * 2**20
_MOST_BLOB_BYTES = 2**30
_URL = re.compile(r"[a-zA-Z][\w+.-]+://")
_PICTURE = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8|RIFF....WEBP", re.DOTALL)
_ARCHIVED_LOG = "atif.jsonl"
# tarfile trusts the sizes in a header.
_TAR_ERRORS = (tarfile.TarError, OSError, ValueError, OverflowError, MemoryError, RecursionError)


class Files:
    """What one reading touched, and what it could not read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[Problem] = []
        # Absent files too, since their arrival is a change.
        self.stamps = {path: stamp_or_none(path)}
        self.pictures = Pictures()
        self._archive: Lines | None = None
        self._members: dict[str, tarfile.TarInfo] = {}
        self._blob_bytes = 0

    def have_changed(self) -> bool:
        return any(stamp_or_none(path) != stamp for path, stamp in self.stamps.items())

    def reporter(self, file: object, line: int | None = None) -> Report:
        return lambda cause: self.problems.append(Problem(str(file), line, cause))

    def content(self, lines: Lines) -> bytes:
        pieces = []
        for piece in lines.pieces(0):
            if isinstance(piece, Damage):
                self.reporter(lines.name)(piece.cause)
            else:
                pieces.append(piece[1])
        return b"".join(pieces).removeprefix(codecs.BOM_UTF8)

    def locate(self, reference: str, beside: Path) -> Path | None:
        """None for a URL, and for a path or a link that leads out of the session's folder."""
        if "\0" in reference or _URL.match(reference):
            return None
        path = as_stored(beside.parent / reference.replace("\\", "/"))
        return path.resolve() if is_inside(path, self.path.parent) else None

    def trajectory(self, path: Path) -> bytes:
        """Raises `TrajledgerError`."""
        self.stamps[path] = stamp_or_none(path)
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name that is too long.
            raise TrajledgerError("it is missing")
        return self.content(open_lines(path))

    def unpack(self, archive: Lines) -> Lines:
        """The log in a tar archive, whose other members then stand in for the folder."""
        self._archive = archive
        try:
            with tarfile.open(archive.path, "r:") as tar:
                self._members = {str(PurePosixPath(each.name)): each for each in self._regular(tar)}
                content = _member_content(archive, self._members[_ARCHIVED_LOG])
                return UnpackedLines(self.path, f"{archive.name}/{_ARCHIVED_LOG}", content)
        except (*_TAR_ERRORS, KeyError):
            raise TrajledgerError(
                f"{archive.name} is an archive with no readable {_ARCHIVED_LOG}. Export or download it again."
            ) from None

    def image_id(self, reference: str, beside: Path) -> str:
        if beside == self.path or _URL.match(reference):
            return reference
        return (beside.parent.relative_to(self.path.parent.resolve()) / reference).as_posix()

    def image(self, image_id: str) -> bytes | None:
        """Pictures only: a log may name any file beside it, and exports carry what this returns."""
        data = self.pictures.bytes_of(image_id) or self._read(image_id)
        return data if data and _PICTURE.match(data) else None

    def blob(self, reference: Fields) -> str | None:
        """The text that has the stated digest, and so no file that the log's writer did not know."""
        digest = (reference.text("digest") or "").rpartition(":")[2]
        if not digest or self._blob_bytes > _MOST_BLOB_BYTES:
            return None
        data = self._read(reference.text("uri") or blob_path(digest)) or b""
        self._blob_bytes += len(data)
        return data.decode(errors="replace") if hashlib.sha256(data).hexdigest() == digest else None

    def _read(self, reference: str) -> bytes | None:
        if self._archive:
            member = self._members.get(str(PurePosixPath(reference)))
            if member is None or member.size > _LARGEST_FILE:
                return None
            return b"".join(_member_content(self._archive, member))
        path = self.locate(reference, self.path)
        with suppress(OSError, TrajledgerError):
            if path and path.is_file() and path.stat().st_size <= _LARGEST_FILE:
                return unpacked_bytes(path, _LARGEST_FILE)
        return None

    def _regular(self, tar: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
        try:
            for member in tar:
                if member.size < 0 or tar.offset <= member.offset:
                    raise tarfile.TarError
                if member.isfile() and not member.issparse():
                    yield member
        except _TAR_ERRORS:
            self.reporter(self.path)("the archive is cut short or corrupt")


def _member_content(archive: Lines, member: tarfile.TarInfo) -> Iterator[bytes]:
    """As much as there is. tarfile gives nothing of a member that is cut short."""
    with open_bytes(archive.path) as file:
        file.seek(member.offset_data)
        left = member.size
        while data := file.read(min(left, 2**20)):
            left -= len(data)
            yield data


def blob_path(digest: str) -> str:
    digest = digest.rpartition(":")[2]
    return f"blobs/sha256/{digest[:2]}/{digest}"


def is_archive(head: list[bytes]) -> bool:
    start = b"\n".join(head)
    return start[257:262] == b"ustar" and f"{_ARCHIVED_LOG}\0".encode() in start
