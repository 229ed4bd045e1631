"""Open an LLM agent's session log in a notebook cell: a ledger, a timeline and pandas DataFrames."""

import typing as _typing

from ._compare import compare
from ._discover import discover
from ._errors import TrajledgerError
from ._export.redaction import Personal as _Personal
from ._redact import redact
from ._report import report
from ._scan.scan import Scan, scan
from ._session import Session, demo, open

__all__ = [
    "EMAILS", "HOME_FOLDERS", "Scan", "Session", "TrajledgerError", "View",
    "compare", "demo", "discover", "open", "redact", "report", "scan",
]  # fmt: skip

# For `redact`, to be masked besides credentials.
EMAILS, HOME_FOLDERS = _Personal.EMAILS, _Personal.HOME_FOLDERS


if _typing.TYPE_CHECKING:
    from ._widget.view import View

    __version__: str
else:
    # Scripts that only want tables never load the widget stack. Type checkers do not see this, since they
    # would then accept any misspelt name.
    def __getattr__(name: str) -> object:
        if name == "__version__":
            from importlib.metadata import version

            return version(__name__)
        if name != "View":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from ._widget.view import View

        return View


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
