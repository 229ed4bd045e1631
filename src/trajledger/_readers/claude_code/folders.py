"""Where Claude Code puts a session's files."""

import re
from pathlib import Path

from ..._storage.files import entries_of, plain_name
from ..._storage.paths import resolved
from .model_calls import CALLS_FILE
from .opening import Opening
from .saved_output import SAVED_FOLDER

SUBAGENTS = "subagents"

_SUFFIX = re.compile(r"\.(?:jsonl|ndjson|json)$")
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# A folder's path with every sign turned into a dash, on Unix or on Windows.
_PROJECT = re.compile(r"-|[A-Za-z]--")


def stem_of(path: Path) -> str:
    return _SUFFIX.sub("", plain_name(path.name))


def is_home(folder: Path) -> bool:
    projects = entries_of(folder / "projects")
    return folder.name == ".claude" or any(_PROJECT.match(each.name) and each.is_dir() for each in projects)


def is_side_file(path: Path) -> bool:
    """A file of the store that is no transcript."""
    name = plain_name(path.name)
    return (
        name == "sessions-index.json"
        or path.parent.name == SAVED_FOLDER
        or (path.parent.name, name) == CALLS_FILE.parts
        or (name.startswith("agent-") and name.endswith(".meta.json"))
        or (stem_of(path) == "journal" and SUBAGENTS in path.parts)
    )


def is_agent_file(path: Path, opening: Opening) -> bool:
    is_placed = path.name.startswith("agent-") or SUBAGENTS in path.parts[-5:-1]
    return opening.has_talk and (opening.agent is not None or (is_placed and opening.is_sidechain))


def agent_name(path: Path, opening: Opening) -> str:
    return opening.agent or stem_of(path).removeprefix("agent-")


def _session_folder_above(path: Path) -> Path | None:
    return next((folder.parent for folder in path.parents[:4] if folder.name == SUBAGENTS), None)


def session_name(path: Path, opening: Opening) -> str:
    """After its file or folder, since copied lines may hold the id of another. A renamed file cannot tell."""
    above = _session_folder_above(path) if is_agent_file(path, opening) else None
    stem = above.name if above else stem_of(path)
    return stem if UUID.fullmatch(stem) else opening.session or stem


def session_folders(path: Path, opening: Opening) -> list[Path]:
    """Where its sub-agents and saved output may be. Only a UUID from the log can name a folder."""
    if is_agent_file(path, opening):
        return [folder for folder in [_session_folder_above(path)] if folder]
    names = (stem_of(path), *filter(UUID.fullmatch, [session_name(path, opening)]))
    folders = [path.parent / name for name in dict.fromkeys(names) if name.strip(".")]
    # The user may have moved the one that is named after the file, and left a link.
    return [resolved(each) if each.name == names[0] and each.is_symlink() else each for each in folders]
