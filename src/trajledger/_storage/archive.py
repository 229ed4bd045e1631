"""ZIP and tar files, unpacked to a private folder that no member can leave. A ZIP can be read in place."""

import os
import shutil
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader, RawIOBase
from pathlib import Path
from typing import IO, Any, cast

import zstandard

from .._errors import TrajledgerError
from .files import APPLE_DOUBLE, as_json_lines, is_zip, unpacking
from .limits import check_expansion
from .lines import Damage, Lines, open_bytes, stamp_of
from .plain import PlainLines
from .scratch import ScratchFolder, inner_path
from .streamed import StreamedLines
from .unpacked import UNPACKING_ERRORS, UnpackedLines, content_of

# tarfile trusts the sizes in a header.
_TAR_ERRORS = (tarfile.TarError, OSError, ValueError, OverflowError, MemoryError, RecursionError, KeyError)
_ZSTD_METHOD = 93
# In the header before a member's content.
_NAME_AND_EXTRA_SIZES = struct.Struct("<26xHH")


def unpack(path: Path) -> ScratchFolder:
    """A ZIP or a tar file as a folder of the same name. It makes no links."""
    return Archive(path).unpack() if is_zip(path) else _unpack_tar(path)


def member_names(path: Path) -> Iterator[str]:
    """Without writing anything. A tar file is read only as far as its names are."""
    if is_zip(path):
        yield from Archive(path).sizes
        return
    content = unpacking(path, PlainLines(path).start())
    raw = BufferedReader(_Stream(StreamedLines(path, content))) if content else open_bytes(path)
    try:
        with raw, tarfile.open(fileobj=raw, mode="r|" if content else "r:") as tar:
            yield from (member.name for member in _headers(tar))
    except _TAR_ERRORS as error:
        raise _damaged(path, "tar", error) from None


def members_of(path: Path) -> dict[str, zipfile.ZipInfo]:
    """The index of a ZIP file, for `read_member`. Of the members with one name, the last holds."""
    with _reading_zip(path), open_bytes(path) as file, zipfile.ZipFile(file) as archive:
        return {member.filename: member for member in archive.infolist()}


def read_member(path: Path, member: zipfile.ZipInfo) -> bytes:
    """Without reading the index again. zipfile knows no zstd before Python 3.14."""
    with _reading_zip(path), open_bytes(path) as file:
        check_expansion(str(path), member.file_size, min(member.compress_size, stamp_of(path).size))
        file.seek(member.header_offset)
        file.seek(sum(_NAME_AND_EXTRA_SIZES.unpack(file.read(_NAME_AND_EXTRA_SIZES.size))), os.SEEK_CUR)
        if member.compress_type != _ZSTD_METHOD:
            return zipfile.ZipExtFile(file, "r", member).read()
        packed = file.read(min(member.compress_size, stamp_of(path).size))
        frames = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        if zlib.crc32(content := frames.read(member.file_size)) != member.CRC:
            raise zipfile.BadZipFile(f"the checksum of {member.filename!r} is wrong")
        return content


@contextmanager
def _reading_zip(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        *UNPACKING_ERRORS,
        RuntimeError,
        KeyError,
        ValueError,
        struct.error,
        zstandard.ZstdError,
    ) as error:
        raise _damaged(path, "ZIP", error) from None


class _Stream(RawIOBase):
    def __init__(self, lines: Lines) -> None:
        self._pieces = (memoryview(piece[1]) for piece in lines.pieces(0) if isinstance(piece, tuple))
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or next(self._pieces, self._rest)
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


class Archive:
    """A ZIP file. zipfile stops a member at its stated size."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._zip() as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        check_expansion(str(path), sum(member.file_size for member in members), stamp_of(path).size)
        named = ((inner_path(member.filename), member) for member in members)
        self._members = {name: member for name, member in named if f"/{APPLE_DOUBLE}" not in f"/{name}"}
        self.sizes = {name: member.file_size for name, member in self._members.items()}

    def lines(self, members: Iterable[str]) -> list[Lines]:
        with self._zip() as archive:
            return [self._unpacked(archive, member) for member in members]

    def _unpacked(self, archive: zipfile.ZipFile, member: str) -> Lines:
        content = content_of(cast(BufferedIOBase, archive.open(self._members[member])))
        stored = UnpackedLines(self.path, f"{self.path}/{member}", content)
        return as_json_lines(stored, self.path)

    def unpack(self) -> ScratchFolder:
        folder = ScratchFolder(self.path.name, str(self.path))
        with self._zip() as archive:
            for name, member in self._members.items():
                with folder.writing(name) as file, archive.open(member) as content:
                    shutil.copyfileobj(content, file)
        return folder

    def read(self, member: str) -> bytes:
        with self._zip() as archive:
            return archive.read(self._members[member])

    @contextmanager
    def _zip(self) -> Iterator[zipfile.ZipFile]:
        with _reading_zip(self.path), zipfile.ZipFile(self.path) as archive:
            yield archive


def _unpack_tar(path: Path) -> ScratchFolder:
    content = unpacking(path, PlainLines(path).start())
    plain = UnpackedLines(path, str(path), _undamaged(path, content())) if content else None
    folder, packed, size = ScratchFolder(path.name, str(path)), stamp_of(path).size, 0
    try:
        with open_bytes(plain.path if plain else path) as raw, tarfile.open(fileobj=raw, mode="r:") as tar:
            for name, member in _tar_members(tar, raw):
                with folder.writing(name) as file:
                    # A sparse member or a hard link can be far larger than what it takes up.
                    while data := member.read(2**20):
                        check_expansion(str(path), size := size + len(data), packed)
                        file.write(data)
    except _TAR_ERRORS as error:
        folder.remove()
        raise _damaged(path, "tar", error) from None
    return folder


def _headers(tar: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    for member in tar:
        if member.size < 0 or tar.offset <= member.offset:
            raise tarfile.TarError("a header is corrupt")
        yield member


def _tar_members(tar: tarfile.TarFile, raw: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    members = list(_headers(tar))
    # tarfile takes a header that is missing or corrupt for the end.
    raw.seek(tar.offset)
    if raw.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.TarError("it is cut short or corrupt")
    for member in members:
        if (member.isfile() or member.islnk()) and (content := tar.extractfile(member)):
            yield member.name, content


def _undamaged(path: Path, content: Iterable[bytes | Damage]) -> Iterator[bytes]:
    for piece in content:
        if isinstance(piece, Damage):
            raise _damaged(path, "tar", piece.cause)
        yield piece


def _damaged(path: Path, kind: str, cause: object) -> TrajledgerError:
    return TrajledgerError(f"{path} cannot be read as a {kind} file ({cause}). Export or download it again.")
