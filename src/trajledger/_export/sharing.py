"""The exports that Python and the command line ask for."""

from numbers import Integral

from .._errors import OptionError
from .._storage.paths import PathLike
from .._store.snapshot import Snapshot
from .._view.appraisal import Appraisal
from .._view.layout import Layout
from .._view.state import ViewState
from .atif.document import Document
from .atif.images import ImageFolder
from .excerpt import Excerpt
from .files import Export, replacing
from .markdown import ISSUE_CHARS as ISSUE_CHARS
from .markdown import markdown_of
from .ndjson import write_ndjson
from .progress import export_progress
from .redaction import Redact
from .report import ReportOptions, write_report
from .session_redactor import redactor_for


def to_html(
    layout: Layout,
    state: ViewState,
    path: PathLike,
    options: ReportOptions,
    redact: Redact,
    appraisal: Appraisal | None = None,
) -> Export:
    excerpt = Excerpt(layout, redactor_for(layout.snapshot, redact), appraisal)
    with (
        replacing(path, layout.snapshot) as (written, file),
        export_progress(layout.totals.records) as on_share,
    ):
        write_report(excerpt, state, options, file, on_share)
    return Export(written, excerpt.redactor.masked, layout.totals.records)


def to_markdown(
    layout: Layout,
    options: ReportOptions,
    max_chars: int | None,
    max_total_chars: int | None,
    redact: Redact,
    appraisal: Appraisal,
) -> str:
    for name, size in {"max_chars": max_chars, "max_total_chars": max_total_chars}.items():
        if size is not None and (not isinstance(size, Integral) or size < 1):
            raise OptionError(f"{name} must be a positive int or None, not {size!r:.80}.")
    with export_progress(layout.totals.records) as on_share:
        return markdown_of(
            Excerpt(layout, redactor_for(layout.snapshot, redact), appraisal),
            options.title,
            options.note,
            max_chars,
            on_share,
            max_total_chars,
        )


def to_markdown_file(layout: Layout, path: PathLike, options: ReportOptions, redact: Redact) -> Export:
    if options.include_inputs or options.include_raw:
        raise OptionError("Markdown holds no model inputs or raw events. Write an HTML report for those.")
    excerpt = Excerpt(layout, redactor_for(layout.snapshot, redact))
    with (
        replacing(path, layout.snapshot) as (written, file),
        export_progress(layout.totals.records) as on_share,
    ):
        file.write(markdown_of(excerpt, options.title, options.note, None, on_share).encode())
    return Export(written, excerpt.redactor.masked, layout.totals.records)


def to_ndjson(snapshot: Snapshot, path: PathLike, redact: Redact) -> Export:
    redactor = redactor_for(snapshot, redact)
    with replacing(path, snapshot) as (written, file), export_progress(_records_in(snapshot)) as on_share:
        write_ndjson(snapshot, file, redactor, on_share)
    return Export(written, redactor.masked)


def to_atif(snapshot: Snapshot, path: PathLike, redact: Redact) -> Export:
    redactor = redactor_for(snapshot, redact)
    with (
        replacing(path, snapshot) as (written, file),
        ImageFolder(written.resolve(), snapshot) as images,
        export_progress(_records_in(snapshot)) as on_share,
    ):
        Document(snapshot, redactor, images).write(file, on_share)
    return Export(written, redactor.masked)


def _records_in(snapshot: Snapshot) -> int:
    return sum(len(block.records) for agent in snapshot.agents for block in agent.blocks)
