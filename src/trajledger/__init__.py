"""Open an LLM agent's session log in a notebook cell: a ledger, a timeline and pandas DataFrames."""

from typing import TYPE_CHECKING, Any

from ._compare import compare
from ._discover import discover
from ._errors import TrajledgerError
from ._scan.scan import Scan, scan
from ._session import Session, demo, open

if TYPE_CHECKING:
    from ._widget.view import View

__all__ = ["Scan", "Session", "TrajledgerError", "View", "compare", "demo", "discover", "open", "scan"]


def __getattr__(name: str) -> Any:
    if name != "View":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._widget.view import View

    return View
