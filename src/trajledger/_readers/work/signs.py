"""What a harness did, by the traces that it leaves in a log."""

import re
from typing import Any

from ..._model.entities import Record
from ..._model.json_text import parse_json
from ..._model.payload import Payload
from ..values import at, fields

_THINKING = re.compile(r"think|reason|effort", re.IGNORECASE)
_PROGRESS = re.compile(r'"type": ?"(?:bash|mcp)_progress"')
_TRIMS = (("context", "microcompact"), ("event", "prune"), ("tool", "compress"))


def ends_process(record: Record) -> bool:
    """Or shows, by the hooks that then run, that a new one has taken over."""
    if record.kind == "user":
        return record.preview in ("/exit", "/quit", "/resume")
    return record.kind in ("event", "context") and "SessionStart:resume" in record.preview


def sets_effort(record: Record) -> bool:
    return record.kind == "user" and record.preview.partition(" ")[0] == "/effort"


def trims_history(record: Record) -> bool:
    return (record.kind, record.name) in _TRIMS


def loads_tools(record: Record) -> bool:
    if record.kind == "context":
        return record.name in ("deferred_tools_delta", "mcp_instructions_delta")
    return record.kind == "tool" and record.status == "ok" and record.name in ("ToolSearch", "tool_search")


def loads_skill(record: Record) -> bool:
    return record.kind == "tool" and record.status == "ok" and (record.name or "").lower() == "skill"


def is_wait(call: Record) -> bool:
    """For a job's output, by a tool or by a script."""
    return call.action == "wait" or "tools.write_stdin(" in (call.target or "")


def tells_of_quota(reply: Record) -> bool:
    """That a subscription's limit is reached."""
    return reply.preview.startswith("You've hit your ")


def shows_progress(record: Record) -> bool:
    """Of a running command, so that the wait for its approval is over."""
    return record.name == "progress" and bool(_PROGRESS.search(record.preview))


def thinking_options(request: Payload) -> dict[str, Any]:
    return {name: value for name, value in (request.setup.options or {}).items() if _THINKING.search(name)}


def told_change(request: Payload) -> bool:
    """Whether the provider itself said that the tools or the system prompt broke its cache."""
    lines = (parse_json(each) for each in request.raw if "cache_miss_reason" in each)
    told = (at(each, "message", "diagnostics", "cache_miss_reason", "type") for each in lines)
    return any(each in ("tools_changed", "system_changed") for each in told)


def sent_with(prompt: Payload) -> tuple[Any, Any, Any]:
    """The release, the thinking setting and the working mode, which Claude Code notes on a prompt's line."""
    line = next((each for each in map(parse_json, prompt.raw) if at(each, "type") == "user"), None)
    return at(line, "version"), fields(line, "thinkingMetadata"), at(line, "permissionMode")
