"""A report as a notebook output."""

import io
from dataclasses import dataclass, field
from html import escape

from ..._static_files import static_text
from ..._view.analysis import ViewAnalysis
from ..._view.layout import Layout
from ..._view.state import ViewState
from ..excerpt import Excerpt
from ..files import redaction_note
from ..progress import export_progress
from ..redaction import Redact
from ..session_redactor import redactor_for
from .document import ReportOptions, write_report

# For what the report says about itself, above the view.
ABOUT_PIXELS = 60
# Shows the frame or the fallback. A sanitiser removes this along with the frame, and leaves the fallback.
_EITHER = (
    "<style>iframe.trajledger-snapshot{display:block}iframe.trajledger-snapshot+div{display:none}"
    "@media(scripting:none){iframe.trajledger-snapshot{display:none}"
    "iframe.trajledger-snapshot+div{display:block}}</style>"
)


@dataclass(frozen=True)
class EmbeddedReport:
    """A report as a notebook output that is only HTML, so that it needs no kernel."""

    _html: str = field(repr=False)
    masked: int | None

    def _repr_html_(self) -> str:
        return self._html

    def __repr__(self) -> str:
        return f"A trajledger snapshot, for viewers that show HTML. {redaction_note(self.masked)}"


def to_embedded(
    layout: Layout, state: ViewState, options: ReportOptions, redact: Redact, analysis: ViewAnalysis
) -> EmbeddedReport:
    excerpt, page = Excerpt(layout, redactor_for(layout.snapshot, redact), analysis), io.BytesIO()
    with export_progress(layout.totals.records) as on_share:
        fallback = write_report(excerpt, state, options, page, on_share)
    html = framed(page.getvalue(), fallback, state.look.height + ABOUT_PIXELS)
    return EmbeddedReport(html, excerpt.redactor.masked)


def framed(page: bytes, fallback: str, pixels: int, *, has_web_links: bool = False) -> str:
    sandbox = "allow-scripts" + " allow-popups allow-popups-to-escape-sandbox" * has_web_links
    frame = (
        f'<iframe title="trajledger report" class="trajledger-snapshot" sandbox="{sandbox}" '
        f'style="width:100%;height:{pixels}px;border:0" onload="{escape(static_text("snapshot.js"))}" '
        f'srcdoc="{escape(page.decode())}"></iframe>'
    )
    # On one line, since Quarto puts it into Markdown, where a line of backticks would end it.
    return f"<div>{_EITHER}{frame}<div>{fallback}</div></div>".replace("\n", "&#10;").replace("\r", "&#13;")
