"""The exports that Python and the command line ask for."""

import io
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from html import escape
from numbers import Integral

from .._errors import OptionError
from .._storage.paths import PathLike
from .._store.progress import progress_bar
from .._store.snapshot import Snapshot
from .._store.track import OnShare
from .._view.appraisal import Appraisal
from .._view.layout import Layout
from .._view.state import ViewState
from .atif.document import Document
from .atif.images import ImageFolder
from .excerpt import Excerpt
from .files import Export, redaction_note, replacing
from .markdown import markdown_of
from .ndjson import write_ndjson
from .redaction import Redact
from .report import ReportOptions, write_report
from .session_redactor import redactor_for

_MANY_RECORDS = 3000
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


def to_html(
    layout: Layout,
    state: ViewState,
    path: PathLike,
    options: ReportOptions,
    redact: Redact,
    appraisal: Appraisal | None = None,
) -> Export:
    excerpt = Excerpt(layout, redactor_for(layout.snapshot, redact), appraisal)
    with replacing(path, layout.snapshot) as (written, file), _progress(layout.totals.records) as on_share:
        write_report(excerpt, state, options, file, on_share)
    return Export(written, excerpt.redactor.masked, layout.totals.records)


def to_embedded(
    layout: Layout, state: ViewState, options: ReportOptions, redact: Redact, appraisal: Appraisal
) -> EmbeddedReport:
    excerpt, page = Excerpt(layout, redactor_for(layout.snapshot, redact), appraisal), io.BytesIO()
    with _progress(layout.totals.records) as on_share:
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


def to_markdown(
    layout: Layout, options: ReportOptions, max_chars: int | None, redact: Redact, appraisal: Appraisal
) -> str:
    if max_chars is not None and (not isinstance(max_chars, Integral) or max_chars < 1):
        raise OptionError(f"max_chars must be a positive int or None, not {max_chars!r:.80}.")
    with _progress(layout.totals.records) as on_share:
        return markdown_of(
            Excerpt(layout, redactor_for(layout.snapshot, redact), appraisal),
            options.title,
            options.note,
            max_chars,
            on_share,
        )


def to_markdown_file(layout: Layout, path: PathLike, options: ReportOptions, redact: Redact) -> Export:
    if options.include_inputs or options.include_raw:
        raise OptionError("Markdown holds no model inputs or raw events. Write an HTML report for those.")
    excerpt = Excerpt(layout, redactor_for(layout.snapshot, redact))
    with replacing(path, layout.snapshot) as (written, file), _progress(layout.totals.records) as on_share:
        file.write(markdown_of(excerpt, options.title, options.note, None, on_share).encode())
    return Export(written, excerpt.redactor.masked, layout.totals.records)


def to_ndjson(snapshot: Snapshot, path: PathLike, redact: Redact) -> Export:
    redactor = redactor_for(snapshot, redact)
    with replacing(path, snapshot) as (written, file), _progress(_records_in(snapshot)) as on_share:
        write_ndjson(snapshot, file, redactor, on_share)
    return Export(written, redactor.masked)


def to_atif(snapshot: Snapshot, path: PathLike, redact: Redact) -> Export:
    redactor = redactor_for(snapshot, redact)
    with (
        replacing(path, snapshot) as (written, file),
        ImageFolder(written.resolve(), snapshot) as images,
        _progress(_records_in(snapshot)) as on_share,
    ):
        Document(snapshot, redactor, images).write(file, on_share)
    return Export(written, redactor.masked)


def _records_in(snapshot: Snapshot) -> int:
    return sum(len(block.records) for agent in snapshot.agents for block in agent.blocks)


def _progress(records: int) -> AbstractContextManager[OnShare]:
    return progress_bar("Exporting", is_long=records > _MANY_RECORDS)
