"""The files below a folder that may be logs."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from .._storage.files import entries_of, is_inside
from .base import Reader
from .survey import Listed

_NEVER_LOGS = ("node_modules", "__pycache__", "__MACOSX", "site-packages")


def walk(root: Path, readers: Iterable[Reader]) -> Iterator[Path | Listed]:
    """Files, and the sessions of folders that are one store. No link leads out of `root`."""
    pending = [root]
    while pending:
        folder = pending.pop()
        # A program's home also holds its credentials, so nothing there is opened but the folders of logs.
        if inner := [each for reader in readers for each in reader.log_folders(folder)]:
            pending += [each for each in dict.fromkeys(inner) if is_inside(each, root)]
        elif folder != root and (folder.name.startswith(".") or folder.name in _NEVER_LOGS):
            continue
        elif stored := [Listed(r.format, each) for r in readers for each in r.list_folder(folder)]:
            yield from stored
        else:
            entries = entries_of(folder)
            pending += reversed([Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False)])
            for entry in entries:
                is_own = not entry.is_symlink() or is_inside(Path(entry), root)
                if is_own and entry.is_file() and not entry.name.startswith("."):
                    yield Path(entry)
