"""The catalog: an installation's sessions."""

from pathlib import Path
from typing import Any

from ...._model.json_text import UnreadableJson
from ...._model.text import preview
from ...._model.times import iso_milliseconds
from ...choice import Choice
from ...values import items, parsed, text
from .databases import database
from .files import Files, is_safe

CATALOG = "catalog.sqlite"
# Each has a file or a folder for a session, which the catalog may have lost.
_SESSION_FOLDERS = ("session-runs", "run-events", "research-trajectories")


def is_data_folder(path: Path) -> bool:
    has_store = (path / CATALOG).is_file() and (path / "versioning").is_dir()
    return has_store or any((path / name).is_dir() for name in _SESSION_FOLDERS)


def read_catalog(files: Files) -> Any:
    with database(files, CATALOG, "catalog_state") as query:
        rows = query("SELECT CAST(json AS BLOB) FROM catalog_state WHERE id = 1")
    try:
        return parsed(rows[0][0] or b"") if rows else files.json("catalog.json")
    except UnreadableJson as error:
        files.report(CATALOG, f"the catalog is {error}")
        return None


def sessions_in(files: Files) -> list[Choice[str]]:
    listed = [
        Choice(name, name, preview(text(row, "title") or ""), iso_milliseconds(text(row, "createdAt")))
        for row in items(read_catalog(files), "sessions")
        if (name := text(row, "id")) and is_safe(name)
    ]
    names = (name.removesuffix(".json") for folder in _SESSION_FOLDERS for name in files.names_in(folder))
    sessions = listed or [Choice(name, name) for name in names if is_safe(name)]
    return list({each.id: each for each in sessions}.values())
