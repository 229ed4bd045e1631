"""What a path means, as a user typed it."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeGuard

PathLike = str | os.PathLike[str]

JSON_START = re.compile(r'[\ufeff\s\[]*\{\s*"')


def is_path(given: object) -> TypeGuard[PathLike]:
    text = os.fspath(given) if isinstance(given, os.PathLike) else given
    return isinstance(text, str) and text != "" and "\0" not in text and not JSON_START.match(text)


def is_pattern(text: str) -> bool:
    """A path that exists is never one, whatever its name."""
    return any(sign in text for sign in "*?[") and not os.path.lexists(expanded(text))


def expanded(path: PathLike) -> str:
    # Path.expanduser raises for an unknown user, and so for a name such as ~draft.
    return os.path.expanduser(path)  # noqa: PTH111


def common_path(paths: Iterable[PathLike]) -> str:
    """Empty where they have none, as on two drives of Windows."""
    try:
        return os.path.commonpath([os.fspath(each) for each in paths])
    except ValueError:
        return ""


def resolved(path: PathLike) -> Path:
    return Path(os.path.realpath(expanded(path)))
