"""Case-blind search over the full text of records."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Protocol, runtime_checkable

from .._model.block import Block
from .._model.entities import Record
from .._model.text import one_line, without_escapes
from .._store.snapshot import AgentLog

_BEFORE, _AFTER = 30, 140

# By index in the block: the text around the hit, or "" where the record's row already shows it.
Hits = dict[int, str]


@runtime_checkable
class Sifts(Protocol):
    """A source that can rule records out more quickly than it can give their texts."""

    def may_hold(self, records: Sequence[Record], needle: str) -> Iterable[bool]: ...


class Search:
    """Remembers its hits, so that a block that grew costs only its new and changed records."""

    def __init__(self, query: str) -> None:
        self.query = query
        self._needle = query.casefold()
        self._searched: dict[int, tuple[Block, Hits]] = {}
        # Where most records hold the text, sifting them is wasted.
        self._is_common = False

    def hits(self, agent: AgentLog, block: Block) -> Hits:
        old, old_hits = self._searched.get(block.id, (None, {}))
        if old is block:
            return old_hits
        known = old.records if old else ()
        hits: Hits = {}
        unread: list[int] = []
        for i in block.columns.marks.tolist():
            record = block.records[i]
            if i < len(known) and known[i] is record:
                hits |= {i: old_hits[i]} if i in old_hits else {}
            elif self._row_matches(record):
                hits[i] = ""
            else:
                unread.append(i)
        agent.require_intact()
        if unread and not self._is_common and isinstance(agent.source, Sifts):
            unread = list(
                compress(unread, agent.source.may_hold([block.records[i] for i in unread], self._needle))
            )
        for i, texts in zip(unread, agent.source.texts([block.records[i] for i in unread]), strict=True):
            if (snippet := self._snippet(texts)) is not None:
                hits[i] = snippet
        self._searched[block.id] = block, hits
        self._is_common = 2 * len(hits) > len(block.columns.marks)
        return hits

    def keep_only(self, block_ids: set[int]) -> None:
        self._searched = {name: found for name, found in self._searched.items() if name in block_ids}

    def _row_matches(self, record: Record) -> bool:
        # Only a hit near the start of a preview is sure to be in sight.
        shown = (record.name or "", record.preview[: 2 * _BEFORE], (record.result_preview or "")[:_BEFORE])
        return any(self._needle in text.casefold() for text in shown)

    def _snippet(self, texts: Iterable[str]) -> str | None:
        for text in texts:
            plain = without_escapes(text) if "\x1b" in text else text
            at = plain.casefold().find(self._needle)
            if at >= 0:
                at = _unfolded_index(plain, at)
                start = max(0, at - _BEFORE)
                return "…" * (start > 0) + one_line(plain[start : at + len(self.query) + _AFTER])
        return None


def _unfolded_index(text: str, folded_index: int) -> int:
    """Case folding lengthens some letters, such as ß, which moves all that follows."""
    at = folded_index
    while (excess := len(text[:at].casefold()) - folded_index) > 2:
        at -= excess // 3
    return at
