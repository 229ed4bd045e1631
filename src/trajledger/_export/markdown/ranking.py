"""Which records to keep first, where there is no room for all. It reads no payload."""

from collections.abc import Container, Iterator, Sequence
from itertools import chain, zip_longest

from ..._model.entities import CALL_KINDS, Record


def by_worth(records: Sequence[Record], evidence: Container[str]) -> Iterator[int]:
    """Places in `records`. Within a class they come from both ends, so the start and the outcome stay."""
    prompts, failures, answers, findings, replies, calls, rest = (list[int]() for _ in range(7))
    # The latest reply of each agent, which is its answer once a prompt or the end follows.
    latest: dict[str, int] = {}
    for at, record in enumerate(records):
        if record.inherited:
            rest.append(at)
        elif record.status == "error":
            failures.append(at)
        elif record.kind in ("user", "input") and record.agent == records[0].agent:
            (prompts if record.kind == "user" else calls).append(at)
            if record.kind == "user" and record.agent in latest:
                answers.append(latest.pop(record.agent))
        elif record.key in evidence or record.status != "ok" or record.kind in ("user", "compaction"):
            findings.append(at)
        elif record.kind == "assistant" and record.preview and not record.preview_of:
            replies.append(at)
            latest[record.agent] = at
        else:
            (calls if record.kind in CALL_KINDS else rest).append(at)
    outcome = [latest[records[0].agent]] if records and records[0].agent in latest else []
    first = zip_longest(_from_both_ends(prompts), _from_both_ends(failures), outcome)
    later = map(_from_both_ends, (answers, findings, replies, calls, rest))
    return iter(dict.fromkeys(at for at in chain(*first, *later) if at is not None))


def _from_both_ends(places: list[int]) -> Iterator[int]:
    return (places[-(i + 1) // 2 if i % 2 else i // 2] for i in range(len(places)))
