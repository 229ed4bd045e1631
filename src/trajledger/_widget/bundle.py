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


_shared: dict[str, Bundle] = {}


def shared_bundle(name: str = "widget.js") -> Bundle:
    # marimo closes a widget along with the cell that made it, so there each view needs its own.
    if name not in _shared or _shared[name].comm is None or in_marimo():
        source = static_text(name)
        _shared[name] = Bundle(source=source, digest=hashlib.sha256(source.encode()).hexdigest())
    return _shared[name]
