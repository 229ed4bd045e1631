"""One v2 session as steps, as events and as an archive."""

import hashlib
import io
import tarfile
from collections.abc import Iterator

import zstandard

from ..png import bar_chart
from .v1 import Case
from .writer import MODEL, Json, Tally, at, json_lines

_AGENT = {
    "name": "coder",
    "model": {"name": MODEL, "provider": "anthropic", "reasoning_effort": "low"},
    "system_instructions": "Be brief.",
    "tools": [{"name": "bash", "description": "Run a command.", "input_schema": {"type": "object"}}],
}


def cases() -> Iterator[Case]:
    yield from (_trajectories(), _events(), _archive())


def row(kind: str, trajectory: str, /, **body: object) -> Json:
    return {"type": kind, "session_id": "tides", "trajectory_id": trajectory, kind: body}


def meta(document_type: str) -> Json:
    return {"type": "meta", "meta": {"schema_version": "ATIF-v2.0", "document_type": document_type}}


def text(value: str) -> list[Json]:
    return [{"text": value}]


def _step(trajectory: str, number: int, source: str, said: str, time: float, **more: object) -> Json:
    return row(
        "step", trajectory, step_id=number, source=source, content=text(said), start_time=at(time), **more
    )


def _trajectories() -> Case:
    tally = Tally()
    first = tally.request("root", 1000, 0, 900, 60, 20) | {"duration_ms": 1500, "time_to_first_token_ms": 400}
    first |= {"response_id": "r1", "retry_count": 1, "cost_usd": 0.005, "input_tokens": "1000"}
    spawn = {"subagent": {"trajectory_id": "child", "usage": {"total_input_tokens": 300}}}
    actions = [
        {
            "action_id": "a",
            "name": "bash",
            "arguments": {"command": "make"},
            "output": text("No rule."),
            "errored": True,
            "start_time": at(3),
            "end_time": at(4),
        },
        {"action_id": "a.1", "parent_action_id": "a", "name": "cc", "output": text("ok")},
        {
            "action_id": "b",
            "name": "delegate",
            "output": text("Fine."),
            "canonical": spawn,
            "end_time": at(8),
        },
        {
            "action_id": "c",
            "name": "fetch",
            "output": text("A summary."),
            "canonical": {"mcp": {"server_name": "web"}},
            "metrics": tally.request("root", 200, None, None, 15),
        },
        {"action_id": "d", "type": "system", "name": "reminder", "output": text("Stay in the repository.")},
    ]
    for failed in (True, False, False):
        tally.call(failed)
    compaction = {"boundary": "replace", "summary": "The build failed.", "step_id_start": 2, "step_id_end": 2}
    rows = [
        meta("trajectories"),
        {"type": "session", "session_id": "tides", "session": {"title": "Build the tide tables"}},
        row("trajectory", "root", agent=_AGENT, status="completed", step_count=5),
        _step("root", 1, "user", "Build it.", 0),
        _step("root", 2, "agent", "Building.", 1, end_time=at(8), actions=actions, metrics=first),
        row(
            "trajectory",
            "child",
            parent_trajectory_id="root",
            parent_reason="subagent",
            agent={"name": "reviewer"},
        ),
        _step("child", 1, "user", "Review it.", 4),
        _step("root", 3, "user", "Use the script instead.", 20),
        _step(
            "child",
            2,
            "agent",
            "Fine.",
            5,
            end_time=at(7),
            metrics=tally.request("child", 300, None, None, 10),
        ),
        _step(
            "root",
            4,
            "system",
            "",
            21,
            compaction=compaction,
            metrics=tally.request("root", 1200, 900, 0, 25),
        ),
        _step("root", 5, "agent", "Built.", 23, metrics=tally.request("root", 400, 0, 0, 5)),
        row("trajectory", "undone", parent_trajectory_id="root", parent_reason="rewind", parent_step_id=2),
        _step("undone", 1, "user", "Build it.", 0, original_trajectory_id="root"),
        _step(
            "undone",
            2,
            "agent",
            "Building.",
            1,
            actions=actions,
            metrics=first,
            original_trajectory_id="root",
        ),
        _step("undone", 3, "user", "Delete the Makefile.", 10),
        _step("undone", 4, "agent", "Deleted.", 11, metrics=tally.request("root", 1100, 900, 0, 8)),
        row(
            "trajectory",
            "more",
            parent_trajectory_id="root",
            parent_reason="continuation",
            parent_steps_excluded=True,
        ),
        _step("more", 6, "agent", "Also tested.", 30, metrics=tally.request("root", 420, 0, 0, 6)),
        row("extension", "root", namespace="org.example", data={"score": 1}),
    ]
    why = "Interleaved trajectories, a rewind with copies, a tool's own request and a continuation."
    return {"steps.atif.jsonl": json_lines(rows)}, tally.case(
        "steps", "steps.atif.jsonl", why, subtools=1, turns=4
    )


