"""Search over the full text of a view's records."""

from .._model.block import Block
from .._model.entities import Record
from .._store.full_text import BEFORE_HIT, Query
from .._store.snapshot import AgentLog

# By index in the block: the text around the hit, or "" where the record's row already shows it.
Hits = dict[int, str]


class Search:
    """Remembers its hits, so that a block that grew costs only its new and changed records."""

    def __init__(self, query: str) -> None:
        self.query = query
        self._searched: dict[int, tuple[Block, Hits]] = {}
        # Where most records hold the text, ruling them out first is wasted.
        self._is_common = False

    def hits(self, agent: AgentLog, block: Block) -> Hits:
        old, old_hits = self._searched.get(block.id, (None, {}))
        if old is block:
            return old_hits
        known, query = old.records if old else (), Query(self.query)
        hits: Hits = {}
        unread: list[Record] = []
        for i in block.columns.marks.tolist():
            record = block.records[i]
            if i < len(known) and known[i] is record:
                hits |= {i: old_hits[i]} if i in old_hits else {}
            elif _row_matches(record, query):
                hits[i] = ""
            else:
                unread.append(record)
        found = query.snippets(agent, unread, prefilter=not self._is_common)
        hits |= {block.index[key]: snippet for key, snippet in found.items()}
        self._searched[block.id] = block, hits
        self._is_common = 2 * len(hits) > len(block.columns.marks)
        return hits

    def keep_only(self, block_ids: set[int]) -> None:
        self._searched = {name: found for name, found in self._searched.items() if name in block_ids}


def _row_matches(record: Record, query: Query) -> bool:
    # Only a hit near the start of a preview is sure to be in sight.
    shown = (record.name or "", record.preview[: 2 * BEFORE_HIT], (record.result_preview or "")[:BEFORE_HIT])
    return any(map(query.span_in, shown))
