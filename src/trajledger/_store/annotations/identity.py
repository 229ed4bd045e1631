"""Knows a session again after its log has grown, moved or been renamed.

An id is not enough: trials of one task share one, and some logs have only their file's name. So a line also
keeps a few records, and belongs to a session that has those very records. A record is known by its key where
that is random, or else by the log's own JSON, or else by its text.
"""

import re
import weakref
from collections.abc import Iterator
from functools import cached_property
from hashlib import blake2b
from itertools import dropwhile, islice, takewhile
from pathlib import PurePath
from typing import Literal

from ..._model.entities import CALL_KINDS, Record
from ..._model.ids import is_random
from ..._readers.base import is_one_page
from ..._readers.origins import origin_of
from ..snapshot import AgentLog, Located, Snapshot
from .wire import Identity, Line, Sample

# "rewritten": the file that the line was written for, which has since lost or changed some of the records.
Match = Literal["same", "rewritten"] | None

_SAMPLED_KINDS = frozenset(("system", "user", "assistant", "tool", "mcp"))
_TRAIL_RECORDS, _TEXTS_KEPT = 100, 16
_FILE_NAME = re.compile(r"\.(?:json|ndjson|parquet|traj)")


def is_nameless(session: str, file: str) -> bool:
    is_its_name = session.partition("#")[0] == PurePath(file).name and not is_random(session)
    return is_its_name or bool(_FILE_NAME.search(session))


def early_name(file: str) -> str:
    """Of lines that were written before the file had named its session."""
    return f"{_digest(file)} {PurePath(file).name}"


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def _is_keyed(key: str) -> bool:
    """Whether no record of another run has this key. An agent's name may be a long word."""
    return is_random(key.partition("/")[2])


def _is_dated(record: Record) -> bool:
    return record.kind == "user" and record.timing == "recorded"


