"""Private temporary files."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def scratch_file(owner: object) -> Iterator[tuple[Path, BinaryIO]]:
    """Write a file that lasts as long as `owner`, unless the writing fails."""
    descriptor, name = tempfile.mkstemp(prefix="trajledger-")
    remove = weakref.finalize(owner, Path(name).unlink, missing_ok=True)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield Path(name), file
    except BaseException:
        remove()
        raise
