"""What all our widgets share: the loader, the bundle that it runs, and their place in a cell's output."""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any

import anywidget
import traitlets
from IPython.display import publish_display_data

from .._static_files import static_text
from .hosts import in_marimo

Message = dict[str, Any]
Send = Callable[[Message], None]

_source = cache(static_text)
# The bundles that this kernel has sent unasked.
_sent: set[str] = set()


@cache
def _digest() -> str:
    return hashlib.sha256("".join(map(_source, ("widget.js", "sessions.js"))).encode()).hexdigest()


class Hosted(anywidget.AnyWidget):
    """It needs no other widget and no earlier message, since a host may give its page neither."""

    # A notebook may store what is synced, so log text travels only in messages.
    _bundle = traitlets.Unicode().tag(sync=True)
    _bundle_digest = traitlets.Unicode().tag(sync=True)
    _summary_class = traitlets.Unicode().tag(sync=True)
    # The browser sets this after each choice, because marimo re-runs dependent cells only on such a write.
    _last_choice = traitlets.Unicode().tag(sync=True)
    _esm = static_text("loader.js")

    def __init__(self, bundle: str, summary_class: str, **traits: Any) -> None:
        super().__init__(_bundle=bundle, _bundle_digest=_digest(), _summary_class=summary_class, **traits)
        self._own_layout = self.layout
        # Unasked, so that the first rows show while later cells keep the kernel busy.
        if bundle not in _sent:
            _sent.add(bundle)
            self.send({"bundle": _source(bundle)})

    def close(self) -> None:
        """Remove the widget."""
        super().close()
        # A widget of its own, which ipywidgets would keep for ever.
        if hasattr(self, "_own_layout"):
            self._own_layout.close()

    def _summary_html(self) -> str:
        raise NotImplementedError

    def _answer_message(self, message: Message, reply: Send) -> None:
        raise NotImplementedError

    def _on_call(self, _: Any, message: Message, buffers: list[bytes]) -> None:
        self._receive(message, self.send)

    def _receive(self, message: Message, reply: Send) -> None:
        if "lacks_bundle" in message:
            reply({"bundle": _source(self._bundle)})
        else:
            self._answer_message(message, reply)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """For hosts that take one output, and show its HTML where they run no widget."""
        data, metadata = self._widget_output()
        return data | ({} if in_marimo() else {"text/html": self._summary_html()}), metadata

    def _publish_widget(self) -> None:
        publish_display_data(*self._widget_output())

    def _widget_output(self) -> tuple[Message, Message]:
        """In Colab, the metadata names the widget manager without which no custom widget is drawn."""
        data, metadata = super()._repr_mimebundle_() or ({}, {})
        return data | {"text/plain": repr(self)}, metadata
