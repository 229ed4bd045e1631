"""One HTML file with the widget's code and an excerpt, which needs no network and is allowed none."""

import shutil
import tempfile
from dataclasses import dataclass
from typing import IO, Any, BinaryIO

import msgspec

from ..._analysis.words import say, speaking
from ..._errors import OptionError
from ..._model.entities import Record
from ..._store.track import OnShare
from ..._view.branches import fork_at
from ..._view.evaluation import evaluation_of
from ..._view.images import data_url
from ..._view.protocol.frame import ReportInfo
from ..._view.slices import slice_index
from ..._view.state import ALL_AGENTS, ALL_BRANCHES, LIVE_BRANCH, ViewState
from ..annotations import notes_in
from ..excerpt import Excerpt, Item
from ..fallback import fallback_html
from ..findings import findings_in
from .chunks import Chunks, write_element
from .conversation import said_in
from .index import ReportIndex
from .inputs import ReportInputs
from .page import PAGE_END, start_page

_NO_SCRIPT = """<noscript>{fallback}
<p style="font:13px sans-serif">{advice}</p>
</noscript>
"""


@dataclass(frozen=True)
class ReportOptions:
    title: str | None = None
    note: str | None = None
    include_inputs: bool = False
    include_raw: bool = False

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            # A string such as "no" must not count as consent to include more.
            kind, advice = (bool, "True or False") if name.startswith("include") else (str | None, "a string")
            if not isinstance(value, kind):
                raise OptionError(f"{name} must be {advice}, not {value!r:.80}.")


def write_report(
    excerpt: Excerpt, state: ViewState, options: ReportOptions, file: BinaryIO, on_share: OnShare
) -> str:
    """Returns the static fallback, which the file shows where scripts do not run."""
    with speaking(state.look.lang):
        start_page(file, state.look.lang, excerpt.title(options.title), "widget.js")
        fallback = write_view(excerpt, state, options, file, on_share)
        advice = say("With JavaScript on, this file shows every record. It uses no network.")
    file.write(_NO_SCRIPT.format(fallback=fallback, advice=advice).encode() + PAGE_END)
    return fallback


def write_view(
    excerpt: Excerpt,
    state: ViewState,
    options: ReportOptions,
    file: IO[bytes],
    on_share: OnShare,
    prefix: str = "",
) -> str:
    """Writes one view's data in elements whose ids start with `prefix`. Returns its static fallback."""
    with speaking(state.look.lang), tempfile.TemporaryFile(prefix="trajledger-") as chunks:
        content = _write_chunks(excerpt, options, Chunks(chunks, excerpt.keys, prefix), on_share)
        about = _about(excerpt, state, options, excerpt.title(options.title))
        # The first rows need the index, so it goes first.
        write_element(file, f"{prefix}index", msgspec.json.encode(content | about))
        chunks.seek(0)
        shutil.copyfileobj(chunks, file)
        return fallback_html(excerpt, options.title, options.note)


def _about(excerpt: Excerpt, state: ViewState, options: ReportOptions, title: str) -> dict[str, Any]:
    """Call it last, since it counts what was masked."""
    note, filters = options.note and excerpt.redactor.text(options.note), excerpt.filters()
    agents, problems = list(excerpt.agents.values()), excerpt.problems()
    findings = [each.row for each in findings_in(excerpt)]
    evaluation = evaluation_of(excerpt.snapshot.main.metadata, excerpt.redactor.value)
    notes = list(notes_in(excerpt))
    about = ReportInfo(
        session=excerpt.session,
        note=note,
        records=excerpt.layout.totals.records,
        of_records=excerpt.snapshot.row_count,
        filters=filters,
        elsewhere=excerpt.layout.elsewhere,
        masked=excerpt.redactor.masked,
        has_inputs=options.include_inputs,
    )
    return {
        "report": about,
        "title": title,
        "look": state.look,
        "selected": state.selected if state.selected in excerpt.keys else None,
        "agent": ALL_AGENTS if len(agents) > 1 else agents[0].id,
        "branch": _first_branch(excerpt, state),
        "show_context": state.show_context,
        "mode": state.mode,
        "agents": agents,
        "problems": problems,
        "findings": findings,
        "evaluation": evaluation,
        "notes": notes,
        "cut_short": excerpt.snapshot.cut_short,
    }


def _first_branch(excerpt: Excerpt, state: ViewState) -> str:
    """A whole session opens on its live branch, and a part of one on all that was chosen."""
    filters = excerpt.layout.filters
    if filters.branch == LIVE_BRANCH or filters.branch in excerpt.keys:
        return filters.branch
    selected = excerpt.snapshot.find(state.selected or "")
    return ALL_BRANCHES if excerpt.is_narrowed or (selected and selected.entity.branch) else LIVE_BRANCH


def _write_chunks(
    excerpt: Excerpt, options: ReportOptions, chunks: Chunks, on_share: OnShare
) -> dict[str, Any]:
    index = ReportIndex(excerpt)
    # Prices all blocks in one go, which is much quicker than each in its turn.
    excerpt.analysis.costs.total(excerpt.layout)
    inputs, image_ids, layout = ReportInputs(excerpt, chunks), [], excerpt.layout
    shows_query = False
    for found in excerpt.entities(on_share):
        item = excerpt.item(found, with_inputs=options.include_inputs, with_raw=options.include_raw)
        entry = {"detail": chunks.packed(item.detail, item.texts)}
        if isinstance(item.entity, Record):
            entry["row"] = _row(excerpt, item, item.entity)
            entry |= {"target": item.entity.target} if item.entity.target else {}
            entry |= said_in(excerpt, item)
            image_ids += [image.id for image in item.detail.images]
            shows_query = shows_query or _shows_query(excerpt, item, item.entity)
        else:
            entry["largest"] = index.largest(found.entity.key)
            if options.include_inputs:
                entry["inputs"] = inputs.of(found)
        index.add(item, chunks.add(found.entity.key, entry))
    chunks.flush()
    images = _write_images(excerpt, [*image_ids, *(image.id for image in inputs.images)], chunks)
    # A link travels without its report, so it quotes a query only if that is in the text after redaction.
    may_quote_query = shows_query and excerpt.filters().query == layout.filters.query
    is_slice = layout.filters.narrows or layout.totals.records < excerpt.snapshot.row_count
    part = slice_index(layout, may_quote_query=may_quote_query) if is_slice else None
    return index.columns() | {"images": images, "shared": chunks.shared, "slice": part}


def _shows_query(excerpt: Excerpt, item: Item, record: Record) -> bool:
    query = excerpt.layout.filters.query.casefold()
    if not query or excerpt.redactor.masked is None:
        return False
    return any(query in text.casefold() for text in (record.name or "", *item.texts.whole.values()))


def _write_images(excerpt: Excerpt, ids: list[str], chunks: Chunks) -> dict[str, int]:
    """Returns the chunk of each that the log has."""
    urls = ((name, data_url(excerpt.snapshot.log.image(name))) for name in dict.fromkeys(ids))
    return {name: chunks.add_alone(url) for name, url in urls if url}


def _row(excerpt: Excerpt, item: Item, record: Record) -> dict[str, Any]:
    request, tree = item.found.block.request_answered_by(record), item.found.agent.tree
    return {
        "preview": record.preview,
        "preview_of": record.preview_of,
        "result": record.result_preview,
        "summary": item.summary,
        "attempts": request.attempts if request else 1,
        "truncated": request is not None and request.hit_token_limit,
        "images": record.images,
        "depth": record.depth,
        "branch": tree.number(record.branch),
        "fork": fork_at(tree, record.key, excerpt.keys),
    }
