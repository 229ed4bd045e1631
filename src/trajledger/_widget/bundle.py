"""The front end is sent once per kernel, in a hidden widget that every view points to."""

import hashlib
from pathlib import Path

import anywidget
import traitlets

from .._errors import TrajledgerError
from .hosts import in_marimo

_STATIC = Path(__file__).parent.parent / "_static"


def static_text(name: str) -> str:
    try:
        return (_STATIC / name).read_text(encoding="utf-8")
    except FileNotFoundError:
        raise TrajledgerError(
            f"{_STATIC / name} is missing. In a checkout, run `make bundle`; otherwise reinstall trajledger."
        ) from None


class Bundle(anywidget.AnyWidget):
    _esm = "export default {};"
    source = traitlets.Unicode().tag(sync=True)
    digest = traitlets.Unicode().tag(sync=True)


_shared: Bundle | None = None


def shared_bundle() -> Bundle:
    global _shared
    # marimo closes a widget along with the cell that made it, so there each view needs its own.
    if _shared is None or _shared.comm is None or in_marimo():
        source = static_text("widget.js")
        _shared = Bundle(source=source, digest=hashlib.sha256(source.encode()).hexdigest())
    return _shared
