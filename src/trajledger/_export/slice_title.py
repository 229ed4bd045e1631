"""A title for a part of a session, from that part alone. Every static summary has one, so it reads little."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from .._analysis.words import counted, say
from .._errors import TrajledgerError
from .._model.block import kind_mask
from .._model.entities import CALL_KINDS, Kind, Record
from .._model.text import one_line
from .._store.snapshot import Located
from .._view.layout import Layout
from .prose import without_markdown
from .redaction import Redactor
from .wording import time_text

_CHARS, _NAME_CHARS = 80, 30
_PROMPTS, _CALLS, _NAMES = 3, 500, 3


def slice_title(layout: Layout, redactor: Redactor, label: str | None) -> str:
    """`label` is that of its only agent, where it may be shown."""
    filters, totals = layout.filters, layout.totals
    if not totals.records:
        return say("No records")
    if filters.failures_only:
        subject = counted(totals.records, "failure") + _tools(layout, redactor.text)
    elif filters.query:
        query = _cut(redactor.query(filters.query, filters.regex), _CHARS)
        subject = say('{} with "{}"', counted(totals.records, "record"), query)
    elif said := label or _prompt(layout, redactor):
        subject = _cut(without_markdown(said), _CHARS)
    elif totals.tool_calls:
        subject = counted(totals.tool_calls, "tool call") + _tools(layout, redactor.text)
    else:
        subject = counted(totals.records, "record")
    return subject + _period(layout)


def _kept(layout: Layout, *kinds: Kind) -> Iterator[tuple[Record, Located]]:
    for agent, number, folding in layout.parts:
        block, kept = folding.kept.block, folding.kept.records
        for at in kept[kind_mask(block.columns.kind[kept], kinds) & ~block.columns.inherited[kept]].tolist():
            yield block.records[at], Located(agent, number, block.records[at])


def _prompt(layout: Layout, redactor: Redactor) -> str | None:
    prompts = [each for each in islice(_kept(layout, "user"), _PROMPTS) if each[0].preview]
    # A command such as /clear says little.
    for record, found in sorted(prompts, key=lambda each: each[0].preview.startswith("/")):
        # Without its payload a preview cannot be redacted.
        with suppress(TrajledgerError):
            return redactor.record(record, found.payload()).preview
    return None


def _tools(layout: Layout, redacted: Callable[[str], str]) -> str:
    uses = Counter(call.name for call, _ in islice(_kept(layout, *CALL_KINDS), _CALLS) if call.name)
    names = [_cut(redacted(name), _NAME_CHARS) for name, _ in uses.most_common(_NAMES)]
    return f": {', '.join(names)}{', …' * (len(uses) > _NAMES)}" if names else ""


def _period(layout: Layout) -> str:
    kept = [part.folding.kept for part in layout.parts]
    starts = np.concatenate([each.block.columns.start[each.records] for each in kept])
    if np.isnan(starts).all():
        return ""
    first, last = (time_text(float(end(starts))).rpartition(":")[0] for end in (np.nanmin, np.nanmax))
    day = first.split()[0]
    return f" · {first}{say(' to {}', last.removeprefix(day).strip()) * (last != first)} UTC"


def _cut(text: str, chars: int) -> str:
    text = one_line(text)
    return text if len(text) <= chars else f"{text[: chars - 1].rstrip()}…"
