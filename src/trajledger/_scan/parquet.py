"""Writes tables as Parquet files."""

from collections.abc import Mapping
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from .._errors import OptionError, TrajledgerError
from .._export.files import drafting
from .._storage.paths import PathLike, expanded, is_path


def parquet_folder(folder: PathLike) -> Path:
    if not is_path(folder):
        raise OptionError(f"Pass the path of the folder to write to, not {folder!r:.80}.")
    if find_spec("pyarrow") is None:
        raise TrajledgerError("to_parquet needs PyArrow. Install it with: pip install 'trajledger[parquet]'")
    return Path(expanded(folder))


def write_parquet(target: Path, tables: Mapping[str, pd.DataFrame]) -> Path:
    """No file takes its name until all are complete, so a folder never mixes two scans."""
    try:
        target.mkdir(parents=True, exist_ok=True)
        files = {target / f"{name}.parquet": table for name, table in tables.items()}
        # A table that is new to the folder is as private as those beside it.
        like = min(filter(Path.is_file, files), key=lambda path: path.stat().st_mode & 0o077, default=None)
        with ExitStack() as drafts:
            for path, table in files.items():
                file = drafts.enter_context(drafting(path, like))
                table.to_parquet(file, engine="pyarrow", index=False)
                file.flush()
    except OSError as error:
        raise TrajledgerError(
            f"{target} cannot be written: {error.strerror}. Choose another folder."
        ) from None
    return target
