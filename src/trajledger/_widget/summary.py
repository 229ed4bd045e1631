"""The static summary that a notebook stores in place of a live view.

It is an output of its own: nbconvert shows nothing of a widget's output, and only an output without the
widget can be replaced when the filters change. The widget hides it for as long as it runs.
"""

import uuid
from contextlib import suppress

from IPython.display import publish_display_data

from .._analysis.words import speaking
from .._errors import TrajledgerError
from .._export.excerpt import Excerpt
from .._export.fallback import fallback_html, fallback_without_text
from .._export.redaction import Redact, Redactor
from .._export.secret_search import is_quick_to_search
from .._export.session_redactor import redactor_for
from .._view.analysis import ViewAnalysis
from .._view.layout import Layout


class SummaryOutput:
    def __init__(self, redact: Redact, analysis: ViewAnalysis) -> None:
        self._redact, self._analysis = redact, analysis
        self.css_class = f"trajledger-summary-{uuid.uuid4().hex}"
        self._is_shown = False

    def show(self, layout: Layout, lang: str) -> None:
        """The first rows are on their way by now, so a small session can be given its findings."""
        if layout.snapshot.whole and is_quick_to_search(layout.snapshot, True):
            with suppress(TrajledgerError):
                self._analysis.findings(layout.snapshot)
        self._is_shown = True
        self._publish(layout, lang, is_update=False)

    def update(self, layout: Layout, lang: str) -> None:
        if self._is_shown:
            self._publish(layout, lang, is_update=True)

    def html(self, layout: Layout, lang: str) -> str:
        with speaking(lang):
            return self._html(layout)

    def _html(self, layout: Layout) -> str:
        """Text is safe only once the whole session was searched for secrets, which a view never waits for."""
        snapshot, redact = layout.snapshot, self._redact
        # The widget itself says what is wrong with a log.
        with suppress(TrajledgerError):
            if redact is False or (snapshot.whole and is_quick_to_search(snapshot, redact)):
                return fallback_html(Excerpt(layout, redactor_for(snapshot, redact), self._analysis))
        return fallback_without_text(Excerpt(layout, Redactor(redact), self._analysis))

    def _publish(self, layout: Layout, lang: str, is_update: bool) -> None:
        output = {"text/html": f'<div class="{self.css_class}">{self.html(layout, lang)}</div>'}
        publish_display_data(output, transient={"display_id": self.css_class}, update=is_update)
