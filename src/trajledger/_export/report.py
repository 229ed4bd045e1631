"""One HTML file with the widget's code and an excerpt, which needs no network and is allowed none."""

import base64
import hashlib
import shutil
import tempfile
from dataclasses import dataclass
from html import escape
from typing import Any, BinaryIO

import msgspec

from .._analysis.words import say, speaking
from .._errors import OptionError
from .._model.entities import Record
from .._model.text import one_line
from .._static_files import static_text
from .._store.track import OnShare
from .._view.branches import fork_at
from .._view.images import data_url
from .._view.overview_spec import overview_spec
from .._view.protocol import ReportInfo
from .._view.slices import slice_index
from .._view.state import ALL_AGENTS, ALL_BRANCHES, LIVE_BRANCH, ViewState
from .chunks import Chunks, write_element
from .excerpt import Excerpt, Item
from .fallback import fallback_html
from .findings import findings_in
from .report_conversation import said_in
from .report_index import ReportIndex
from .report_inputs import ReportInputs

_POLICY = (
    "default-src 'none'; script-src 'sha256-{digest}' blob:; style-src 'unsafe-inline'; "
    "img-src data: blob:; base-uri 'none'; form-action 'none'"
)
_HEAD = """<!doctype html>
<html lang="{lang}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>{title}</title>
</head>
<body>
<div id="report"></div>
"""
_FOOT = """<noscript>{fallback}
<p style="font:13px sans-serif">{advice}</p>
</noscript>
</body>
</html>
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
        loader, title = static_text("report.js"), excerpt.title(options.title)
    policy = _POLICY.format(digest=base64.b64encode(hashlib.sha256(loader.encode()).digest()).decode())
    file.write(_HEAD.format(lang=state.look.lang, policy=policy, title=escape(one_line(title))).encode())
    write_element(file, "bundle", static_text("widget.js").encode())
    # The chunks go last, so that a browser draws the first rows while it still reads the rest.
    with tempfile.TemporaryFile(prefix="trajledger-") as chunks:
        with speaking(state.look.lang):
            content = _write_chunks(excerpt, options, chunks, on_share)
        write_element(file, "index", msgspec.json.encode(content | _about(excerpt, state, options, title)))
        file.write(f'<script type="module" async>{loader}</script>\n'.encode())
        chunks.seek(0)
        shutil.copyfileobj(chunks, file)
    with speaking(state.look.lang):
        fallback = fallback_html(excerpt, options.title, options.note)
        advice = say("With JavaScript on, this file shows every record. It uses no network.")
    file.write(_FOOT.format(fallback=fallback, advice=advice).encode())
    return fallback


def _about(excerpt: Excerpt, state: ViewState, options: ReportOptions, title: str) -> dict[str, Any]:
    """Call it last, since it counts what was masked."""
    note, filters = options.note and excerpt.redactor.text(options.note), excerpt.filters()
    agents, problems = list(excerpt.agents.values()), excerpt.problems()
    findings = [each.row for each in findings_in(excerpt)]
    about = ReportInfo(
        session=excerpt.session,
        note=note,
        records=excerpt.layout.totals.records,
        of_records=excerpt.session_records,
        filters=filters,
        elsewhere=excerpt.layout.elsewhere,
        masked=excerpt.redactor.masked,
        has_inputs=options.include_inputs,
        has_raw=options.include_raw,
    )
    return {
        "report": about,
        "title": title,
        "look": state.look,
        "spec": overview_spec(),
        "selected": state.selected if state.selected in excerpt.keys else None,
        "agent": ALL_AGENTS if len(agents) > 1 else agents[0].id,
        "branch": _first_branch(excerpt, state),
        "show_context": state.show_context,
        "mode": state.mode,
        "agents": agents,
        "problems": problems,
        "findings": findings,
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
    excerpt: Excerpt, options: ReportOptions, file: BinaryIO, on_share: OnShare
) -> dict[str, Any]:
    chunks, index = Chunks(file, excerpt.keys), ReportIndex(excerpt)
    # Prices all blocks in one go, which is much quicker than each in its turn.
    excerpt.analysis.costs.total(excerpt.layout)
    inputs, image_ids = ReportInputs(excerpt, chunks), []
    layout = excerpt.layout
    # A link travels without its report, so it quotes a query only if that is in the text after redaction.
    needle = "" if excerpt.redactor.masked is None else layout.filters.query.casefold()
    is_public = False
    for found in excerpt.entities(on_share):
        item = excerpt.item(found, with_inputs=options.include_inputs, with_raw=options.include_raw)
        entry = {"detail": chunks.packed(item.detail, item.texts)}
        if isinstance(item.entity, Record):
            entry["row"] = _row(excerpt, item, item.entity)
            entry |= {"target": item.entity.target} if item.entity.target else {}
            entry |= said_in(excerpt, item)
            image_ids += [image.id for image in item.detail.images]
            texts = (item.entity.name or "", *item.texts.whole.values())
            is_public = is_public or (needle != "" and any(needle in text.casefold() for text in texts))
        else:
            entry["largest"] = index.largest(found.entity.key)
            if options.include_inputs:
                entry["inputs"] = inputs.of(found)
        index.add(item, chunks.add(found.entity.key, entry))
    chunks.flush()
    wanted = dict.fromkeys([*image_ids, *(image.id for image in inputs.images)])
    urls = ((name, data_url(excerpt.snapshot.log.image(name))) for name in wanted)
    images = {name: chunks.add_alone(url) for name, url in urls if url}
    is_public = is_public and excerpt.filters().query == layout.filters.query
    is_slice = layout.filters.narrows or layout.totals.records < excerpt.session_records
    part = slice_index(layout, may_quote_query=is_public) if is_slice else None
    return index.columns() | {"images": images, "shared": chunks.shared, "slice": part}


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
