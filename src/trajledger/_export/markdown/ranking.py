"""Which records to keep first, where there is no room for all. It reads no payload."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from itertools import chain, zip_longest
from typing import Literal

from ..._model.entities import CALL_KINDS, Record

# Of a record: how much it tells of the run.
_Class = Literal["prompt", "failure", "answer", "finding", "reply", "call", "other"]
_LATER: tuple[_Class, ...] = ("answer", "finding", "reply", "call", "other")


def by_worth(records: Sequence[Record], evidence: Container[str]) -> Iterator[int]:
    """Places in `records`. Within a class they come from both ends, so the start and the outcome stay."""
    places = defaultdict[_Class, list[int]](list)
    # The first agent's latest reply, which is its answer once a prompt or the end follows.
    latest: list[int] = []
    for at, record in enumerate(records):
        is_main = record.agent == records[0].agent
        name = _class_of(record, is_main, record.key in evidence)
        places[name].append(at)
        if name == "prompt":
            places["answer"] += latest
            latest = []
        elif name == "reply" and is_main:
            latest = [at]
    first = zip_longest(_from_both_ends(places["prompt"]), _from_both_ends(places["failure"]), latest)
    later = (_from_both_ends(places[name]) for name in _LATER)
    return iter(dict.fromkeys(at for at in chain(*first, *later) if at is not None))


def _class_of(record: Record, is_main: bool, is_evidence: bool) -> _Class:
    if record.inherited:
        return "other"
    if record.status == "error":
        return "failure"
    if is_main and record.kind in ("user", "input"):
        return "prompt" if record.kind == "user" else "call"
    if is_evidence or record.status != "ok" or record.kind in ("user", "compaction"):
        return "finding"
    if record.kind == "assistant" and record.preview and not record.preview_of:
        return "reply"
    return "call" if record.kind in CALL_KINDS else "other"


def _from_both_ends(places: list[int]) -> Iterator[int]:
    return (places[-(i + 1) // 2 if i % 2 else i // 2] for i in range(len(places)))
