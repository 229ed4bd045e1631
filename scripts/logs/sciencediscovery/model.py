"""One agent run's conversation: its inputs, replies and states, as every version stores them."""

from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from ..writer import Json
from .session import Session
from .store import canonical, dumps

_SECTIONS = [
    {"id": "rules", "slot": "governance", "contributorId": "orchard.rules", "content": "Give weights in kg."},
    {"id": "who", "slot": "identity", "contributorId": "orchard.identity", "content": "You study orchards."},
]
_SYSTEM = "You study orchards.\nGive weights in kg."
_TOOLS = [
    {"name": name, "description": description, "parameters": {"type": "object", "required": [needs]}}
    for name, description, needs in [
        ("task", "Hand a task to a sub-agent.", "prompt"),
        ("run_shell", "Run a command.", "command"),
        ("mcp__weather__frosts", "List the frosts at a place.", "place"),
    ]
]


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    args: Json
    result: str
    failed: bool = False
    takes: int = 400
    progress: tuple[str, ...] = ()

    @property
    def declared(self) -> Json:
        return {"id": self.id, "name": self.name, "args": self.args}


class Tokens(NamedTuple):
    """`prompt` is the whole prompt, as the reader should report it."""

    prompt: int
    read: int | None
    written: int | None
    output: int
    reasoning: int | None = None


def masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: "[REDACTED]" if key == "api_key" else masked(each) for key, each in value.items()}
    return [masked(each) for each in value] if isinstance(value, list) else value


class Conversation:
    def __init__(
        self, session: Session, agent: str, execution: str, history: list[Json], *, verified: bool = True
    ) -> None:
        self.session, self.agent, self.execution, self.history = session, agent, execution, history
        self.run, self.turn = session.new_id(), 0
        self.context: Json = {}
        self.context_ref: Json = {}
        self.state_ref: Json = {}
        self._system = _SYSTEM if verified else f"{_SYSTEM} "
        revision = {"agentId": agent, "trajectoryId": self.run, "requestExecutionId": execution}
        self._revision = session.store.record("AgentRevision", revision)
        session.store.point(f"agents/{quote(agent)}/trajectories/{self.run}", self._revision)

    @property
    def context_id(self) -> str:
        return f"context:{self.context_ref['digest']}"

    def state(self, phase: str) -> tuple[Json, Json]:
        state = {"agentId": self.agent, "trajectoryId": self.run, "turn": self.turn, "phase": phase}
        state |= {"history": list(self.history), "agentRevision": self._revision}
        return self.session.store.record("AgentStateSnapshot", state), canonical(state)

    def ask(self) -> None:
        store, tally = self.session.store, self.session.tally
        given = {"systemPrompt": self._system, "history": list(self.history), "tools": _TOOLS}
        self.state_ref, state = self.state("before")
        rendered = {"sectionIds": ["who", "rules"]}
        assembly = {
            "turn": self.turn,
            "state": self.state_ref,
            "modelContext": store.record("ModelContextSnapshot", snapshot(given)),
            "trace": {
                "selectedPath": "dynamic",
                "admitted": {"sections": _SECTIONS},
                "renderedContext": rendered,
            },
        }
        self.context_ref = store.record("ContextAssemblyRecord", assembly)
        self.context = canonical({"input": given, "assembly": assembly, "state": state})
        store.point(f"attempts/{self.run}/{self.turn}", self.context_ref)
        tally.usages.append(None)
        tally.agents.add(self.agent)

    def answer(
        self, text: str, tokens: Tokens | None, calls: list[Call], thought: str = "", anthropic: bool = False
    ) -> Json:
        """Call it before another input is asked for. Returns the model's result."""
        message: Json = {"role": "assistant", "content": text}
        if anthropic:
            message["anthropic_content"] = [{"type": "thinking", "thinking": thought}] if thought else []
        elif thought:
            message["reasoning_content"] = thought
        if calls:
            functions = [(c.id, {"name": c.name, "arguments": dumps(c.args).decode()}) for c in calls]
            message["tool_calls"] = [{"id": i, "type": "function", "function": f} for i, f in functions]
        self.history += [
            message,
            *({"role": "tool", "tool_call_id": c.id, "content": c.result} for c in calls),
        ]
        self.session.tally.usages[-1] = tokens
        self.session.tally.failures += [call.failed for call in calls]
        result: Json = {"assistantMessage": message, "toolCalls": [call.declared for call in calls]}
        if tokens:
            cached = (tokens.read or 0) + (tokens.written or 0)
            result["usage"] = {
                "inputTokens": tokens.prompt - cached * anthropic,
                "outputTokens": tokens.output,
                "cacheReadTokens": tokens.read,
                "cacheWriteTokens": tokens.written,
                "reasoningTokens": tokens.reasoning,
            }
        return dict(canonical(result))

    def finish_turn(self, actions: list[Json], segments: list[Json]) -> Json:
        step = {"agentId": self.agent, "trajectoryId": self.run, "turn": self.turn, "actions": actions}
        step |= {"context": self.context_ref, "after": self.state("after")[0]}
        ref = self.session.store.record(
            "TrajectoryStep", step | {"eventSegments": [{"events": s} for s in segments]}
        )
        self.session.store.point(f"agents/{quote(self.agent)}/head", ref)
        self.turn += 1
        return ref


def snapshot(given: Json) -> Json:
    return {"boundary": "ProviderModelClient.invoke", "input": given}


def user(text: str) -> Json:
    return {"role": "user", "content": text}
