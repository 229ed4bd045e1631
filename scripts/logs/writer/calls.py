"""Running the tool calls of a reply."""

import json
from collections.abc import Iterator, Sequence

from .conversation import Conversation, error_field
from .parts import Call, Json, blocks


def arguments(call: Call) -> str:
    return (
        call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments, ensure_ascii=False)
    )


def dispatch(log: Conversation, call_id: str, call: Call) -> int:
    log.tally["tool_calls"] += 1
    log.wait(log.between(2, 9))
    return log.event(
        "tool/call", {**log.place, "callId": call_id, "name": call.name, "arguments": arguments(call)}
    )


def run_together(log: Conversation, calls: Sequence[tuple[str, Call]]) -> None:
    """Dispatch calls at once. Results are logged in call order, so a quick one waits behind a slow one."""
    started = [(dispatch(log, call_id, call), log.now) for call_id, call in calls]
    log.flush()
    for (call_id, call), (seq, start) in zip(calls, started, strict=True):
        result = blocks(call.run() if call.run else call.result)
        if call.subcalls:
            _write_subcalls(log, call_id, call, start)
        log.now = max(log.now + 1, start + call.ms)
        data = log.result_data(call_id, result, call.error)
        if call.meta:
            data["meta"] = call.meta
        log.append("tool/result", data, result, call_id, sourceEventSeqs=[seq])
        log.tally["tool_errors"] += call.error not in (None, "ABORTED", "ABORTED_BEFORE_DISPATCH")


def _write_subcalls(log: Conversation, root: str, call: Call, start: int) -> None:
    for time, kind, data in sorted(_subcall_events(log, root, root, call, start), key=lambda event: event[0]):
        log.now = max(log.now, time)
        log.event(kind, data)


def _subcall_events(
    log: Conversation, root: str, parent: str, call: Call, start: int
) -> Iterator[tuple[int, str, Json]]:
    word = "ptc" if log.version >= 3 else "code"
    for number, sub in enumerate(call.subcalls, 1):
        log.tally["subtools"] += 1
        sub_id, begin = f"{parent}:{word}:{number}", start + sub.after
        ids = {"rootCallId": root, "parentCallId": parent, "subCallId": sub_id}
        data = {**ids, "name": sub.name, "arguments": sub.arguments}
        outcome = {"isError": sub.error is not None, "content": blocks(sub.result)}
        error = error_field(sub.error) if log.version >= 4 else {}
        yield begin, f"tool/{word}-dispatch-start", data
        yield from _subcall_events(log, root, sub_id, sub, begin)
        yield begin + sub.ms, f"tool/{word}-dispatch", {**data, **outcome, **error}
