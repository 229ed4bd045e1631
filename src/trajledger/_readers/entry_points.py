"""The readers that other packages declare, without importing any."""

import logging
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from .._model.text import preview

# Not warnings, which a filter can turn into errors in the reading of another format.
log = logging.getLogger("trajledger")


@cache
def declared_readers() -> list[EntryPoint]:
    try:
        return sorted(entry_points(group="trajledger.readers"), key=lambda entry: entry.name)
    except Exception as error:
        log.warning("The installed readers cannot be listed: %s.", cause_of(error))
        return []


def cause_of(error: BaseException) -> str:
    return preview(f"{type(error).__name__}: {error}").removesuffix(".")
