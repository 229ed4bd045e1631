"""What an agent's lines tell of the sub-agents that it starts."""

import re

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT, NO_USAGE, Record, Spawn
from ..._model.json_text import parse_json
from ..._model.text import digest, preview
from ..core.dialects import usage_of
from ..values import Json, fields, text
from .entries import object_of
from .members import Member, Task
from .sidechains import ChainLines

_SPAWNING = ("Task", "Agent")
_AGENT_NOTE = re.compile(r"^agentId: ([\w-]+)", re.MULTILINE)
_COMPLETED = re.compile(r"<(?:task|agent)-id>([\w-]+)</.{,1000}?<status>(\w+)<", re.DOTALL)


class Tasks:
    def __init__(self, builder: Builder, member: Member, from_top: bool) -> None:
        self._builder, self._member, self._family, self._from_top = builder, member, member.family, from_top
        self._quoted: dict[str, ChainLines] = {}
        # By the call's id, the position of each result that has a closing reply.
        self._closings: dict[str | None, int] = {}

    def call(self, call: Record, arguments: str) -> None:
        if call.name not in _SPAWNING or call.inherited:
            return
        asked, spawns = parse_json(arguments), self._builder.spawns
        if (prompt := text(asked, "prompt")) is not None and call.call_id and call.key not in spawns:
            label = preview(text(asked, "description") or text(asked, "subagent_type") or prompt)
            child = self._family.child_of_call.get(call.call_id)
            spawns[call.key] = Spawn(call=call.key, child=child, label=label, task=preview(prompt))
            self._family.tasks[call.call_id] = Task(
                call.agent, label, digest(prompt), call.start, child=child
            )

    def progress(
        self, child: str, call_id: str | None, call: Record | None, line: bytes, time: float | None
    ) -> None:
        self._builder.children[child] = True
        if call and call.key in self._builder.spawns:
            self._name_child(call, child)
        if not (lines := self._quote(child, call, line, time)):
            return
        member = self._family.quoted[child]
        member.has_steps = True
        if call_id and call_id in self._closings:
            # Progress lines may be written after the result.
            self._closings[call_id] = lines.move_to_end(self._closings[call_id])
            member.is_outdated = True

    def result(self, call: Record, line: bytes, result: str, time: float | None) -> None:
        told, task = fields(object_of(line), "toolUseResult"), self._family.tasks[call.call_id or ""]
        named = text(told, "agentId") or next(reversed(_AGENT_NOTE.findall(result)), None)
        task.end = call.end
        self._name_child(call, named or task.child or self._family.child_of_call.get(call.call_id or ""))
        if named:
            self._builder.children[named] = True
        if usage := fields(told, "usage"):
            if task.child:
                self._quote(task.child, call, line, call.start)
            self._note_closing(task.child, call.call_id, usage, time)
        is_launch = told.get("isAsync") or "working in the background" in result[:500]
        if call.status == "ok" and told.get("status", "completed") == "completed" and not is_launch:
            self._family.complete(task.child, time)

    def result_without_call(self, call_id: str | None, line: bytes, time: float | None) -> None:
        """A slice of a session may begin while a sub-agent is at work."""
        told = fields(object_of(line), "toolUseResult")
        child, usage = text(told, "agentId"), fields(told, "usage")
        if child and usage and call_id not in self._closings:
            self._builder.children[child] = True
            self._quote(child, None, line, time)
            self._note_closing(child, call_id, usage, time)
            self._family.complete(child, time)

    def notification(self, said: str, time: float | None) -> None:
        if (found := _COMPLETED.search(said, 0, 2000)) and found[2] == "completed":
            self._family.complete(found[1], time)

    def _note_closing(self, child: str | None, call_id: str | None, usage: Json, time: float | None) -> None:
        self._closings[call_id] = self._builder.position
        if child:
            closings, size = self._family.closings, (usage_of(usage) or NO_USAGE).input_tokens or 0
            closings[child] = max(closings.get(child, (0, 0)), (time or 0, size))

    def _quote(self, child: str, call: Record | None, line: bytes, time: float | None) -> ChainLines | None:
        """The child's own file has more, and replaces what is quoted."""
        family = self._family
        if child in family.filed or child == MAIN_AGENT:
            return None
        if child not in self._quoted:
            # A later page may begin after the child did.
            if not self._from_top and (call is None or child in family.quoted):
                return None
            self._quoted[child] = lines = ChainLines(self._member)
            family.quoted[child] = Member(family, child, lines, time, is_quoted=True, has_steps=False)
        self._quoted[child].add(self._builder.position, line)
        return self._quoted[child]

    def _name_child(self, call: Record, child: str | None) -> None:
        task, spawns = self._family.tasks[call.call_id or ""], self._builder.spawns
        if (task.child, spawns[call.key].child) != (child, child):
            task.child, spawns[call.key] = child, replace(spawns[call.key], child=child)
