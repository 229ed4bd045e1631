"""Tells when a log only looks like its format, as that of a fork of the program may."""

import re
from itertools import islice

from .._model.entities import CALL_KINDS, NO_USAGE, Problem, Record
from .._readers.base import Log, is_one_page
from .._readers.origins import origin_of
from .._readers.survey import EXPORT_FORMAT
from .joined_logs import other_format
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


def misreadings(log: Log, agents: tuple[AgentLog, ...]) -> list[Problem]:
    main, form = agents[0], origin_of(log).format
    if form == EXPORT_FORMAT or not main.whole:
        return []
    # The readers of whole logs report each entry that is not theirs.
    joined = [] if is_one_page(log) else other_format(main, log.main.lines, form)
    return joined or _unread_replies(agents, form)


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
