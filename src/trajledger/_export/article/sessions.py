"""A view, as in a report of its own, and a comparison, as a notebook stores it."""

from ..._analysis.words import say, speaking
from ..._view.analysis import ViewAnalysis
from ..._view.layout import Layout
from ..._view.selection import kept_keys
from ..._view.state import ViewState
from ..comparison.page import ComparisonPage
from ..excerpt import Excerpt
from ..origins import Origin
from ..progress import export_progress
from ..redaction import Redact
from ..report import ReportOptions, write_view
from ..report.embedded import ABOUT_PIXELS
from .links import Target
from .part import Draft, Entry, Part


class EmbeddedView(Part):
    def __init__(
        self, layout: Layout, state: ViewState, redact: Redact, analysis: ViewAnalysis, origin: Origin
    ) -> None:
        self._layout, self._state, self._analysis, self._origin = layout, state, analysis, origin
        self.snapshots, self.redact, self.lang = [layout.snapshot], redact, state.look.lang

    def target(self, number: int) -> Target:
        keys = frozenset(kept_keys(self._layout))
        return Target(number, keys, self._layout.snapshot, self._origin.places(None))

    def html(self, draft: Draft) -> str:
        draft.links.passed += 1
        name, label = f"view-{draft.links.passed}", say("View {}", draft.links.passed)
        excerpt = Excerpt(self._layout, draft.redactor(), self._analysis)
        with export_progress(self._layout.totals.records) as on_share:
            still = write_view(excerpt, self._state, ReportOptions(), draft.data, on_share, f"{name}-")
        with speaking(self._state.look.lang):
            title = excerpt.title()
        draft.contents.append(Entry(name, f"{label}: {title}", None))
        draft.count(excerpt.redactor)
        return (
            f'<figure class="view" id="{name}" aria-label="{label}" '
            f'style="--height:{self._state.look.height + ABOUT_PIXELS}px">'
            f'<figcaption data-copy="{say("Copy link")}" data-copied="{say("Copied")}"><b>{label}</b>'
            f'</figcaption><div class="live"></div><div class="still">{still}</div></figure>'
        )


class EmbeddedComparison(Part):
    def __init__(self, page: ComparisonPage, origin: Origin) -> None:
        self._page, self._sides, self.redact = page, origin.parts, page.redact
        self.snapshots = page.snapshots

    def html(self, draft: Draft) -> str:
        def opener(side: int, key: str) -> str:
            link = draft.links.to(key, self._sides[side].places(None))
            return f" {link.html()}" if link else ""

        redactor, label = draft.redactor(), say("Comparison")
        html = self._page.html(redactor, opener)
        draft.count(redactor)
        return summary_html(draft.list_entry(label), label, html)


def summary_html(name: str, label: str, html: str) -> str:
    """Around a page that was made for a notebook."""
    return (
        f'<figure class="summary" id="{name}"><figcaption><b>{label}</b></figcaption>'
        f'<div class="scroller" tabindex="0">{html}</div></figure>'
    )
