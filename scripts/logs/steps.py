"""One long run of shell commands, as each of several formats logs it."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import NamedTuple

import trajledger as tl

from . import inspect_ai, opencode
from .codex.thread import Thread, command
from .filler import Filler
from .otlp.dialects import GenAI
from .otlp.script import Agent, Script, ToolCall
from .otlp.wire import as_lines
from .writer import Json

_STEPS_A_TURN, _RESULT_CHARS = 10, 3000
_START = datetime(2026, 10, 1, 9, tzinfo=UTC)


class Step(NamedTuple):
    said: str
    command: str
    printed: str


class Turn(NamedTuple):
    prompt: str
    steps: list[Step]


def turns_of(calls: int) -> list[Turn]:
    filler = Filler(rng := random.Random(1))

    def step() -> Step:
        size = min(round(rng.expovariate(1 / _RESULT_CHARS)), 100_000)
        return Step(filler.prose(200), f"cat {filler.name()}.py", filler.code(size))

    return [
        Turn(filler.prose(200), [step() for _ in range(_STEPS_A_TURN)]) for _ in range(calls // _STEPS_A_TURN)
    ]


def _lines(path: Path, rows: Iterable[Json]) -> None:
    path.write_bytes("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())


def _times() -> Iterator[str]:
    return ((_START + timedelta(seconds=second)).isoformat() for second in count())


def _codex(path: Path, turns: list[Turn]) -> None:
    thread = Thread("steps", "paginated")
    for prompt, steps in turns:
        thread.ask(prompt)
        for step in steps:
            thread.respond(step.said, command(step.command, step.printed), usage=(1000, 0, 5))
        thread.end()
    path.write_bytes(thread.content())


def _pi(path: Path, turns: list[Turn]) -> None:
    times, messages = _times(), list[Json]()
    usage = {"input": 100, "output": 20, "cacheRead": 900, "cacheWrite": 0}
    for prompt, steps in turns:
        messages.append({"role": "user", "content": prompt})
        for said, line, printed in steps:
            call = {
                "type": "toolCall",
                "id": f"c{len(messages)}",
                "name": "bash",
                "arguments": {"command": line},
            }
            content = [{"type": "text", "text": said}, call]
            messages += [
                {"role": "assistant", "content": content, "usage": usage, "stopReason": "toolUse"},
                {
                    "role": "toolResult",
                    "toolCallId": call["id"],
                    "content": [{"type": "text", "text": printed}],
                },
            ]
    header = {"type": "session", "version": 3, "id": "steps", "timestamp": next(times), "cwd": "/srv"}
    entries = (
        {
            "type": "message",
            "id": f"m{at + 1}",
            "parentId": f"m{at}",
            "timestamp": next(times),
            "message": each,
        }
        for at, each in enumerate(messages)
    )
    _lines(path, [header, *entries])


def _chat(path: Path, turns: list[Turn]) -> None:
    messages: list[Json] = []
    for prompt, steps in turns:
        messages.append({"role": "user", "content": prompt})
        for said, line, printed in steps:
            function = {"name": "bash", "arguments": json.dumps({"command": line})}
            call = {"id": f"c{len(messages)}", "type": "function", "function": function}
            messages += [
                {"role": "assistant", "content": said, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": printed},
            ]
    _lines(path, [{"messages": messages}])


def _otlp(path: Path, turns: list[Turn]) -> None:
    """Each turn starts a new history, which every span of it repeats."""
    script = Script(GenAI())
    for prompt, steps in turns:
        with script.run(Agent("coder", "You mend code.", ["bash"], "steps"), prompt):
            for said, line, printed in steps:
                script.say(said, call := ToolCall("bash", {"command": line}))
                script.tool(call, printed)
    path.write_bytes(as_lines(script.spans))


def _inspect(path: Path, turns: list[Turn]) -> None:
    """Each turn starts a new history, as in `_otlp`."""
    run = inspect_ai.Run(old=True)
    for prompt, steps in turns:
        del run.talk[1:]
        run.say(prompt)
        for _, line, printed in steps:
            run.call("bash", {"command": line}, printed)
    _lines(path, [inspect_ai.header() | {"samples": [run.sample()]}])


def _opencode(path: Path, turns: list[Turn]) -> None:
    messages: list[Json] = []
    for prompt, steps in turns:
        messages.append(opencode.user(len(messages), opencode.text(prompt)))
        for said, line, printed in steps:
            at, facts = len(messages), {"output": printed, "exit": 0}
            call = opencode.tool("bash", at, at + 1, {"command": line}, output=printed, metadata=facts)
            messages.append(opencode.reply(at, at + 1, opencode.used(100, 10), opencode.text(said), call))
    _lines(path, [opencode.session("steps", *messages)])


def _exported(export: Callable[..., object]) -> Callable[[Path, list[Turn]], None]:
    def write(path: Path, turns: list[Turn]) -> None:
        _pi(source := path.with_name("source.jsonl"), turns)
        export(tl.open(source, cache=False), path, redact=False)

    return write


def _notes(path: Path, turns: list[Turn]) -> None:
    """For `PLUGIN`."""
    rows = (
        row for prompt, steps in turns for row in [{"asked": prompt}, *(step._asdict() for step in steps)]
    )
    _lines(path, [{"notes": 1}, *(row | {"at": at} for row, at in zip(rows, _times(), strict=False))])


PLUGIN = """
import orjson

name = "notes"


def matches(head):
    return head[0].startswith(b'{"notes":')


def read(lines):
    _header, *rows = map(orjson.loads, filter(None, lines))
    steps = [{"step_id": at, "timestamp": row["at"]} | step(at, row) for at, row in enumerate(rows, 1)]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "notes", "version": "1"}, "steps": steps}


def step(number, row):
    if "asked" in row:
        return {"source": "user", "message": row["asked"]}
    call = {"tool_call_id": f"c{number}", "function_name": "bash", "arguments": {"cmd": row["command"]}}
    seen = {"results": [{"source_call_id": f"c{number}", "content": row["printed"]}]}
    return {"source": "agent", "message": row["said"], "tool_calls": [call], "observation": seen}
"""
WRITERS: dict[str, Callable[[Path, list[Turn]], None]] = {
    "Codex": _codex, "pi": _pi, "Chat": _chat, "OTLP": _otlp, "Inspect": _inspect,
    "OpenCode export": _opencode, "ATIF": _exported(tl.Session.to_atif),
    "NDJSON": _exported(tl.Session.to_ndjson), "A plugin": _notes,
}  # fmt: skip
