"""Recognises a rollout."""

import os
from pathlib import Path

from ..._storage.files import peek_lines
from ..._storage.lines import Lines
from ..._storage.paths import expanded
from ..base import Listing, Reader
from ..choice import Choice, choose
from .header import first_prompt, read_header, stand_in_header, with_parent
from .log import CodexLog
from .rollouts import ARCHIVE, Rollout, home_folders, thread_name


class CodexReader(Reader):
    format = "codex"
    name = "Codex"

    def usual_folders(self) -> list[Path]:
        home = Path(expanded(os.environ.get("CODEX_HOME") or "~/.codex"))
        return [home / "sessions", home / ARCHIVE]

    def log_folders(self, folder: Path) -> list[Path]:
        return home_folders(folder)

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if (rollout := _recognised(path, head)) is None:
            return None
        header = rollout.header
        listing = Listing(
            path=path,
            id=header.id,
            parent=header.parent,
            rank=rollout.rank,
            created=header.created,
            title=first_prompt(peek_lines(path)),
            cwd=header.metadata.cwd,
        )
        return [listing]

    def given_name(self, listing: Listing) -> str | None:
        return thread_name(listing.path, listing.id)

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> CodexLog | None:
        if (rollout := _recognised(path, head)) is None:
            return None
        return CodexLog(choose([Choice(rollout, rollout.header.id, str(path))], session, path), lines)


def _recognised(path: Path, head: list[bytes]) -> Rollout | None:
    header = (read_header(head[0]) or stand_in_header(head, path.name)) if head else None
    return Rollout(with_parent(header, path), path) if header else None
