"""An agent run in the current format: events with evidence, in the run's streams."""

from typing import Any

from ..writer import Json
from .model import Call, Conversation, Tokens, masked, user
from .session import MODEL, Session, Written, iso


class Agent:
    def __init__(
        self,
        session: Session,
        run: str,
        time: int,
        history: list[Json],
        child: Json | None = None,
        **how: bool,
    ) -> None:
        self.session, self.run, self.time, self.child = session, run, time, child
        name, execution = (f"subagent:{child['id']}", child["id"]) if child else (session.main, run)
        self.stream = f"subagent-{execution}" if child else "main"
        self.talk = Conversation(session, name, execution, history, **how)
        self.last_action: Json = {}

    def spawn(self, call: Call, time: int, **how: bool) -> "Agent":
        child = {"id": self.session.new_id(), "sessionId": self.session.id, "parentTurnId": self.run}
        row: Json = child | {"createdAt": iso(time), "input": call.args, "model": MODEL, "steps": []}
        self.session.subagents.append(row)
        agent = Agent(self.session, self.run, time, [user(call.args["prompt"])], row, **how)
        agent.report("running")
        return agent

    def report(self, status: str, **more: str) -> None:
        child = {**(self.child or {}), "status": status, **more}
        self.session.plain(self.run, self.time + 3, {"type": "subagent.updated", "subagent": child})

    def ask(self) -> None:
        self.talk.ask()
        self._record(30, "context.captured", "input")

    def overflow(self) -> None:
        notice = {"attempt": 1, "reason": "model-input-overflow", "turn": self.talk.turn}
        self._record(
            300,
            "context_recovery",
            "lifecycle",
            self.session.store.record("AgentEventPayload", notice),
            notice,
        )

    def reply(
        self, text: str, tokens: Tokens | None, *calls: Call, thought: str = "", anthropic: bool = False
    ) -> None:
        """The response to the last input, its calls, which start together, and the end of the turn."""
        self._stream("thinking", "assistant.thinking.delta", thought)
        self._stream("assistant", "assistant.delta", text)
        result = self.talk.answer(text, tokens, list(calls), thought, anthropic)
        self.last_action = self.session.store.record("ModelAction", {"result": result})
        self._record(300, "model.completed", "output", self.last_action, result)
        self.time = max([self.time, *(self._call(call, self.time + 10 + i) for i, call in enumerate(calls))])
        self.time += 10
        ref, state = self.talk.state("after")
        event = {"type": "agent.record", "name": "state.committed"}
        written = self._emit([(self.time, event)], "state", "state.committed", state=ref)
        written.value, written.context = state, self.talk.context | {"state": state}
        self.talk.finish_turn([self.last_action], [])

    def _stream(self, kind: str, name: str, text: str) -> None:
        if not text:
            return
        self.time += 400
        shown = "thinking" if kind == "thinking" else "output"
        if self.child:
            step = {"id": self.session.new_id(), "kind": kind, "content": text, "status": "completed"}
            event = {"type": "subagent.step", "step": step}
            self._emit([(self.time - 200, event)], shown, "subagent.step", label=kind)
        else:
            halves = [(self.time - 200, text[: len(text) // 2]), (self.time, text[len(text) // 2 :])]
            self._emit([(time, {"type": name, "delta": half}) for time, half in halves], shown, name)

    def _call(self, call: Call, start: int) -> int:
        end, status = start + call.takes, "failed" if call.failed else "completed"
        kind = "mcp" if call.name.startswith("mcp") and not self.child else "tool"
        first: Json
        last: Json
        if self.child:
            step = {
                "id": call.id,
                "kind": "tool",
                "toolCallId": call.id,
                "toolName": call.name,
                "args": call.args,
            }
            first = {"type": "subagent.step", "step": step | {"status": "running", "content": "…"}}
            last = {"type": "subagent.step", "step": step | {"status": status, "content": call.result}}
        else:
            first = {"type": "tool.started", "trace": call.declared | {"status": "running"}}
            last = {"type": "tool.completed", "trace": {"id": call.id, "name": call.name, "status": status}}
            output = {"type": "tool.output", "toolCallId": call.id}
            pieces = [
                (start + 50 + i, output | {"chunk": c, "progress": True}) for i, c in enumerate(call.progress)
            ]
            pieces.append((end - 1, {**output, "chunk": call.result}))
            self._emit(list(pieces), "tool", "tool.output").stream = f"tool-{call.id}"
        self._emit([(start, first)], kind, "tool.started", label=call.name, endTime=iso(end))
        self._emit([(end, last)], kind, "tool.completed", label=call.name)
        if call.name.startswith("mcp"):
            audit(self.session, self.talk.agent, self.run, self.talk.execution, call, start, self.talk)
        return end

    def _record(
        self, after: int, name: str, kind: str, ref: Json | None = None, payload: Json | None = None
    ) -> None:
        self.time += after
        event: Json = {"type": "agent.record", "name": name}
        written = self._emit([(self.time, event | ({"payloadRef": ref} if ref else {}))], kind, name)
        if payload:
            written.value = masked(payload) | written.value | {"type": name}

    def _emit(
        self, events: list[tuple[int, Any]], kind: str, name: str, state: Json | None = None, **more: str
    ) -> Written:
        talk = self.talk
        shared = {"agentId": talk.agent, "requestExecutionId": talk.execution, "turn": talk.turn}
        evidence = shared | {
            "agentRunId": talk.run,
            "contextRef": talk.context_ref,
            "stateRef": state or talk.state_ref,
        }
        events = [
            (time, event | {"evidence": evidence | {"recordedAt": iso(time)}}) for time, event in events
        ]
        entry = shared | {"kind": kind, "eventType": name, "label": name, "runId": talk.run}
        entry |= {"contextId": talk.context_id, **more}
        self.session.written.append(
            Written(self.run, self.stream, events, entry, masked(events[0][1]), talk.context)
        )
        return self.session.written[-1]


def audit(
    session: Session, agent: str, run: str, execution: str, call: Call, start: int, talk: Conversation | None
) -> None:
    tool = call.name.rpartition("__")[2]
    payloads = {"request": {"input": call.args, "toolId": tool}, "normalizedResult": {"text": call.result}}
    times = {"startedAt": iso(start + 5), "finishedAt": iso(start + call.takes - 5)}
    row = {"id": session.new_id(), "turnId": execution, "toolCallId": call.id, "toolId": tool, **times}
    stored: Json = row | {"status": "succeeded"} | {k: session.store.audited(v) for k, v in payloads.items()}
    session.audit.append(stored)
    entry = {"id": f"event:mcp:{row['id']}", "agentId": agent, "kind": "mcp", "eventType": "mcp.invocation"}
    entry |= {"label": tool, "timestamp": times["startedAt"], "endTime": times["finishedAt"]}
    entry |= {"runId": run, "streamId": "events"} | ({"contextId": talk.context_id} if talk else {})
    value = {"type": "mcp.invocation", **stored, "payloads": masked(payloads)}
    session.other(entry, value, talk.context if talk else None)
