"""Search over the full text of a view's records."""

from collections.abc import Iterator

from .._model.block import Block
from .._model.entities import Record
from .._store.full_text import BEFORE_HIT, Query
from .._store.snapshot import AgentLog, Snapshot
from .state import Filters

# By index in the block: the text around the hit, or "" where the record's row already shows it.
Hits = dict[int, str]


class Search:
    """Remembers its hits, so that a block that grew costs only its new and changed records."""

    def __init__(self, query: str, regex: bool = False) -> None:
        self.query, self._regex = query, regex
        self._matcher = Query(query, regex) if query else None
        self._searched: dict[int, tuple[Block, Hits]] = {}
        # Where most records hold the text, ruling them out first is wasted.
        self._is_common = False

    def hits(self, agent: AgentLog, block: Block) -> Hits:
        old, old_hits = self._searched.get(block.id, (None, {}))
        if old is block or (query := self._matcher) is None:
            return old_hits
        known = old.records if old else ()
        hits: Hits = {}
        unread: list[Record] = []
        for i in block.columns.marks.tolist():
            record = block.records[i]
            if i < len(known) and known[i] is record:
                hits |= {i: old_hits[i]} if i in old_hits else {}
            # A preview is cut and on one line, so a pattern may match it and not the text.
            elif not self._regex and _row_matches(record, query):
                hits[i] = ""
            else:
                unread.append(record)
        found = query.snippets(agent, unread, prefilter=not self._is_common)
        for record in unread:
            snippet = found.get(record.key)
            if snippet is None and (record.name or record.target):
                # A row shows both. A target may be put together from several arguments.
                snippet = query.snippet((record.name or "", record.target or ""))
            if snippet is not None:
                hits[block.index[record.key]] = "" if self._regex and _row_matches(record, query) else snippet
        self._searched[block.id] = block, hits
        self._is_common = 2 * len(hits) > len(block.columns.marks)
        return hits

    def cover(self, snapshot: Snapshot) -> Iterator[float]:
        """Searches all agents. Gives the share that is done after each block that was new to it."""
        blocks = [(agent, block) for agent in snapshot.agents if self._matcher for block in agent.blocks]
        for done, (agent, block) in enumerate(blocks, 1):
            if self._searched.get(block.id, (None,))[0] is not block:
                self.hits(agent, block)
                yield done / len(blocks)

    def count(self, agent: AgentLog) -> int:
        return sum(len(self.hits(agent, block)) for block in agent.blocks) if self._matcher else 0

    def keep_only(self, snapshot: Snapshot) -> None:
        for name in set(self._searched) - {block.id for agent in snapshot.agents for block in agent.blocks}:
            self._searched.pop(name, None)

    def serves(self, filters: Filters) -> bool:
        return (self.query, self._regex) == (filters.query, filters.regex)


def search_for(filters: Filters, *begun: Search | None) -> Search:
    """Raises OptionError for a bad pattern."""
    fitting = (search for search in begun if search and search.serves(filters))
    return next(fitting, None) or Search(filters.query, filters.regex)


def _row_matches(record: Record, query: Query) -> bool:
    # Only a hit near the start of a preview is sure to be in sight.
    shown = (record.name or "", record.preview[: 2 * BEFORE_HIT], (record.result_preview or "")[:BEFORE_HIT])
    return any(map(query.span_in, shown))
