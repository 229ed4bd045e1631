"""A report as a notebook output."""

import io
from dataclasses import dataclass, field
from html import escape

from .._view.appraisal import Appraisal
from .._view.layout import Layout
from .._view.state import ViewState
from .excerpt import Excerpt
from .files import redaction_note
from .progress import export_progress
from .redaction import Redact
from .report import ReportOptions, write_report
from .session_redactor import redactor_for

# For what the report says about itself, above the view.
_ABOUT_PIXELS = 60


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
    layout: Layout, state: ViewState, options: ReportOptions, redact: Redact, appraisal: Appraisal
) -> EmbeddedReport:
    excerpt, page = Excerpt(layout, redactor_for(layout.snapshot, redact), appraisal), io.BytesIO()
    with export_progress(layout.totals.records) as on_share:
        write_report(excerpt, state, options, page, on_share)
    style = f"display:block;width:100%;height:{state.look.height + _ABOUT_PIXELS}px;border:0"
    frame = (
        f'<iframe title="trajledger report" sandbox="allow-scripts" style="{style}" '
        f'srcdoc="{escape(page.getvalue().decode())}"></iframe>'
    )
    # The sanitiser of an untrusted notebook removes the frame, and leaves this.
    caption = (
        '<p style="font:11px sans-serif;opacity:0.6">trajledger snapshot. It shows in a trusted notebook.</p>'
    )
    return EmbeddedReport(f"<div>{frame}{caption}</div>", excerpt.redactor.masked)
