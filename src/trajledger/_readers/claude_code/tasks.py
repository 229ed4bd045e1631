"""Notes the calls that start a sub-agent."""

import re

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Record, Spawn
from ..._model.json_text import parse_json
from ..._model.text import preview
from ..values import at, string, text
from .entries import object_of
from .members import Family, Task

SPAWNING = frozenset(("Task", "Agent"))
_AGENT_NOTE = re.compile(r"^agentId: ([\w-]+)", re.MULTILINE)


def note_task(builder: Builder, family: Family, call: Record, arguments: str) -> None:
    asked = parse_json(arguments)
    if (prompt := text(asked, "prompt")) is not None and call.call_id and call.key not in builder.spawns:
        label = preview(text(asked, "description") or text(asked, "subagent_type") or prompt)
        child = family.child_of_call.get(call.call_id)
        builder.spawns[call.key] = Spawn(call=call.key, child=child, label=label, task=preview(prompt))
        family.tasks[call.call_id] = Task(call.agent, label, hash(prompt), call.start, child=child)


def note_child(builder: Builder, family: Family, call: Record, line: bytes, result: str) -> None:
    named = string(at(object_of(line), "toolUseResult", "agentId"))
    named = named or next(reversed(_AGENT_NOTE.findall(result)), None)
    task = family.tasks[call.call_id or ""]
    task.end, task.child = call.end, named or family.child_of_call.get(call.call_id or "")
    builder.spawns[call.key] = replace(builder.spawns[call.key], child=task.child)
    if named:
        builder.children[named] = True
