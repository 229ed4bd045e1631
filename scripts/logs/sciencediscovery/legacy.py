"""Runs as older servers wrote them: an array of events, untimed steps, timed segments and a journal."""

from base64 import urlsafe_b64encode

from ..writer import Json
from .current import audit
from .model import Call, Conversation, Tokens, snapshot, user
from .session import Session, Written, iso
from .store import canonical, dumps, json_lines

TORN_JOURNAL = "the last line of a journal is only half written"


def array_run(session: Session, time: int, prompt: str, call: Call, task: str, step: Call) -> None:
    """No inputs and no responses. Its sub-agent is only in the catalog."""
    run = session.begin(prompt, time)
    session.array_runs.add(run)
    trace = {"id": call.id, "name": call.name}
    started = {"type": "tool.started", "trace": trace | {"input": dumps(call.args).decode()}}
    completed = {"type": "tool.completed", "trace": trace | {"status": "completed", "output": call.result}}
    session.plain(run, time + 100, started, "mcp", label=call.name, endTime=iso(time + 100 + call.takes))
    session.plain(run, time + 100 + call.takes, completed, "mcp", label=call.name)
    audit(session, session.main, run, run, call, time + 100, None)
    child, when = session.new_id(), iso(time + 900)
    saved = {"id": step.id, "kind": "tool", "toolCallId": step.id, "toolName": step.name, "createdAt": when}
    saved |= {"status": "completed", "input": dumps(step.args).decode(), "content": step.result}
    row: Json = {"id": child, "sessionId": session.id, "parentTurnId": run, "createdAt": iso(time + 800)}
    session.subagents.append(row | {"input": {"description": task, "prompt": task}, "steps": [saved]})
    entry = {"id": f"event:subagent-step:{child}:{step.id}", "agentId": f"subagent:{child}", "kind": "tool"}
    entry |= {"eventType": "tool.completed", "label": step.name, "timestamp": when, "runId": run}
    session.other(
        entry | {"streamId": "events"}, {"type": "subagent.step", "subagentId": child, "step": saved}
    )
    session.tally.failures += [False, False]


def step_run(session: Session, time: int, prompt: str, tokens: Tokens, *calls: Call, timed: bool) -> None:
    """One turn. The stream and the segments both have each call, and the actions have it a third time.

    Timed segments name their request, so the server drops those that say just what the stream says. The
    stream holds only the start of a failed call's result, so that end stays.
    """
    run = session.begin(prompt, time)
    talk = Conversation(session, session.main, run, [user(prompt)])
    talk.ask()
    result = talk.answer("", tokens, list(calls))
    linked: Json = {"agentId": session.main, "contextId": talk.context_id}
    placed = linked | {"runId": talk.run, "turn": 0}
    if not timed:
        before = {"id": f"before:{talk.context_ref['digest']}", "label": "State before · turn 0"}
        given = {"id": talk.context_id, "label": "Model input · turn 0"}
        session.other(placed | before | {"kind": "state"}, talk.context["state"], talk.context)
        session.other(placed | given | {"kind": "input"}, snapshot(talk.context["input"]), talk.context)
    segments = [_stepped_call(talk, call, time + 1000 * i, timed) for i, call in enumerate(calls, 1)]
    actions = [{"result": result}]
    actions += [
        canonical({"call": c.declared, "result": {"content": c.result, "isError": c.failed}}) for c in calls
    ]
    refs = [session.store.record("ToolAction" if i else "ModelAction", a) for i, a in enumerate(actions)]
    after = talk.state("after")[1]
    digest = talk.finish_turn(refs, segments)["digest"]
    kinds = [{"kind": "output", "eventType": "model.completed", "label": "Model result · turn 0"}]
    kinds += [{"kind": "tool", "label": f"{call.name} · turn 0"} for call in calls]
    for i, (kind, action) in enumerate(zip(kinds, actions, strict=True)):
        session.other(placed | kind | {"id": f"action:{digest}:{i}"}, action, talk.context)
    closing = {"id": f"after:{digest}", "kind": "state", "label": "State after · turn 0"}
    session.other(placed | closing, after, talk.context)


