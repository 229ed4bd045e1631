"""A ZIP file, read in place or unpacked to a private folder that no member can leave."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from .._errors import TrajledgerError
from .files import decompressed
from .limits import check_expansion
from .lines import Lines, stamp_of
from .unpacked import UNPACKING_ERRORS, UnpackedLines, content_of


class Archive:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._zip() as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
        check_expansion(str(path), sum(member.file_size for member in members), stamp_of(path).size)
        self.sizes = {m.filename: m.file_size for m in members if not m.filename.startswith("__MACOSX/")}

    def lines(self, members: Iterable[str]) -> list[Lines]:
        with self._zip() as archive:
            return [self._unpacked(archive, member) for member in members]

    def _unpacked(self, archive: zipfile.ZipFile, member: str) -> Lines:
        content = content_of(cast(BufferedIOBase, archive.open(member)))
        return decompressed(UnpackedLines(self.path, f"{self.path}/{member}", content), self.path)

    def unpack(self) -> tuple[TemporaryDirectory[str], Path]:
        """zipfile drops `..` and roots from names, makes no links, and stops a member at its stated size."""
        scratch = TemporaryDirectory(prefix="trajledger-")
        folder = Path(scratch.name).resolve() / self.path.name
        folder.mkdir()
        try:
            with self._zip() as archive:
                archive.extractall(folder, self.sizes)
        except BaseException:
            scratch.cleanup()
            raise
        return scratch, folder

    def read(self, member: str) -> bytes:
        with self._zip() as archive:
            return archive.read(member)

    @contextmanager
    def _zip(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (*UNPACKING_ERRORS, RuntimeError, KeyError) as error:
            raise TrajledgerError(
                f"{self.path} cannot be read as a ZIP file ({error}). Export or download it again."
            ) from None
