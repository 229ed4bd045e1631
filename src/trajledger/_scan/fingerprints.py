"""Fingerprints by which a request or a call is known again in another log.

A row has three. Rows that share the first or the second are copies. The third is looser, and serves only a
row that was copied before it was finished.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import zip_longest
from operator import attrgetter

import msgspec

from .._model.entities import Record, Request
from .._model.ids import is_random
from .._store.tables import Tables

_ROW = re.compile(r"#\d+$")
_ENCODE = msgspec.msgpack.Encoder().encode

_Facts = tuple[object, ...]


class Fingerprints:
    def __init__(self, tables: Tables, session: str) -> None:
        self._tables, self._session = tables, session
        # Samples of an evaluation and rows of a file can be alike in all else. Only the same one is a copy.
        task, row = tables.snapshot.main.metadata.task, _ROW.search(session)
        self._sample = _ENCODE(row[0] if row else task and (task, None if is_file_name(session) else session))

    def of_requests(self) -> bytes:
        uses = Counter(map(attrgetter("response_id"), self._tables.request_rows))
        facts, is_doubled = list[_Facts](), list[bool]()
        for request in self._tables.request_rows:
            response = request.response_id if uses[request.response_id] == 1 else None
            if is_random(response):
                facts += ("response", response, request.usage.input_tokens), ("begun response", response)
                is_doubled += True, False
                continue
            start, end = _whole(request.start), _whole(request.end)
            # An export may have masked the text, and may keep only one time.
            figures = "figures", response, self._place(end or start), request.usage
            # With no time, only a key that holds a random id is the same in a fuller copy.
            is_keyed = not (start or end) and is_random(request.key)
            loose = "begun", response, request.key if is_keyed else self._place(start or end)
            facts += ("content", response, *self._content(request, response)), figures, loose
            is_doubled += False, False, False
        return _joined(self._marks(facts), is_doubled)

    def of_calls(self) -> bytes:
        """The first two of a call with a request tell it only from the other calls of that request."""
        requests = set(map(attrgetter("key"), self._tables.request_rows))
        facts, among = list[_Facts](), list[str | None]()
        for call in self._tables.call_rows:
            name, place = call.call_id or call.name, self._place(start := _whole(call.start))
            if call.request in requests:
                facts += ("of request", name), ("begun call", call.name, place)
                among += call.request, None
            else:
                moment = start if _is_precise(start) or is_random(call.call_id) else place
                facts += ("call", name, moment, call.preview), ("result", name, place, call.result_chars)
                facts.append(("begun call", call.name, place))
                among += None, None, None
        return _joined(self._marks(facts, among), among)

    def _content(self, request: Request, response: str | None) -> _Facts:
        """Trials of one task can begin with the same words, and in the same millisecond."""
        start = _whole(request.start or request.end)
        prompt, reply = self._prompts.get(request.key), self._replies.get(request.result)
        if start is None:
            return self._outline, self._words, self._session if self._is_named else None
        if response:
            return start, request.usage.input_tokens, prompt, None if _is_precise(start) else reply
        scope = self._session if self._is_named and not _is_precise(start) else None
        scope_or_words = scope or (None if _is_precise(start) else self._words)
        outcome = _whole(request.end), reply, self._first_calls.get(request.key)
        return scope_or_words, start, request.usage, prompt, outcome

    def _place(self, time: int | None) -> _Facts:
        """A time to the second says little where the session's id is only the name of its file."""
        is_telling = time is not None and (time % 1000 or self._is_named)
        return self._session, time, None if is_telling else self._outline

    def _marks(self, facts: list[_Facts], among: Sequence[str | None] = ()) -> list[bytes]:
        """Rows of one session are never copies of each other, so equal ones are numbered."""
        texts, seen = list(map(_ENCODE, facts)), dict[object, int]()
        if len(set(texts)) < len(texts):
            for at, scoped in enumerate(list(zip_longest(texts, among))):
                if count := seen.get(scoped, 0):
                    texts[at] += b"%d" % count
                seen[scoped] = count + 1
        return [blake2b(self._sample + text, digest_size=8).digest() for text in texts]

    @cached_property
    def _is_named(self) -> bool:
        return not is_file_name(self._session)

    @cached_property
    def _visible(self) -> list[Record]:
        return [record for record in self._tables.record_rows if record.kind != "event"]

    @cached_property
    def _prompts(self) -> dict[str | None, str | None]:
        """What each request's agent was last asked."""
        latest, prompts = dict[str, str](), dict[str | None, str | None]()
        for record in self._visible:
            if record.kind == "user":
                latest[record.agent] = record.preview
            prompts[record.request] = latest.get(record.agent)
        return prompts

    @cached_property
    def _replies(self) -> dict[str | None, str]:
        return {record.key: record.preview for record in self._visible if record.kind == "assistant"}

    @cached_property
    def _first_calls(self) -> dict[str | None, str | None]:
        return {call.request: call.call_id for call in reversed(self._tables.call_rows)}

    @cached_property
    def _words(self) -> bytes:
        return blake2b(
            _ENCODE([(record.preview, record.result_preview) for record in self._visible])
        ).digest()

    @cached_property
    def _outline(self) -> bytes:
        """The whole session's figures, or its words where it has none."""
        usages = [request.usage for request in self._tables.request_rows]
        calls = [(call.name, call.result_chars) for call in self._tables.call_rows]
        words = None if any(usage.input_tokens for usage in usages) else self._words
        return blake2b(_ENCODE((usages, calls, words))).digest()


def is_row(session: str) -> bool:
    return _ROW.search(session) is not None


def is_file_name(session: str) -> bool:
    """A log that names no session is called after its file."""
    return ".json" in session or ".parquet" in session


def _joined(marks: list[bytes], is_doubled: Sequence[object]) -> bytes:
    """A mark that settles the matter stands for both of the first two."""
    return b"".join([mark + mark if twice else mark for mark, twice in zip(marks, is_doubled, strict=True)])


def _whole(time: float | None) -> int | None:
    return None if time is None else round(time)


def _is_precise(time: int | None) -> bool:
    return time is not None and time % 1000 != 0