def _stepped_call(talk: Conversation, call: Call, start: int, timed: bool) -> Json:
    session, end = talk.session, start + call.takes
    trace = call.declared | {"status": "failed" if call.failed else "completed"}
    trace["output"] = call.result[:10] if call.failed else call.result
    known = {"label": call.name, "contextId": talk.context_id}
    started = {"type": "tool.started", "trace": call.declared | {"status": "running"}}
    session.plain(talk.execution, start, started, "tool", endTime=iso(end), **known).context = talk.context
    completed = {"type": "tool.completed", "trace": trace}
    session.plain(talk.execution, end, completed, "tool", **known).context = talk.context
    events = _loop_events(call)
    if timed:
        for event, time in zip(events, (start - 3, end - 3), strict=True):
            event |= {"recordedAt": iso(time), "contextRef": talk.context_ref}
    ref = session.store.record("EventSegment", {"stream": f"tool:{call.id}", "events": events})
    stream = f"segment:{ref['digest']}"
    for i, event in enumerate(events):
        entry = {"id": f"{stream}:{i}", "agentId": session.main, "streamId": stream, "sequence": i}
        entry |= {"kind": "tool", "label": event["type"], "eventType": event["type"]}
        if not timed:
            session.other(entry, canonical(event))
        elif i and call.failed:
            entry |= {"timestamp": event["recordedAt"], "contextId": talk.context_id}
            session.other(entry, canonical(event), talk.context)
    return ref


def journal_run(session: Session, time: int, prompt: str, thought: str, tokens: Tokens, call: Call) -> None:
    """One turn, whose journal ends in a torn line. The server drops the stream's copies of its events."""
    run = session.begin(prompt, time, journaled=True)
    talk = Conversation(session, session.main, run, [user(prompt)], verified=False)
    talk.ask()
    result = talk.answer("", tokens, [call], thought)
    delta = {"type": "model_delta", "kind": "thinking", "responseId": session.new_id()}
    start, end = _loop_events(call)
    groups: list[tuple[str, list[Json]]] = [
        ("input", [{"type": "context.captured"}]),
        ("thinking", [delta | {"delta": thought[:6]}, delta | {"delta": thought[6:]}]),
        ("output", [{"type": "model.completed", **result}]),
        ("tool", [start]),
        ("tool", [end]),
    ]
    lines: list[Json] = []
    for kind, events in groups:
        own = [_journal_line(talk, event, len(lines) + i, time) for i, event in enumerate(events, 1)]
        lines += own
        first = own[0]
        entry = {name: first[name] for name in ("agentId", "runId", "requestExecutionId", "sequence", "turn")}
        entry |= {"id": f"journal:{talk.agent}:{talk.run}:{first['sequence']}", "streamId": "journal"}
        entry |= {"kind": kind, "label": first["type"], "eventType": first["type"]}
        entry |= {"timestamp": first["recordedAt"], "contextId": talk.context_id}
        if own[1:] or events[0] is start:
            entry["endTime"] = iso(time + 200 * (first["sequence"] + 1))
        session.other(
            entry, canonical(events[0]) | first | ({"packets": events} if own[1:] else {}), talk.context
        )
    session.plain(run, time + 401, {"type": "assistant.thinking.delta", "delta": thought}, None)
    session.plain(run, time + 1001, {"type": "tool.started", "trace": call.declared}, None)
    output = {"type": "tool.output", "toolCallId": call.id, "chunk": call.result}
    entry = {"agentId": talk.agent, "kind": "tool", "eventType": "tool.output", "label": "tool.output"}
    entry |= {"runId": run, "contextId": talk.context_id}
    session.written.append(
        Written(run, f"tool-{call.id}", [(time + 1201, output)], entry, None, talk.context)
    )
    talk.finish_turn([session.store.record("ModelAction", {"result": result})], [])
    path = "/".join(urlsafe_b64encode(name.encode()).decode().rstrip("=") for name in (talk.agent, talk.run))
    session.store.files[f"trajectories/{path}.jsonl"] = json_lines(lines) + b'{"schemaVersion":1,"agen'
    session.warnings.append(TORN_JOURNAL)


def _loop_events(call: Call) -> list[Json]:
    outcome = {"content": call.result, "isError": call.failed}
    return [
        {"type": "tool_execution_start", "call": call.declared},
        {"type": "tool_execution_end", "call": call.declared, **outcome},
    ]


def _journal_line(talk: Conversation, event: Json, sequence: int, time: int) -> Json:
    return {
        "schemaVersion": 1,
        "agentId": talk.agent,
        "runId": talk.run,
        "requestExecutionId": talk.execution,
        "sequence": sequence,
        "recordedAt": iso(time + 200 * sequence),
        "turn": 0,
        **{name: event[name] for name in ("type", "kind", "responseId") if name in event},
        **({"callId": event["call"]["id"]} if "call" in event else {}),
        "contextRef": talk.context_ref,
        "payloadRef": talk.session.store.record("TrajectoryEventPayload", event),
    }
