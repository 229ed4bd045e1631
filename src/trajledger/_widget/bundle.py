"""The front end is sent once per kernel, in a hidden widget that every view points to."""

import hashlib

import anywidget
import traitlets

from .._static_files import static_text
from .hosts import in_marimo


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
