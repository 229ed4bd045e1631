"""The public face of a report of several parts. What only it needs is imported on first use."""

import io
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import pandas as pd

from ._analysis.words import counted
from ._compare import Comparison
from ._errors import OptionError, TrajledgerError
from ._export.article.part import Part
from ._export.endings import check_ending
from ._export.fallback import PLAIN_CODE
from ._export.files import Export, replacing
from ._export.redaction import Redact, checked_redact
from ._export.report.embedded import EmbeddedReport, framed
from ._readers.built_in import READERS
from ._readers.survey import list_file
from ._scan.scan import Scan
from ._session import Session
from ._storage.paths import PathLike, is_path, resolved

if TYPE_CHECKING:
    from ._export.article.document import Written

_PARTS = (
    "Markdown as a string, an Altair chart, a DataFrame, a Series, a Styler, a figure that has an image "
    "(matplotlib, PIL, _repr_png_ or _repr_svg_), a view, a session, a comparison or a scan"
)
_INSTEAD: dict[Any, str] = {
    list | tuple: "Spread a list of parts with *, or make a pd.Series of its values.",
    Mapping: "Make a pd.Series of it.",
    os.PathLike: "Open a log with tl.open, and a picture with PIL.Image.open.",
    EmbeddedReport: "Pass the view itself, and not its snapshot.",
}
# Until the frame has told its own.
_FIRST_PIXELS = 900


def report(
    *parts: object, title: str | None = None, lang: Literal["en", "zh"] | None = None, redact: Redact = True
) -> "Report":
    """One offline page of Markdown, charts, tables, figures, views, comparisons and scans, in order.

    Each part is taken as it is now. Without `title`, a first line of `# Title` gives one.
    `lang` is by default the first view's. All parts lose the secrets of all, and of their sessions.
    """
    if not parts:
        raise OptionError(f"report() needs at least one part: {_PARTS}.")
    if not isinstance(title, str | None):
        raise OptionError(f"title must be a string, not {title!r:.80}.")
    if lang not in (None, "en", "zh"):
        raise OptionError(f"lang must be 'en' or 'zh', not {lang!r:.80}.")
    redact = checked_redact(redact)
    taken = [_part(each, number) for number, each in enumerate(parts, 1)]
    langs = [each.lang for each in taken if each.lang]
    return Report(taken, title, lang or (langs[0] if langs else "en"), redact)


class Report:
    """Get one from `report`. As a cell's last line it shows itself, and needs no kernel afterwards."""

    def __init__(self, parts: Sequence[Part], title: str | None, lang: str, redact: Redact) -> None:
        self._parts, self._title, self._lang, self._redact = parts, title, lang, redact

    def to_html(self, path: PathLike, *, redact: Redact | None = None) -> Export:
        """Write one file that opens from disk, with no network."""
        redact = self._redact if redact is None else checked_redact(redact)
        _refuse_logs(path)
        with replacing(path, *(each for part in self._parts for each in part.snapshots)) as (written, file):
            check_ending(str(written), "html")
            masked = self._write(file, redact).masked
        return Export(written, masked)

    def _write(self, file: BinaryIO, redact: Redact) -> "Written":
        from ._export.article.document import write_article

        return write_article(self._parts, self._title, self._lang, redact, file)

    def _repr_html_(self) -> str:
        written = self._write(page := io.BytesIO(), self._redact)
        style = f"display:block;{PLAIN_CODE}"
        fallback = f'<code class="tex2jax_ignore mathjax_ignore" style="{style}">{written.fallback}</code>'
        return framed(page.getvalue(), fallback, _FIRST_PIXELS, has_web_links=True)

    def __repr__(self) -> str:
        return f"<trajledger report of {counted(len(self._parts), 'part')}>"


def _part(value: Any, number: int) -> Part:
    if part := _content_part(value) or _session_part(value) or _figure_part(value):
        return part
    instead = next((f" {words}" for kind, words in _INSTEAD.items() if isinstance(value, kind)), "")
    instead = " Call it first, with ()." if callable(value) else instead
    raise OptionError(
        f"Part {number} of the report is of type {type(value).__name__}.{instead} Pass {_PARTS}."
    )


def _content_part(value: Any) -> Part | None:
    from ._export.article.prose import Prose
    from ._export.article.styled import Styled
    from ._export.article.table import Table

    if isinstance(value, str):
        return Prose(value)
    if _is(value, "IPython.core.display", "Markdown"):
        return Prose(value.data or "")
    if isinstance(value, pd.DataFrame | pd.Series):
        return Table(value if isinstance(value, pd.DataFrame) else _frame_of(value))
    if _is(value, "pandas.io.formats.style", "Styler"):
        return Table(value.data, Styled(value))
    if _is(value, "altair", "TopLevelMixin") or _is(value, "altair.jupyter", "JupyterChart"):
        from ._export.article.chart import Chart

        return Chart(value if hasattr(value, "to_dict") else value.chart)
    return None


def _session_part(value: Any) -> Part | None:
    from ._export.article.sessions import EmbeddedComparison, EmbeddedView
    from ._scan.report_part import EmbeddedScan

    if isinstance(value, Session):
        return EmbeddedView(*value._everything(), True, value._view_analysis(None), value._origin)
    if _is(value, "trajledger._widget.view", "View"):
        layout, state = value._whole_layout(), value._controller.state
        return EmbeddedView(layout, state, value._redact, value._analysis, value._origin)
    if isinstance(value, Comparison) or _is(value, "trajledger._widget.comparison", "ComparisonView"):
        return EmbeddedComparison(value._page, value._origin)
    if isinstance(value, Scan):
        return EmbeddedScan(value, value.sessions)
    if _is(value, "trajledger._scan.browser.widget", "Browser"):
        return EmbeddedScan(value._scan, value.sessions, value._redact)
    return None


def _figure_part(value: Any) -> Part | None:
    from ._export.article.figure import figure_of

    return None if isinstance(value, type) else figure_of(value)


def _is(value: object, module: str, name: str) -> bool:
    """Nothing is of a class whose module was never imported."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _frame_of(series: "pd.Series[Any]") -> pd.DataFrame:
    # A row's name is only its old place.
    frame = series.to_frame(series.name if isinstance(series.name, str) else "")
    frame.attrs = series.attrs
    return frame


def _refuse_logs(path: PathLike) -> None:
    """Tables and charts do not say which files they are from, so every log is spared."""
    is_log = False
    with suppress(TrajledgerError):
        is_log = is_path(path) and resolved(path).is_file() and bool(list_file(resolved(path), READERS))
    if is_log:
        raise TrajledgerError(f"{os.fspath(path)} is a session's log. Choose another path.")
