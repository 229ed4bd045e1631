"""The files below a folder that may be logs."""

import os
from collections.abc import Iterator
from pathlib import Path

from .._storage.files import entries_of, has_settings, is_inside
from .._storage.paths import resolved
from .built_in import readers_with
from .survey import Listed, is_named_like_a_log

_NEVER_LOGS = ("node_modules", "__pycache__", "__MACOSX", "site-packages")
# The homes of programs that lie inside a hidden folder.
_HOMES_BELOW = {".local": ["share/opencode"], ".config": ["claude"], ".pi": ["agent"]}
# People copy these out of a home, and may put the logs of other programs beside them.
_COPIED, _BLOBS = {"projects", "sessions", "archived_sessions"}, "attachments"


def walk(root: Path) -> Iterator[Path | Listed]:
    """Files, and the sessions of folders that are one store.

    What a link leads to is given by its real path, where its reader finds the rest of its session.
    """
    pending, seen = [(root, False)], set[Path]()
    while pending:
        folder, is_hidden = pending.pop()
        if folder in seen:
            continue
        entries = entries_of(folder)
        readers = readers_with(_signs(folder, entries))
        if not entries and os.path.isfile(folder):  # noqa: PTH113
            seen.add(folder)
            yield folder
        # A program's home also holds its credentials, so nothing there is opened but the folders of logs.
        elif inner := [each for reader in readers for each in reader.log_folders(folder)]:
            seen.add(folder)
            pending += _folders(inner, root) + _beside(inner, folder, entries, root)
        elif is_hidden:
            pending += [(folder / home, True) for home in _HOMES_BELOW.get(folder.name, ())]
        else:
            seen.add(folder)
            if stored := [Listed(r.format, each) for r in readers for each in r.list_folder(folder)]:
                yield from stored
                continue
            if (
                own := next((n for r in readers if (n := r.log_files(folder)) is not None), None)
            ) is not None:
                entries = [entry for entry in entries if Path(entry) in own]
            pending += reversed(_folders([folder / each.name for each in entries if _is_dir(each)], root))
            for file in _files(folder, entries, root):
                if file not in seen:
                    seen.add(file)
                    yield file


def _signs(folder: Path, entries: list[os.DirEntry[str]]) -> set[str]:
    """In lower case, since a file system may ignore it."""
    own = (up + name for up, name in zip(("", "../", "../../"), reversed(folder.parts), strict=False))
    return {sign.lower() for sign in (*own, *("./" + each.name for each in entries))}


def _folders(paths: list[Path], root: Path) -> list[tuple[Path, bool]]:
    """Each with whether it is hidden. A link to a folder above would take in all that lies beside `root`."""
    real = [(path, resolved(path) if path.is_symlink() else path) for path in paths]
    return [
        (target, path.name.startswith(".") or path.name in _NEVER_LOGS)
        for path, target in real
        if target is path or not (root.is_relative_to(target) or path.is_relative_to(target))
    ]


def _beside(
    inner: list[Path], home: Path, entries: list[os.DirEntry[str]], root: Path
) -> list[tuple[Path, bool]]:
    """Its other folders. In a true home they count as hidden, so that only a home inside it is read."""
    own = {each.relative_to(home).parts[0] for each in inner if home in each.parents}
    is_copy = own <= _COPIED and not (home.name.startswith(".") or has_settings(home))
    own.add(_BLOBS)
    others = [home / each.name for each in entries if _is_dir(each) and each.name not in own]
    return [(path, is_hidden or not is_copy) for path, is_hidden in _folders(others, root)]


def _files(folder: Path, entries: list[os.DirEntry[str]], root: Path) -> Iterator[Path]:
    for entry in entries:
        # A database is read with its side files.
        if entry.name.startswith(".") or entry.name.endswith(("-wal", "-shm")):
            continue
        path = folder / entry.name
        if not entry.is_symlink():
            yield from [path] * entry.is_file()
        elif os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises where access is denied.
            # A download cache keeps content under its hash, where nothing lies beside it.
            is_in_a_store = is_named_like_a_log(target := resolved(path)) and not is_inside(path, root)
            yield target if is_in_a_store else path
        elif not os.path.exists(path):  # noqa: PTH110
            # Reading it gives the problem to report.
            yield path


def _is_dir(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False
