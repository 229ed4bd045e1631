"""Two runs side by side as a widget."""

import uuid

import msgspec
import traitlets
from IPython.display import publish_display_data

from .._export.comparison.page import ComparisonPage
from .._export.origins import Origin
from .._view.answers import replied
from .._view.comparison.answers import ComparisonAnswers
from .._view.protocol.controls import Look
from .hosted import Hosted, Message, Send


class ComparisonView(Hosted):
    """Get one from `Comparison.view`."""

    lang = traitlets.Unicode(read_only=True).tag(sync=True)
    # The bundle also holds the session browser.
    _is_comparison = traitlets.Bool(True).tag(sync=True)

    def __init__(self, answers: ComparisonAnswers, look: Look, page: ComparisonPage, origin: Origin) -> None:
        """`page` is what a notebook stores in its place."""
        self._answers, self._page, self._origin = answers, page, origin
        self._pushed = {"pushed": {"frame": msgspec.json.encode(answers.frame(look)).decode()}}
        super().__init__("sessions.js", f"trajledger-summary-{uuid.uuid4().hex}")
        self.set_trait("lang", look.lang)
        # Unasked, so that the first rows show while later cells keep the kernel busy.
        self.send(self._pushed)
        self.on_msg(self._on_call)

    def __repr__(self) -> str:
        return self._page.text()

    def _ipython_display_(self) -> None:
        """The page is an output of its own, which the widget hides: see `summary`."""
        self._publish_widget()
        publish_display_data({"text/html": f'<div class="{self._summary_class}">{self._page.html()}</div>'})

    def _summary_html(self) -> str:
        return self._page.html()

    def _answer_message(self, message: Message, reply: Send) -> None:
        if "on_show" not in message:
            reply(replied(message, self._answers.answer))
        elif message.get("lacks_frame"):
            reply(self._pushed)
