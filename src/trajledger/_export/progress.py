"""The progress bar of a long export."""

from contextlib import AbstractContextManager

from .._store.progress import progress_bar
from .._store.track import OnShare

_MANY_RECORDS = 3000


def export_progress(records: int) -> AbstractContextManager[OnShare]:
    return progress_bar("Exporting", is_long=records > _MANY_RECORDS)
