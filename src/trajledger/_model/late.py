"""pandas, imported at its first use. A scan's workers make no DataFrame, and start in half the time."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["pd"]

if TYPE_CHECKING:
    import pandas as pd
else:

    class _Pandas:
        def __getattr__(self, name: str) -> object:
            setattr(self, name, found := getattr(import_module("pandas"), name))
            return found

    pd = _Pandas()
