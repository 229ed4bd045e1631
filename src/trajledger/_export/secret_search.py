"""Searches a whole session for secrets, so that a value is masked also where nothing gives it away."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol, runtime_checkable
from weakref import WeakKeyDictionary

from .._model.entities import CALL_KINDS, Record, Request
from .._model.json_text import json_text
from .._model.masks import SecretKind
from .._model.payload import Payload
from .._storage.lines import Lines
from .._store.snapshot import AgentLog, Snapshot
from .._store.track import OnShare, no_progress
from .redaction import Redact, Redactor, Secrets
from .redaction.answers import asks_for_secret, secret_in_answer
from .redaction.patterns import Extras, extras_of
from .redaction.previews import texts_of
from .redaction.scanner import Scanner
from .redaction.spans import Span

_FOUND: WeakKeyDictionary[AgentLog, dict[Extras, Secrets]] = WeakKeyDictionary()
_LINES_A_REPORT = 2000
_QUICK_BYTES, _RECORD_BYTES, _PATTERNS_SLOWER = 16 * 2**20, 2000, 4


@runtime_checkable
class _InLines(Protocol):
    lines: Lines


@runtime_checkable
class _SavesOutput(Protocol):
    def has_saved_output(self, record: Record) -> bool: ...


class Searched(NamedTuple):
    """What the search of a session tells about its tables. Plain values, so that a worker can send them."""

    secrets: Secrets
    # The previews that change, each with the secrets that it held.
    previews: Mapping[str, tuple[str, Secrets]]


def secrets_of(snapshots: Sequence[Snapshot], redact: Redact, on_share: OnShare = no_progress) -> Secrets:
    """What is personal is known wherever it stands, so it needs no search."""
    return everything_in(snapshots, Extras(extras_of(redact).patterns), on_share)


def everything_in(snapshots: Sequence[Snapshot], extras: Extras, on_share: OnShare) -> Secrets:
    sizes = {agent: _size(agent) for each in snapshots for agent in each.agents}
    secrets: dict[str, SecretKind] = {}
    done, total, scanner = 0, max(1, sum(sizes.values())), Scanner(extras)
    for agent, size in sizes.items():
        found = _FOUND.setdefault(agent, {})
        if extras not in found:
            own: dict[str, SecretKind] = {}
            for share, spans in _search(agent, scanner):
                on_share((done + share * size) / total)
                own |= {span.secret: span.kind for span in spans if span.secret not in own}
            found[extras] = own
        secrets.update(found[extras])
        done += size
    notes = (placed.annotation for each in snapshots for placed in each.annotations.placed(each))
    texts = (text for each in notes for text in (each.label, each.note) if text)
    return {span.secret: span.kind for text in texts for span in scanner.spans(text)} | secrets


def is_quick_to_search(snapshot: Snapshot, redact: Redact) -> bool:
    """Whether `secrets_of` has less than about a second's work left."""
    extras = Extras(extras_of(redact).patterns)
    left = (agent for agent in snapshot.agents if extras not in _FOUND.get(agent, ()))
    return sum(map(_size, left)) * (_PATTERNS_SLOWER if extras.patterns else 1) <= _QUICK_BYTES


def searched(snapshot: Snapshot, redact: Redact) -> Searched:
    secrets, previews = secrets_of([snapshot], redact), {}
    redactor = Redactor(redact, secrets)
    for agent in snapshot.agents if secrets else ():
        entities = (each for block in agent.blocks for each in block.entities())
        for entity in filter(_previews, entities):
            payload = agent.source.payload(entity)
            for shown in _previews(entity):
                redactor.found.clear()
                if (safe := redactor.preview(shown, payload)) != shown:
                    previews[shown] = safe, dict(redactor.found)
            redactor.found.clear()
            if isinstance(entity, Record) and (own := redactor.target(entity, payload)) != entity.target:
                previews[entity.target or ""] = own or "", dict(redactor.found)
    return Searched(secrets, previews)


def _previews(entity: Record | Request) -> list[str]:
    texts = (entity.preview, entity.result_preview) if isinstance(entity, Record) else (entity.error,)
    return [text for text in texts if text]


def _size(agent: AgentLog) -> int:
    """About its bytes, unpacked."""
    by_records = _RECORD_BYTES * agent.record_count
    return max(by_records, agent.source.lines.stamp().size if isinstance(agent.source, _InLines) else 0)


def _search(agent: AgentLog, scanner: Scanner) -> Iterator[tuple[float, Iterable[Span]]]:
    """What it finds, with the share of the work that is done."""
    agent.require_intact()
    source, share = agent.source, 0.0
    if isinstance(source, _InLines) and agent.is_intact:
        for number, (position, line) in enumerate(() if source.lines.is_subset else source.lines.read()):
            if not number % _LINES_A_REPORT:
                yield (share := source.lines.share_before(position)), ()
            if scanner.may_find_in(line):
                yield share, scanner.spans(line.decode(errors="replace"))
        yield from ((1, _in_payload(source.payload(record), scanner)) for record in _beyond_lines(agent))
    else:
        for number, block in enumerate(agent.blocks):
            for entity in block.entities():
                yield number / len(agent.blocks), _in_payload(source.payload(entity), scanner)
    yield 1, _answers(agent)


def _beyond_lines(agent: AgentLog) -> Iterator[Record]:
    """Those with text that no line holds whole: the pieces of a reply that broke off, or another file's."""
    source = agent.source
    for block in agent.blocks:
        retried = {request.result for request in block.requests if request.attempts > 1}
        for record in block.records:
            if record.kind == "assistant" and (record.status != "ok" or record.key in retried):
                yield record
        if isinstance(source, _SavesOutput):
            yield from filter(source.has_saved_output, block.records)


def _in_payload(payload: Payload, scanner: Scanner) -> Iterator[Span]:
    values = (payload.meta, payload.state, payload.other, payload.setup.options, payload.failure)
    texts = (*texts_of(payload), payload.setup.system, *payload.raw, *(json_text([v]) for v in values if v))
    return (span for text in texts if text for span in scanner.spans(text))


def _answers(agent: AgentLog) -> Iterator[Span]:
    """A secret can be all that a command prints, or all that a person replies."""
    payload = agent.source.payload
    said = (record for record in agent.records() if record.kind in ("user", "assistant"))
    for question, answer in pairwise(said):
        is_reply = (question.kind, answer.kind) == ("assistant", "user") and secret_in_answer(answer.preview)
        if is_reply and (kind := asks_for_secret(payload(question).text or "", is_command=False)):
            yield from _spans(payload(answer).text, kind)
    for call in agent.records():
        is_word = (
            call.kind in CALL_KINDS and call.status == "ok" and secret_in_answer(call.result_preview or "")
        )
        if is_word and (kind := asks_for_secret(call.preview, is_command=True)):
            yield from _spans(payload(call).result, kind)


def _spans(answer: str | None, kind: SecretKind) -> list[Span]:
    secret = secret_in_answer(answer or "")
    return [Span(0, 0, secret, kind)] if secret else []
