"""Recognises an export, a data folder or a server's URL."""

from pathlib import Path

from ..._storage.lines import Lines
from ..base import Address, Listing, Log, Reader
from ..choice import only
from .export import ExportLog, session_in
from .folder.catalog import is_data_folder, sessions_in
from .folder.files import Files
from .folder.log import FolderLog


class ScienceDiscoveryReader(Reader):
    format = "sciencediscovery"
    name = "ScienceDiscovery (export, data folder or URL)"

    def list_folder(self, folder: Path) -> list[Listing]:
        return [
            Listing(path=folder, id=each.id, session=each.id, created=each.created, title=each.hint or None)
            for each in (sessions_in(Files(folder)) if is_data_folder(folder) else ())
        ]

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        found = session_in(head[0], str(path)) if head else None
        return None if found is None else [Listing(path=path, id=found)]

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> ExportLog | None:
        found = session_in(head[0], lines.name) if head else None
        return None if found is None else only(ExportLog(path, lines, found), session, path)

    def open_folder(self, path: Path, session: str | None) -> FolderLog | None:
        return FolderLog(path, session) if is_data_folder(path) else None

    def open_address(self, address: Address) -> Log | None:
        # Python's HTTP client is slow to import.
        from .server import open_server

        return open_server(address)
