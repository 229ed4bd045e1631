"""Writes tables as Parquet files."""

import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from .._errors import OptionError, TrajledgerError
from .._export.files import Export
from .._storage.paths import PathLike, expanded, is_path


def write_parquet(folder: PathLike, tables: Callable[[], Mapping[str, pd.DataFrame]]) -> Export:
    """No file takes its name until all are complete, so a folder never mixes two scans."""
    if not is_path(folder):
        raise OptionError(f"Pass the path of the folder to write to, not {folder!r:.80}.")
    if find_spec("pyarrow") is None:
        raise TrajledgerError("to_parquet needs PyArrow. Install it with: pip install 'trajledger[parquet]'")
    target, drafts = Path(expanded(folder)), dict[str, Path]()
    try:
        target.mkdir(parents=True, exist_ok=True)
        for name, table in tables().items():
            drafts[name] = target / f".{uuid.uuid4().hex}.part"
            with drafts[name].open("xb") as file:
                table.to_parquet(file, engine="pyarrow", index=False)
        for name, draft in drafts.items():
            draft.replace(target / f"{name}.parquet")
    except OSError as error:
        raise TrajledgerError(
            f"{target} cannot be written: {error.strerror}. Choose another folder."
        ) from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
    return Export(target, masked=None)
