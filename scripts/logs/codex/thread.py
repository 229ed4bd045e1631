"""A conversation, written into a rollout."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

from ..writer import Json
from .rollout import Rollout, Style, message, uuid7


@dataclass(frozen=True)
class Call:
    name: str
    # An object for a function, and text for a custom tool.
    arguments: Json | str
    output: Any
    failed: bool = False
    took: int = 200
    # A script's operations.
    operations: list[Json] = field(default_factory=list)
    # An end event, which gets the call's id.
    end: Json | None = None
    namespace: str | None = None


def command(line: str, printed: str, code: int = 0, took: int = 200) -> Call:
    header = f"Chunk ID: 4fe1a0\nWall time: {took / 1000:.4f} seconds\nProcess exited with code {code}\n"
    return Call("exec_command", {"cmd": line}, f"{header}Output:\n{printed}", code != 0, took)


def old_command(line: str, printed: str, code: int = 0, took: int = 200) -> Call:
    output = {"output": printed, "metadata": {"exit_code": code, "duration_seconds": took / 1000}}
    return Call("shell", {"command": ["bash", "-lc", line]}, json.dumps(output), code != 0, took)


def script(source: str, printed: str, *operations: Json, failed: bool = False) -> Call:
    header = f"Script {'failed' if failed else 'completed'}\nWall time 0.9 seconds\nOutput:\n"
    parts = [{"type": "input_text", "text": text} for text in (header, printed)]
    return Call("exec", source, parts, failed, 20, list(operations))


def ran(line: str, printed: str, code: int = 0) -> Json:
    status, argv = "failed" if code else "completed", ["/bin/bash", "-lc", line]
    result = {"aggregated_output": printed, "exit_code": code, "status": status}
    return {"type": "CommandExecution", "command": argv, **result}


def picture(png: bytes) -> Json:
    return {"type": "input_image", "image_url": f"data:image/png;base64,{base64.b64encode(png).decode()}"}


class Thread(Rollout):
    model = "gpt-5.4"
    turn_id: str | None = None

    @property
    def has_tasks(self) -> bool:
        return self.style not in ("bare", "early")

    def begin(self, after: int = 4000) -> None:
        self.time += after
        self.tally.turns += 1
        if self.has_tasks:
            self.turn_id = uuid7(self.time, self.id)
            self.event("task_started", turn_id=self.turn_id)
            self.line("turn_context", {"turn_id": self.turn_id, "model": self.model, "effort": "medium"})

    def ask(self, text: str, *images: Json, after: int = 4000) -> None:
        self.begin(after)
        if len(self.rows) <= 3:
            self.item(
                message("user", "<environment_context>\n  <cwd>/srv/teashop</cwd>\n</environment_context>")
            )
        self.say(text, *images)
        if self.style == "legacy":
            self.count()

    def say(self, text: str, *images: Json) -> None:
        self.item(message("user", text, *images))
        if self.is_paginated:
            self.completed({"type": "UserMessage", "content": [{"type": "text", "text": text}]})
        else:
            self.event("user_message", message=text, images=[])

    def respond(
        self, text: str, *calls: Call, usage: tuple[int, ...] | None, thought: str = "", took: int = 1500
    ) -> None:
        tokens, style = self.tokens(*usage) if usage else None, self.style
        if style == "early":
            self.line("turn_context", {"model": self.model})
            self.count(tokens, after=took + sum(call.took for call in calls))
        else:
            self.time += took
        self._speak(text, thought)
        ids = [self._call(call) for call in calls]
        if tokens and style == "recorded":
            self.record(tokens)
        if tokens and style == "legacy":
            self.count(tokens)
        for call_id, call in zip(ids, calls, strict=True):
            self._output(call_id, call)
        if tokens and self.is_paginated:
            self.count(tokens)
        if style == "bare":
            self.rows.append({"record_type": "state"})

    def answer(self, text: str, usage: tuple[int, ...] | None, thought: str = "", took: int = 1500) -> None:
        self.respond(text, usage=usage, thought=thought, took=took)
        self.end()

    def end(self, kind: str = "task_complete", **fields: Any) -> None:
        if self.has_tasks:
            self.event(kind, turn_id=self.turn_id, **fields)

    def compact(self, usage: tuple[int, ...] | None, *kept: str) -> None:
        """On the server, which only a usage record gives a count for."""
        self.time += 6000
        named = {"compaction_response_id": self.record(self.tokens(*usage))} if usage else {}
        history = [
            *(message("user", text) for text in kept),
            {"type": "compaction", "encrypted_content": "AA"},
        ]
        self.line("compacted", {"message": "", "replacement_history": history, **named})
        self.last = dict.fromkeys(self.last, 0) | {"total_tokens": 900}
        self.count()

    def child(self, nickname: str, style: Style | None = None, **meta: Any) -> "Thread":
        spawn = {"parent_thread_id": self.id, "depth": 1, "agent_nickname": nickname}
        source = {"subagent": {"thread_spawn": spawn}}
        return Thread(nickname, style or self.style, self.time + 1600, source=source, **meta)

    def _speak(self, text: str, thought: str) -> None:
        if thought:
            summary = [{"type": "summary_text", "text": thought}]
            self.item({"type": "reasoning", "summary": summary, "content": None, "encrypted_content": "AA"})
        if text and self.is_paginated:
            self.completed({"type": "AgentMessage", "content": [{"type": "Text", "text": text}]})
        elif text:
            self.event("agent_message", message=text)
        if text:
            self.item(message("assistant", text))

    def _call(self, call: Call) -> str:
        self.tally.calls += 1
        self.tally.errors += call.failed
        item: Json = {"call_id": f"call_{self.time:x}", "name": call.name}
        if isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "status": "completed", "input": call.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.arguments)}
        self.item({"type": item["type"], **item, **({"namespace": call.namespace} if call.namespace else {})})
        return str(item["call_id"])

    def _output(self, call_id: str, call: Call) -> None:
        for number, operation in enumerate(call.operations):
            self.tally.subtools += 1
            self.completed({"id": f"exec-{call_id}-{number}", **operation}, took=450)
        self.time += 0 if self.style == "early" else call.took
        if call.end:
            self.line("event_msg", {**call.end, "call_id": call_id})
        kind = "custom_tool_call_output" if isinstance(call.arguments, str) else "function_call_output"
        if call.output is not None:
            self.item({"type": kind, "call_id": call_id, "output": call.output})


def spawn(child: Thread, task: str) -> Call:
    return Call("spawn_agent", {"message": task}, json.dumps({"agent_id": child.id}))
