"""Tells when a log only looks like its format, as a fork's may, or was joined with one of another."""

import re
from collections import deque
from itertools import chain, islice
from weakref import WeakKeyDictionary

from .._model.block import Block
from .._model.entities import CALL_KINDS, NO_USAGE, Problem, Record
from .._readers.base import Log, is_one_page
from .._readers.line_formats import format_of
from .._readers.origins import origin_of
from .._readers.survey import EXPORT_FORMAT
from .._storage.glued import split_entries
from .._storage.lines import Damage, Lines
from .snapshot import AgentLog

# A model at work, in any dialect. Quotes within a text are escaped, so a prompt cannot match.
_MODEL_AT_WORK = re.compile(
    r'(?<!\\)"(?:role|speaker|sender|author|from)": ?"(?:assistant|model|agent|ai|bot)"'
    r'|(?<!\\)"(?:type|kind)": ?"[\w./-]{0,30}?(?:assistant|(?:agent|ai|model)[_./-]?(?:message|response)'
    r"|(?:tool|function)[_./-]?(?:use|call|result))"
    r'|(?<!\\)"(?:(?:output|completion)_?tokens|candidatesTokenCount|output)": ?[1-9]'
    r'|(?<!\\)"(?:tool_?calls|thoughts)": ?\[\s*\{',
    re.IGNORECASE,
)
_MOST_EXAMINED = 300
# No program writes this many entries before anyone has said anything.
_MOST_BEFORE_TALK = 100
# So that an append costs only its own block.
_UNREAD = WeakKeyDictionary[Block, dict[str | None, tuple[int, ...]]]()
_JOINED = WeakKeyDictionary[Lines, tuple[int, str] | None]()


def misreadings(log: Log, agents: tuple[AgentLog, ...]) -> list[Problem]:
    main, form = agents[0], origin_of(log).format
    if form == EXPORT_FORMAT or not main.whole:
        return []
    # The readers of whole logs report each entry that is not theirs.
    lines = None if is_one_page(log) else log.main.lines
    if lines and lines not in _JOINED and _may_be_joined(main, lines, form):
        _JOINED[lines] = _first_foreign(lines, form)
    if not (foreign := _JOINED.get(lines) if lines else None):
        return _unread_replies(agents, form)
    number, other = foreign
    cause = (
        f"entries of another format ({other!r}) begin at line {number}, and the file is read as "
        f"{form!r}, so their work is missing or misread: if logs were joined, keep each in a file of its own"
    )
    return [Problem(main.file, number, cause)]


def _may_be_joined(main: AgentLog, lines: Lines, form: str | None) -> bool:
    """By the first line, the last, and one for each sort of event and of record with no text."""
    unread: dict[str | None, tuple[int, ...]] = {}
    for block in reversed(main.blocks):
        if block not in _UNREAD:
            _UNREAD[block] = {
                r.name if r.kind == "event" else r.kind: r.lines
                for r in reversed(block.records)
                if r.kind == "event" or not r.preview
            }
        unread |= _UNREAD[block]
    late = next((r.lines[-1] for b in reversed(main.blocks) for r in reversed(b.records) if r.lines), 0)
    sample = [*lines.lines_at(chain([0], *unread.values())).items(), *deque(lines.read(late), 1)]
    return any(format_of(line) not in (None, form) for _, line in sample)


def _first_foreign(lines: Lines, form: str | None) -> tuple[int, str] | None:
    """The number of its line, and its format."""
    batches = (each for each in lines.batches(0) if not isinstance(each, Damage))
    every = chain.from_iterable(each if isinstance(each, list) else [each] for each in batches)
    for number, (_, line) in enumerate(every, 1):
        for _, entry in split_entries(line):
            if (found := format_of(entry)) and found != form:
                return number, found
    return None


def _unread_replies(agents: tuple[AgentLog, ...], form: str | None) -> list[Problem]:
    """One, if no reply, call or token was found although the log seems to have some."""
    if any(map(_shows_a_model, agents)):
        return []
    main = agents[0]
    records = list(main.records())
    unread = [record for record in records if record.kind == "event" or _is_blank(record)]
    raws = ("\n".join(main.source.payload(record).raw) for record in unread)
    is_mute = len(unread) == len(records) > _MOST_BEFORE_TALK
    if not (is_mute or any(map(_MODEL_AT_WORK.search, islice(raws, _MOST_EXAMINED)))):
        return []
    cause = (
        f"the log looks like the format {form!r}, but no reply could be read, and {len(unread):,} of its "
        f"{len(records):,} records were not understood: a related program or an unknown release may have "
        "written it"
    )
    return [Problem(main.file, None, cause)]


def _shows_a_model(agent: AgentLog) -> bool:
    """A failure shows it too."""
    return any(
        record.kind in CALL_KINDS or (record.kind in ("assistant", "thinking") and not _is_blank(record))
        for record in agent.records()
    ) or any(request.usage != NO_USAGE for block in agent.blocks for request in block.requests)


def _is_blank(record: Record) -> bool:
    return not (record.preview or record.images) and record.status == "ok"
