"""The messages and request headers of a session: everything that makes up the model's input."""

import json
from collections import Counter
from collections.abc import Callable, Sequence

from .journal import Journal
from .parts import Json, Message, Tool, blocks, image, text, tokens
from .surface import Entry, Surface

PROVIDER, MODEL = "deepseek-official", "deepseek-v4-flash"
_PROMPT_PLUGIN = "@deepseek-ai/dsh-system-prompt"
_PLUGINS = {
    "system-prompt": _PROMPT_PLUGIN,
    "runtime-context": _PROMPT_PLUGIN,
    "compact-checkpoint": "compact",
}
_NEVER_PLUGINS = {"user", "agent-instructions", "subagent-settled"}


class Conversation(Journal):
    def __init__(
        self, version: int, seed: int | str, cwd: str, sink: Callable[[bytes], object] | None
    ) -> None:
        super().__init__(version, seed, cwd, sink)
        self.tally: Counter[str] = Counter()
        self.surface = Surface()
        self.attachments: dict[str, bytes] = {}
        self.place = {"turn": 0, "step": 0}
        self.system = ""
        self.tools: Sequence[Tool] = ()
        self.context_window = 1_000_000
        self.header_due: str | None = "initial"  # why the next request logs a header, if it does
        self.system_due: str | None = "append"

    def configure(
        self, *, system: str | None = None, tools: Sequence[Tool] | None = None, in_history: bool = False
    ) -> None:
        """Change the prompt or the tools from the next step on.

        From format 3 a new prompt replaces the first one, or with `in_history` is appended.
        """
        if system is not None:
            self.system = system
            self.system_due = "append" if in_history or not self.surface.entries else "replace"
        if tools is not None:
            self.tools = tools
        if self.header_due != "initial" and (tools is not None or self.version < 3):
            self.header_due = "change"

    def attach(self, png: bytes, name: str) -> Json:
        """Put a picture in the store, and return the block that refers to it."""
        block = image(png, name)
        self.attachments[block["attachment"]["attachmentId"].removeprefix("sha256:")] = png
        return block

    def message(self, role: str, content: list[Json], source: Json) -> Json:
        kind = source["kind"]
        if self.version < 4 and role in ("user", "system") and kind not in _NEVER_PLUGINS:
            source = {**source, "kind": "plugin", "plugin": _PLUGINS.get(kind, kind)}
        return {"id": self.uuid(), "role": role, "content": content, "source": source}

    def append(
        self, kind: str, data: Json, content: list[Json], call_id: str = "", **envelope: object
    ) -> int:
        """Write an event that adds a message to the model's input."""
        seq = self.event(kind, data, **envelope, surfaceOp="append")
        place = self.place["turn"], self.place["step"]
        self.surface.append(Entry(seq, kind.partition("/")[0], tokens(content), call_id, place))
        return seq

    def replace(
        self, kind: str, data: Json, content: list[Json], first: int, last: int, sources: Sequence[int] = ()
    ) -> None:
        """Write an event that takes the place of the input's entries from `first` to `last`."""
        old = self.surface.entries[first : last + 1]
        start, end = ("startSeq", "endSeq") if self.version >= 3 else ("start", "end")
        op = {"op": "replace", start: old[0].seq, end: old[-1].seq}
        seq = self.event(kind, data, sourceEventSeqs=[*sources, *(e.seq for e in old)], surfaceOp=op)
        entry = old[0]._replace(
            seq=seq, role=kind.partition("/")[0], tokens=tokens(content) if content else 0
        )
        self.surface.replace(first, last, entry)
        self.header_due = self.header_due or "series"

    def user_message(self, message: Message) -> Json:
        return self.message("user", message.content, message.source)

    def result_data(self, call_id: str, result: str | Sequence[Json], error: str | None) -> Json:
        outcome = {"toolCallId": call_id, "content": blocks(result), "isError": error is not None}
        message: Json = {"id": self.uuid(), "source": {"kind": "tool", "callId": call_id}}
        if self.version >= 4:
            message.update(role="tool", **outcome)
            return {**self.place, "message": message, **error_field(error)}
        wrapped = {**message, "role": "user", "content": [{"type": "tool-result", **outcome}]}
        return {**self.place, "message": wrapped, **error_field(error)}

    def write_system(self) -> None:
        how, self.system_due = self.system_due, None
        if how is None or self.version < 3:
            return
        content = [text(self.system)]
        if how == "append":
            self.append("system/message", self._system_data(content), content)
            return
        for at, entry in enumerate(self.surface.entries):
            if at and entry.role == "system" and entry.tokens:
                self.replace("system/message", self._system_data([]), [], at, at)
        self.replace("system/message", self._system_data(content), content, 0, 0)

    def _system_data(self, content: list[Json]) -> Json:
        return {**self.place, "message": self.message("system", content, {"kind": "system-prompt"})}

    def write_header(self) -> None:
        reason, self.header_due = self.header_due, None
        if reason is None:
            return
        route = {"provider": PROVIDER, "model": MODEL}
        head = {
            **({"system": self.system} if self.version < 3 else {}),
            "tools": [tool.schema() for tool in self.tools],
        }
        config = {**route, "reasoningEffort": "high", "maxTokens": 8192}
        self.event("request/header", {"header": {"config": config, **head}, "reason": reason})
        self.surface.fixed = tokens([text(json.dumps(head))])
        if reason == "change":
            self.surface.cached = 0
        if reason == "initial":
            updates = {"systemPromptUpdate": "in-history"} if self.version >= 3 else {}
            self.event("request/context", {**route, "contextWindow": self.context_window, **updates})


def error_field(code: str | None) -> Json:
    if code is None:
        return {}
    return {"error": {"name": code.title().replace("_", "").removesuffix("Error") + "Error", "code": code}}
