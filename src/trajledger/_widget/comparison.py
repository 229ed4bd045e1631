"""Two runs side by side as a widget."""

import uuid
from typing import Any

import anywidget
import msgspec
import traitlets
from IPython.display import publish_display_data

from .._export.comparison.page import ComparisonPage
from .._export.tables import Origin
from .._static_files import static_text
from .._view.answers import replied
from .._view.comparison.answers import ComparisonAnswers
from .._view.protocol import Look
from .bundle import shared_bundle
from .hosts import in_marimo


class ComparisonView(anywidget.AnyWidget):
    """Get one from `Comparison.view`."""

    # The loader is a view's: see `View`. No log text is synced.
    lang = traitlets.Unicode(read_only=True).tag(sync=True)
    # The bundle also holds the session browser.
    _is_comparison = traitlets.Bool(True).tag(sync=True)
    _summary_class = traitlets.Unicode().tag(sync=True)
    _bundle = anywidget.WidgetTrait().tag(sync=True)
    _esm = static_text("loader.js")

    def __init__(self, answers: ComparisonAnswers, look: Look, page: ComparisonPage, origin: Origin) -> None:
        """`page` is what a notebook stores in its place."""
        self._answers, self._page, self._origin = answers, page, origin
        self._pushed = {"pushed": {"frame": msgspec.json.encode(answers.frame(look)).decode()}}
        super().__init__(
            _bundle=shared_bundle("sessions.js"), _summary_class=f"trajledger-summary-{uuid.uuid4().hex}"
        )
        self.set_trait("lang", look.lang)
        self._own_layout = self.layout
        # Unasked, so that the first rows show while later cells keep the kernel busy.
        self.send(self._pushed)
        self.on_msg(self._on_call)

    def close(self) -> None:
        """Remove the widget."""
        super().close()
        # A widget of its own, which ipywidgets would keep for ever.
        if hasattr(self, "_own_layout"):
            self._own_layout.close()

    def __repr__(self) -> str:
        return self._page.text()

    def _ipython_display_(self) -> None:
        """The page is an output of its own, which the widget hides: see `summary`."""
        publish_display_data(self._widget_output())
        publish_display_data({"text/html": f'<div class="{self._summary_class}">{self._page.html()}</div>'})

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """For hosts that take one output, and show its HTML where they run no widget."""
        return self._widget_output() | ({} if in_marimo() else {"text/html": self._page.html()}), {}

    def _widget_output(self) -> dict[str, Any]:
        bundle = super()._repr_mimebundle_()
        return (bundle[0] if bundle else {}) | {"text/plain": repr(self)}

    def _on_call(self, _: Any, message: dict[str, Any], buffers: list[bytes]) -> None:
        if "on_show" not in message:
            self.send(replied(message, self._answers.answer))
        elif message.get("lacks_frame"):
            self.send(self._pushed)
