"""The exports that Python and the command line ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import BinaryIO

from .._errors import OptionError
from .._storage.paths import PathLike
from .._store.snapshot import Snapshot
from .._view.analysis import ViewAnalysis
from .._view.layout import Layout
from .._view.state import ViewState
from .atif.document import Document
from .atif.images import ImageFolder
from .endings import Format, check_ending
from .excerpt import Excerpt
from .files import Export, replacing
from .markdown import ISSUE_CHARS as ISSUE_CHARS
from .markdown import LEAST_TOTAL_CHARS, markdown_of
from .ndjson import write_ndjson
from .progress import export_progress
from .redaction import Redact
from .report import ReportOptions, write_report
from .session_redactor import redactor_for
from .standard_output import StandardOutput

Destination = PathLike | StandardOutput


def to_html(
    layout: Layout,
    state: ViewState,
    path: Destination,
    options: ReportOptions,
    redact: Redact,
    analysis: ViewAnalysis | None = None,
) -> Export:
    excerpt = Excerpt(layout, redactor_for(layout.snapshot, redact), analysis)
    with (
        _writing(path, layout.snapshot, "html") as (written, file),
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
    analysis: ViewAnalysis,
) -> str:
    _check_sizes(max_chars, max_total_chars)
    with export_progress(layout.totals.records) as on_share:
        return markdown_of(
            Excerpt(layout, redactor_for(layout.snapshot, redact), analysis),
            options.title,
            options.note,
            max_chars,
            on_share,
            max_total_chars and int(max_total_chars),
        )


def to_markdown_file(
    layout: Layout, path: Destination, options: ReportOptions, max_total_chars: int | None, redact: Redact
) -> Export:
    _check_sizes(None, max_total_chars)
    if options.include_inputs or options.include_raw:
        raise OptionError("Markdown holds no model inputs or raw events. Write an HTML report for those.")
    excerpt = Excerpt(layout, redactor_for(layout.snapshot, redact))
    with (
        _writing(path, layout.snapshot, "markdown") as (written, file),
        export_progress(layout.totals.records) as on_share,
    ):
        file.write(
            markdown_of(excerpt, options.title, options.note, None, on_share, max_total_chars).encode()
        )
    return Export(written, excerpt.redactor.masked, layout.totals.records)


def to_ndjson(snapshot: Snapshot, path: Destination, redact: Redact) -> Export:
    redactor = redactor_for(snapshot, redact)
    with (
        _writing(path, snapshot, "ndjson", "atif") as (written, file),
        export_progress(_records_in(snapshot)) as on_share,
    ):
        write_ndjson(snapshot, file, redactor, on_share)
    return Export(written, redactor.masked)


def to_atif(snapshot: Snapshot, path: Destination, redact: Redact) -> Export:
    redactor = redactor_for(snapshot, redact)
    with (
        _writing(path, snapshot, "atif", "ndjson") as (written, file),
        ImageFolder(None if file is path else written.resolve(), snapshot) as images,
        export_progress(_records_in(snapshot)) as on_share,
    ):
        Document(snapshot, redactor, images).write(file, on_share)
    return Export(written, redactor.masked)


@contextmanager
def _writing(path: Destination, snapshot: Snapshot, *formats: Format) -> Iterator[tuple[Path, BinaryIO]]:
    if isinstance(path, StandardOutput):
        yield Path("<stdout>"), path
        return
    with replacing(path, snapshot) as (written, file):
        check_ending(str(written), *formats)
        yield written, file


def _check_sizes(max_chars: int | None, max_total_chars: int | None) -> None:
    if max_chars is not None and (not isinstance(max_chars, Integral) or max_chars < 1):
        raise OptionError(f"max_chars must be a positive int or None, not {max_chars!r:.80}.")
    total, least = max_total_chars, LEAST_TOTAL_CHARS
    if total is not None and (not isinstance(total, Integral) or total < least):
        raise OptionError(f"max_total_chars must be an int of at least {least:,} or None, not {total!r:.80}.")


def _records_in(snapshot: Snapshot) -> int:
    return sum(agent.record_count for agent in snapshot.agents)
