"""The records that an annotation is about."""

from ..._errors import OptionError
from ..._model.annotations import Target
from ..._model.entities import Record
from ..snapshot import Located, Snapshot


def covered(snapshot: Snapshot, target: Target) -> list[str]:
    """A range that has lost an end keeps the other."""
    keys, until = target
    found = list(filter(None, map(snapshot.find, (*keys, until) if until else keys)))
    if until and len(found) == 2 and _can_span(*found):
        return _between(*found)
    return [each.entity.key for each in found]


def canonical(snapshot: Snapshot, target: Target) -> Target:
    """The one way to name these records. It raises for a key that the session lacks."""
    keys, until = target
    found = list(map(snapshot.locate, (*keys, until) if until else keys))
    if len({each.entity.key for each in found}) < 2:
        return keys[:1], None
    if until:
        if len(found) != 2 or not _can_span(*found):
            raise OptionError("A range runs from one record to another of the same agent.")
        first, last = sorted(found, key=_place)
        return (first.entity.key,), last.entity.key
    is_range = _can_span(found[0], found[-1]) and _between(found[0], found[-1]) == list(keys)
    return (keys[:1], keys[-1]) if is_range else (keys, None)


def _can_span(first: Located, last: Located) -> bool:
    return first.agent is last.agent and isinstance(first.entity, Record) and isinstance(last.entity, Record)


def _place(found: Located) -> tuple[int, int]:
    return found.block_number, found.block.index[found.entity.key]


def _between(one: Located, other: Located) -> list[str]:
    """Without hidden events, and work on other branches."""
    (low, start), (high, stop) = sorted(map(_place, (one, other)))
    blocks, branches = one.agent.blocks, (one.entity.branch, other.entity.branch)
    records = [each for block in blocks[low : high + 1] for each in block.records]
    inside = records[start : len(records) - len(blocks[high].records) + stop + 1]
    ends = one.entity, other.entity
    return [each.key for each in inside if (each.kind != "event" and each.branch in branches) or each in ends]
