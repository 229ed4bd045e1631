"""How a link names the records that a reader saw in a sliced report. js/src/report/slice.ts writes it.

Filters alone cannot: a query may be a secret, a report searches redacted text, and the log may grow. So the
link has the slice's plain filters, and says which stretches of what they leave were in sight.
"""

import base64
import zlib
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from .._errors import OptionError
from .._store.snapshot import Snapshot
from .layout import Layout
from .protocol.controls import Range
from .saved_state import Slice
from .selection import branch_showing, kept_keys
from .state import ALL_AGENTS, ALL_BRANCHES, Filters, Folds

T = TypeVar("T")

_TAG_CHARS = 8


def slice_index(layout: Layout, may_quote_query: bool) -> dict[str, Any]:
    """What a report needs to write its links: `Slice` in js/src/report/format.ts."""
    filters = layout.filters
    within = Slice(
        agent=filters.agent,
        branch=filters.branch,
        kinds=filters.kinds,
        actions=filters.actions,
        query=filters.query if may_quote_query else "",
        regex=filters.regex and may_quote_query,
        time_range=filters.time_range,
        position_range=filters.position_range,
        failures_only=filters.failures_only,
    )
    kept = set(kept_keys(layout))
    candidates = set(kept_keys(Layout(layout.snapshot, _candidates(within), Folds(), layout)))
    positions: list[int] = []
    gaps: list[int] = []
    records = (
        b.records[i] for a in layout.snapshot.agents for b in a.blocks for i in b.columns.marks.tolist()
    )
    for position, record in enumerate(records):
        if record.key in kept:
            positions.append(position)
        # Unfinished work may yet come to match the filters.
        elif (record.key in candidates or record.status == "unfinished") and gaps[-1:] != [len(positions)]:
            gaps.append(len(positions))
    return {"filters": within, "gaps": gaps, "positions": positions}


def inside(within: Slice, reader: Filters, snapshot: Snapshot) -> tuple[Filters, frozenset[str]]:
    """The records that the reader saw, and filters that leave them: `shown` only if no others do."""
    stretches = _in_stretches(within.records, snapshot)
    plain = replace(
        reader, agent=within.agent, branch=ALL_BRANCHES, query="", position_range=None, shown=None
    )
    layout = Layout(snapshot, _candidates(within), Folds())
    seen = stretches & _records(layout) & _records(Layout(snapshot, plain, Folds()))
    filters = _combined(within, reader)
    filters = replace(filters, branch=branch_showing(snapshot, seen, filters.branch))
    left = _records(Layout(snapshot, filters, Folds(), layout))
    if not seen <= left:
        # The reader searched for a mask, or the log grew and moved the positions.
        filters = replace(filters, query=within.query, regex=within.regex, position_range=None)
        left = _records(Layout(snapshot, filters, Folds(), layout))
    return filters if left == seen else replace(filters, shown=seen), seen


def _candidates(within: Slice) -> Filters:
    """Without the branch and the positions, whose meaning changes as a log grows."""
    return Filters(
        agent=within.agent,
        branch=ALL_BRANCHES,
        kinds=within.kinds,
        actions=within.actions,
        query=within.query,
        regex=within.regex,
        time_range=within.time_range,
        failures_only=within.failures_only,
    )


def _combined(within: Slice, reader: Filters) -> Filters:
    return Filters(
        agent=within.agent if reader.agent == ALL_AGENTS else reader.agent,
        branch=within.branch if reader.branch == ALL_BRANCHES else reader.branch,
        kinds=_common(within.kinds, reader.kinds),
        actions=_common(within.actions, reader.actions),
        query=reader.query or within.query,
        regex=reader.regex if reader.query else within.regex,
        time_range=_overlap(within.time_range, reader.time_range),
        position_range=_overlap(within.position_range, reader.position_range),
        failures_only=within.failures_only or reader.failures_only,
    )


def _common(outer: tuple[T, ...] | None, inner: tuple[T, ...] | None) -> tuple[T, ...] | None:
    return outer if inner is None else tuple(each for each in inner if outer is None or each in outer)


def _overlap(outer: Range | None, inner: Range | None) -> Range | None:
    """A long record can touch two ranges that do not meet, and then the reader's stands."""
    if not outer or not inner:
        return outer or inner
    start, end = max(outer[0], inner[0]), min(outer[1], inner[1])
    return (start, end) if start <= end else inner


def _records(layout: Layout) -> frozenset[str]:
    kept = (part.folding.kept for part in layout.parts)
    return frozenset(each.block.records[i].key for each in kept for i in each.records.tolist())


def _in_stretches(stretches: str, snapshot: Snapshot) -> frozenset[str]:
    keys = [record.key for agent in snapshot.agents for record in agent.records()]
    places = {_tag(key): place for place, key in enumerate(keys)}
    mask = np.zeros(len(keys), dtype=np.bool_)
    for stretch in filter(None, stretches.split(".")):
        first, last = places.get(stretch[:_TAG_CHARS]), places.get(stretch[-_TAG_CHARS:])
        if first is None or last is None:
            raise OptionError(
                "state names records that this session does not have. "
                "Pass the whole link, to the session that its report was made from."
            )
        mask[first : last + 1] = True
    return frozenset(keys[i] for i in mask.nonzero()[0].tolist())


def _tag(key: str) -> str:
    """48 bits that stand for a key, which may be six times as long."""
    data = key.encode()
    return base64.urlsafe_b64encode(
        zlib.crc32(data).to_bytes(4) + zlib.crc32(data[::-1]).to_bytes(4)[2:]
    ).decode()
