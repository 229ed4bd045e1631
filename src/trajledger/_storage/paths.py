"""What a path means, as a user typed it."""

import os
from pathlib import Path
from typing import TypeGuard


def is_path(given: object) -> TypeGuard[str | os.PathLike[str]]:
    text = os.fspath(given) if isinstance(given, os.PathLike) else given
    return isinstance(text, str) and text != "" and "\0" not in text


def is_pattern(text: str) -> bool:
    """A path that exists is never one, whatever its name."""
    return any(sign in text for sign in "*?[") and not os.path.lexists(expanded(text))


def expanded(path: str | os.PathLike[str]) -> str:
    # Path.expanduser raises for an unknown user, and so for a name such as ~draft.
    return os.path.expanduser(path)  # noqa: PTH111


def resolved(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(expanded(path)))