def _events() -> Case:
    tally = Tally()
    tally.call(True)
    tally.call(False)
    calls = [{"action_id": name, "name": "bash", "arguments": {"command": name}} for name in ("make", "ls")]
    early = {"input_tokens": 800, "output_tokens": 1}
    fragments: list[Json] = [
        {"trajectory": {"agent": _AGENT}},
        {"step": {"source": "user", "content": text("Build it.")}},
        {"response_id": "r1", "step": {"source": "agent", "content": text("Buil"), "metrics": early}},
        {
            "response_id": "r1",
            "step": {"source": "agent", "content": text("ding."), "actions": calls, "metrics": early},
        },
        {"action": {"action_id": "ls", "output": text("Makefile")}},
        {"action": {"action_id": "make", "output": text("No "), "errored": True}},
        {"action": {"action_id": "make", "output": text("rule."), "errored": False}},
        {"step": {"source": "agent", "metrics": tally.request("root", 800, None, None, 45)}},
        {
            "step": {
                "source": "agent",
                "content": text("I give up."),
                "metrics": tally.request("root", 900, None, None, 4),
            }
        },
        {"branch": {"after_event_id": "e7", "reason": "retry"}},
        {"step": {"source": "agent", "content": text("The Makefile ")}},
        {"step": {"source": "agent", "content": text("has no rule."), "stop_reason": "completed"}},
        {"step": {"source": "agent", "metrics": tally.request("root", 900, None, None, 12)}},
        {"trajectory": {"status": "completed"}},
    ]
    rows = [
        row("event", "root", event_id=f"e{n}", timestamp=at(n), **each) for n, each in enumerate(fragments)
    ]
    content = json_lines([meta("events"), *rows[:6], rows[3], *rows[6:]])
    why = "Streamed fragments with growing usage, a repeated event, late metrics and a retry."
    return {"events.atif-e.jsonl": content}, tally.case("events", "events.atif-e.jsonl", why, turns=1)


def _archive() -> Case:
    tally, members = Tally(), {"atif.jsonl": b""}

    def blob(content: bytes, media_type: str) -> Json:
        digest = hashlib.sha256(content).hexdigest()
        members[uri := f"blobs/sha256/{digest[:2]}/{digest}"] = content
        return {"digest": f"urn:sha256:{digest}", "uri": uri, "media_type": media_type}

    output = [
        {
            "text": "05:42 …",
            "truncated_fields": {"text": {"blob": blob(b"05:42 high\n11:58 low", "text/plain")}},
        },
        {"source": blob(bar_chart([4, 1], limit=3, height=16), "image/png")},
    ]
    tally.call(False)
    action = {"action_id": "a", "name": "bash", "output": output}
    reply = _step(
        "root", 2, "agent", "", 1, actions=[action], metrics=tally.request("root", 500, None, None, 9)
    )
    header = row("trajectory", "root", agent=_AGENT)
    members["atif.jsonl"] = json_lines(
        [meta("trajectories"), header, _step("root", 1, "user", "Show the tides.", 0), reply]
    )
    files = {"archive.atif.tar.zst": zstandard.compress(tar_of(members))}
    return files, tally.case("archive", "archive.atif.tar.zst", "A truncated result and an image, as blobs.")


def tar_of(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()