class Digests:
    """Reads each record once for as long as it stays as it is, so that following a log reads nothing."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int | None], tuple[Record, Sample]] = {}
        self._texts: dict[str, tuple[Record, str, str]] = {}

    def of(self, found: Located, length: int | None = None) -> Sample:
        record = found.entity
        assert isinstance(record, Record)
        known = self._known.get((record.key, length))
        if known is None or known[0] != record:
            text, raw = self._read(found.agent, record)
            text = text[:length]
            time = round(record.start or 0) if _is_dated(record) else ""
            # A recorded time may stand outside the record's own JSON.
            digest, raw = _digest(f"{time}\n{text}"), raw and _digest(f"{time}\n{raw}")
            known = record, Sample(record.key, len(text), digest, raw)
            self._known[record.key, length] = self._known[record.key, len(text)] = known
        return known[1]

    def _read(self, agent: AgentLog, record: Record) -> tuple[str, str]:
        if record.key not in self._texts or self._texts[record.key][0] != record:
            if len(self._texts) > _TEXTS_KEPT:
                self._texts.clear()
            agent.require_intact()
            payload = agent.source.payload(record)
            words = payload.setup.system if record.kind == "system" else payload.text
            text = "".join(filter(None, (words, payload.arguments, payload.result)))
            raw = "".join(payload.raw)
            self._texts[record.key] = record, text, raw and _digest(raw)
        return self._texts[record.key][1:]


class Recogniser:
    def __init__(self, snapshot: Snapshot, digests: Digests) -> None:
        # The snapshot holds this, and a cycle would keep whole sessions in memory.
        self.held, self._digests, self.log = weakref.ref(snapshot), digests, snapshot.log
        self.id = snapshot.log.id.encode(errors="backslashreplace").decode()
        self.nameless = is_nameless(snapshot.log.id, snapshot.log.name)
        # An agent makes up an id for each log that it appends to. An evaluation's may be that of its task.
        self._has_own_id = not self.nameless and is_random(self.id) and not is_one_page(self.log)
        self._aliases = origin_of(snapshot.log).aliases
        self._ids = {self.id, *self._aliases}
        self._matches: dict[Identity, Match] = {}

    @property
    def snapshot(self) -> Snapshot:
        snapshot = self.held()
        assert snapshot, "whoever asks has it"
        return snapshot

    @cached_property
    def names(self) -> set[str]:
        """Those that its lines may be under."""
        names = {f"{self._place} {self.id}", early_name(self.log.name)}
        if not self.nameless:
            return names | self._ids
        first = self._opening and self._digests.of(self._opening)
        return names | ({first.digest, first.raw} if first else set())

    @cached_property
    def identity(self) -> Identity:
        """Of a whole snapshot."""
        records = list(self._sampled())
        replies = [each for each in records if _record(each).kind == "assistant"]
        picked = [*filter(None, [self._opening]), *replies[:1], *replies[-1:], *records[-1:]]
        # From the last reply on, a record may still change.
        settled = takewhile(lambda each: each not in replies[-1:] and _is_over(each), records[:-1])
        # A random key tells as much as its text.
        is_keyed = any(_is_keyed(each.entity.key) for each in picked[:1])
        samples = tuple(dict.fromkeys(map(self._digests.of, picked)))
        # Even a random id may be lost with the file's name.
        is_stem = self.id == PurePath(self.log.name).name.partition(".")[0] and is_random(self.id)
        may_lose_id = self.nameless or (is_stem and not is_keyed)
        return Identity(
            self.id,
            next(iter(self._aliases), None),
            next((each.digest for each in samples), "") if may_lose_id else None,
            self._place,
            samples,
            None if is_keyed else self._trail(records[: len(list(islice(settled, _TRAIL_RECORDS))) + 1]),
        )

    @property
    def tag(self) -> str:
        """The same in every kernel, whatever is loaded. Content that was handed over has no lasting place."""
        is_given = self.snapshot.whole and origin_of(self.snapshot.log).scratch
        return _digest(
            f"{next(iter(self._aliases), self.id)} {self.identity.samples if is_given else self._place}"
        )

    def sample(self, key: str) -> Sample | None:
        found = self.snapshot.find(key)
        return self._digests.of(found) if found and _is_sampled(found) else None

    def has(self, sample: Sample) -> bool | None:
        """None where no record has its key."""
        found = self.snapshot.find(sample.key)
        if found is None or _is_keyed(sample.key):
            return found and True
        return isinstance(found.entity, Record) and _agree(self._digests.of(found, sample.length), sample)

    def owns(self, line: Line) -> bool:
        """A slice of a log may have a line's own record, and none of its samples."""
        is_keyed = line.session.id == self.id and self._has_own_id and any(map(_is_keyed, line.keys[:1]))
        return bool(self.match(line.session) or (is_keyed and self.snapshot.find(line.keys[0])))

    def match(self, other: Identity) -> Match:
        if other not in self._matches:
            self._matches[other] = self._match(other)
        return self._matches[other]

    def is_same_run(self, other: Identity) -> bool:
        """Whether the first prompt is the same by its time or its id, and not only by its words."""
        found = self.snapshot.find(other.samples[0].key) if other.samples else None
        if found is None or not self.has(other.samples[0]):
            return False
        return _is_dated(_record(found)) or _is_keyed(found.entity.key)

    def _match(self, other: Identity) -> Match:
        is_here = other.place == self._place and not self._ids.isdisjoint((other.id, other.alias))
        if not other.samples:
            is_early = early_name(self.log.name) in other.names
            return "same" if is_here or is_early or (other.id == self.id and is_random(self.id)) else None
        if self._is_proved(other):
            return "same"
        may_grow = self.is_same_run(other) or (is_here and not is_one_page(self.snapshot.log))
        held = [self.has(each) and (may_grow or not self._says_more(each)) for each in other.samples]
        if False not in held and self._has_trail(other.trail, is_part=not all(held)):
            if all(held):
                return "same" if is_here or self._continues(other) else None
            # A part of it, such as an earlier copy or the loaded pages.
            is_page = is_here and any(held) and not self.snapshot.whole
            if is_page or self.is_same_run(other) or (self._has_own_id and (is_here or any(held))):
                return "same"
        return "rewritten" if is_here and (held[0] or is_random(self.id)) else None

    def _is_proved(self, other: Identity) -> bool:
        """By what no other run has, whatever became of the other records."""
        if other.alias in self._ids and is_random(other.alias):
            return True
        samples = () if self.nameless else other.samples if self._has_own_id else other.samples[:1]
        return any(_is_keyed(each.key) and self.has(each) for each in samples)

    def _says_more(self, sample: Sample) -> bool:
        """One trial answers "4" and another "42"."""
        found = self.snapshot.locate(sample.key)
        if _is_keyed(sample.key) or _record(found).kind in CALL_KINDS:
            return False
        return not _agree(self._digests.of(found), sample)

    def _continues(self, other: Identity) -> bool:
        """Whether a session that starts with all the sampled records is that session, or a longer one."""
        keys = {each.key for each in other.samples}
        if self._last in keys or self.is_same_run(other):
            return True
        # Every trial of a task starts with its prompt, and a data set's rows may be each other's beginnings.
        has_reply = any(_record(self.snapshot.locate(key)).kind == "assistant" for key in keys)
        is_same_row = not self.nameless or other.id.partition("#")[2] == self.id.partition("#")[2]
        return is_same_row and has_reply

    def _has_trail(self, trail: Sample | None, is_part: bool) -> bool:
        if trail is None or not self.snapshot.whole:
            return True
        since = dropwhile(lambda each: each.entity.key != trail.key, self._sampled())
        records = list(islice(since, trail.length + 1))
        return (is_part and len(records) <= trail.length) or _agree(self._trail(records), trail)

    def _trail(self, records: list[Located]) -> Sample | None:
        """Of the last, which may still change, it takes only the key."""
        if len(records) < 2:
            return None
        samples, last = [self._digests.of(each) for each in records[:-1]], records[-1].entity.key
        digests, raws = "".join(each.digest for each in samples), [each.raw for each in samples]
        if not any(_is_dated(_record(each)) for each in records):
            # Trials may agree in every word, and have times only for their replies.
            ends = (each.entity.end for each in records[:-1] if _record(each).kind == "assistant")
            digests += "".join(str(round(end)) for end in ends if end)
        raw = _digest("".join(raws) + last) if all(raws) else ""
        return Sample(samples[0].key, len(samples), _digest(digests + last), raw)

    def _sampled(self) -> Iterator[Located]:
        main = self.snapshot.main
        for number, block in enumerate(main.blocks):
            yield from (Located(main, number, each) for each in block.records if each.kind in _SAMPLED_KINDS)

    @cached_property
    def _opening(self) -> Located | None:
        prompts = (each for each in self._sampled() if _record(each).kind == "user")
        return next(prompts, None) or next(self._sampled(), None)

    @cached_property
    def _last(self) -> str | None:
        records = (each for block in reversed(self.snapshot.main.blocks) for each in reversed(block.records))
        return next((each.key for each in records if each.kind in _SAMPLED_KINDS), None)

    @cached_property
    def _place(self) -> str:
        # In a folder of its own, a session may move to a file of a later version.
        folder = PurePath(self.log.name).parent
        return _digest(str(folder) if self._has_own_id and folder.name == self.id else self.log.name)


def _agree(own: Sample | None, other: Sample) -> bool:
    return own is not None and (own.digest == other.digest or own.raw == other.raw != "")


def _record(found: Located) -> Record:
    assert isinstance(found.entity, Record)
    return found.entity


def _is_sampled(found: Located) -> bool:
    return isinstance(found.entity, Record) and found.entity.kind in _SAMPLED_KINDS


def _is_over(found: Located) -> bool:
    return found.entity.status != "unfinished"
