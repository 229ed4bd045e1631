"""Tells the versions of a file apart, where the file may be gone."""

from pathlib import Path

from .._errors import TrajledgerError
from .._storage.lines import Stamp, stamp_of


def stamp_or_none(path: Path) -> Stamp | None:
    try:
        return stamp_of(path)
    except TrajledgerError:
        return None
