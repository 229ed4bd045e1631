"""Recognises an export, a data folder or a server's URL."""

from pathlib import Path

from ..._storage.lines import Lines
from ..base import Address, Reader
from ..choice import Choice, choose
from .export import ExportLog, session_in
from .folder.log import FolderLog, is_data_folder
from .server import ServerLog, open_server


class ScienceDiscoveryReader(Reader):
    format = "sciencediscovery"
    name = "ScienceDiscovery (export, data folder or URL)"

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> ExportLog | None:
        found = session_in(head[0], lines.name) if head else None
        if found is None:
            return None
        return ExportLog(path, lines, choose([Choice(found, found, lines.name)], session, path))

    def open_folder(self, path: Path, session: str | None) -> FolderLog | None:
        return FolderLog(path, session) if is_data_folder(path) else None

    def open_address(self, address: Address) -> ServerLog | None:
        return open_server(address)
