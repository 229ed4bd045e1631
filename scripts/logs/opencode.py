"""OpenCode's sessions as exports, and the databases and trees that hold the same."""

import json
import sqlite3
from contextlib import closing
from typing import Any

from .writer import Files, Json

START = 1_790_000_000_000
CREDENTIAL = "only-for-the-provider"
_SESSION = "(id TEXT PRIMARY KEY, parent_id, title, directory, version, time_created, time_updated)"
SCHEMA = f"""
CREATE TABLE credential (value);
INSERT INTO credential VALUES ('{{"key":"{CREDENTIAL}"}}');
CREATE TABLE session {_SESSION};
CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, data);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, data);
CREATE TABLE session_v2 {_SESSION};
CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, seq, data);
CREATE TABLE session_part (message_id, session_id, ordinal, data, PRIMARY KEY (message_id, ordinal));
CREATE INDEX a ON session (parent_id);
CREATE INDEX b ON message (session_id, time_created, id);
CREATE INDEX c ON part (session_id);
CREATE INDEX d ON session_v2 (parent_id);
CREATE INDEX e ON session_message (session_id, seq);
CREATE INDEX f ON session_part (session_id, message_id, ordinal);
"""


def times(**seconds: float) -> Json:
    return {"time": {name: START + round(1000 * at) for name, at in seconds.items()}}


def used(fresh: int, output: int, reasoning: int = 0, read: int = 0) -> Json:
    cache = {"read": read, "write": 0}
    return {"tokens": {"input": fresh, "output": output, "reasoning": reasoning, "cache": cache}}


def session(name: str, *messages: Json, at: float = 0, **facts: Any) -> Json:
    """Ids fall as time goes on, as they do where their clock wraps around."""
    for number, message in enumerate(messages):
        message.get("info", message).setdefault("id", f"msg_{name}{9999 - number}")
        for index, part in enumerate(message.get("parts", ())):
            part["id"] = f"prt_{name}{9999 - number}{index:02}"
    info = {"id": f"ses_{name}", "title": f"The {name}", "directory": "/work/kiln", "version": "1.19.0"}
    return {"info": info | times(created=at, updated=at + 100) | facts, "messages": list(messages)}


def text(words: str, **more: Any) -> Json:
    return {"type": "text", "text": words, **more}


def user(at: float, *parts: Json) -> Json:
    return {"info": {"role": "user"} | times(created=at), "parts": list(parts)}


def reply(at: float, until: float, usage: Json, *parts: Json, **more: Any) -> Json:
    finish = "tool-calls" if any(part["type"] == "tool" for part in parts) else "stop"
    info = {"role": "assistant", "modelID": "claude-sonnet-4-5", "providerID": "anthropic", "finish": finish}
    steps = [{"type": "step-start"}, *parts, {"type": "step-finish"} | usage]
    return {"info": info | times(created=at, completed=until) | usage | more, "parts": steps}


def tool(name: str, at: float, until: float, given: Json, **state: Any) -> Json:
    state = {"status": "error" if "error" in state else "completed", "input": given} | state
    return {"type": "tool", "tool": name, "callID": "call_0", "state": times(start=at, end=until) | state}


def first_kind() -> list[Json]:
    diff = "Index: kiln.py\n===\n--- kiln.py\n+++ kiln.py\n@@ -3,2 +3,2 @@\n-900\n-900\n+950\n+950\n"
    edit = {"filePath": "/work/kiln/kiln.py", "oldString": "900", "newString": "950", "replaceAll": True}
    rejected = "The user rejected permission to use this specific tool call with the following feedback: No."
    main = session(
        "firing",
        user(1, text("Raise the heat."), text("Contents of kiln.py", synthetic=True)),
        reply(
            2, 40, used(100, 10, 5),
            {"type": "reasoning", "text": "Test first."} | times(start=3, end=4),
            tool("bash", 5, 7, {"command": "pytest"}, output="no heat", metadata={"exit": 1}),
            tool("read", 5, 6, {"filePath": "/work/kiln/cone.py"}, error="File not found"),
            tool("edit", 5, 40, edit, output="Done.", metadata={"diff": diff, "filediff": {"patch": diff}}),
            cost=0.25,
        ),
        user(20, text("Mind the glaze.")),
        reply(
            41, 50, used(20, 10, read=100),
            tool("task", 42, 49, {"description": "Glaze", "prompt": "Check the glaze."}, output="Fine.",
                 metadata={"sessionId": "ses_glaze"}),
            tool("bash", 42, 50, {"command": "rm log"}, error=rejected),
        ),
        reply(51, 53, used(20, 10, read=120), text("It is hotter.")),
        user(60, {"type": "compaction", "auto": False, "tail_start_id": "msg_firing9995"}),
        reply(61, 63, used(150, 10), text("The heat was raised."), summary=True),
        user(70, text("Cool it.")),
        reply(71, 73, used(0, 0), text("Cool"), error={"name": "MessageAbortedError", "data": {}}),
        user(79, text("The following tool was executed by the user", synthetic=True)),
        reply(80, 81, used(0, 0)) | {"parts": [tool("bash", 80, 81, {"command": "ls"}, output="kiln.py")]},
    )  # fmt: skip
    child = session(
        "glaze",
        user(43, text("Check the glaze.")),
        reply(44, 48, used(30, 10), text("Fine.")),
        at=42.5, parentID="ses_firing", title="Glaze (@general subagent)",
    )  # fmt: skip
    return [main, child]


def second_kind() -> Json:
    def row(kind: str, at: float, **more: Any) -> Json:
        return {"type": kind} | times(created=at) | more

    def call(name: str, at: float, given: Json, **state: Any) -> Json:
        state = {"status": "error" if "error" in state else "completed", "input": given} | state
        timed = times(created=at, ran=at + 0.5, completed=at + 4)
        return {"type": "tool", "id": f"call_{at}", "name": name, "state": state} | timed

    model = {"model": {"id": "gpt-5", "providerID": "openai"}}
    ran = call("shell", 204, {"command": "make"}, content=[text("no rule"), text("Exited with code 2")])
    ran["state"]["metadata"] = {"exit": 2}
    declined = {"type": "aborted", "message": "The user declined this tool call"}
    return session(
        "wheel",
        row("user", 190, text="Centre the clay."),
        row("assistant", 191, content=[text("Centred.")], finish="stop", **model, **used(40, 5)),
        row("user", 201, text="Spin it."),
        row("assistant", 202, content=[text("On."), ran], finish="tool-calls", **model, **used(50, 5, 3))
        | times(created=202, streamed=205, completed=208),
        row("assistant", 209, content=[call("write", 210, {"path": "a", "content": "b"}, error=declined)],
            error={"type": "aborted", "message": "Step interrupted"}, **model, **used(10, 5, read=50))
        | times(created=209, streamed=211, completed=214),
        row("idle", 215, outcome="interrupted"),
        row("compaction", 220, status="completed", reason="auto", summary="Spun.", **model, **used(70, 5)),
        row("system", 221, text="The tools have changed."),
        row("shell", 222, command="ls", output={"output": "clay"}),
        row("user", 230, text="Faster."),
        row("assistant", 231, content=[], error={"type": "api", "message": "Busy", "status": 503}, **model)
        | times(created=231, completed=232),
        row("idle", 232, outcome="failed"),
        at=200, version="2.2.0",
    )  # fmt: skip


def insert(database: sqlite3.Connection, saved: Json) -> None:
    """Replaces the rows that are there. A reply's first item goes into the table of parts."""

    def put(table: str, *values: Any) -> None:
        row = [json.dumps(each) if isinstance(each, dict) else each for each in values]
        database.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)

    def without(value: Json, *names: str) -> Json:
        return {name: each for name, each in value.items() if name not in names}

    info, name = saved["info"], saved["info"]["id"]
    facts = [info.get(each) for each in ("id", "parentID", "title", "directory", "version")]
    is_first_kind = all("parts" in message for message in saved["messages"])
    put("session" if is_first_kind else "session_v2", *facts, *info["time"].values())
    for seq, message in enumerate(saved["messages"]):
        said = message.get("info", message)
        if is_first_kind:
            put("message", said["id"], name, said["time"]["created"], without(said, "id"))
            for part in message["parts"]:
                put("part", part["id"], said["id"], name, without(part, "id"))
        else:
            if content := said.get("content"):
                put("session_part", said["id"], name, 0, content[0])
                said = said | {"content": content[1:]}
            put("session_message", said["id"], name, said["type"], seq, without(said, "id", "type"))


def database_of(*sessions: Json) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(f"PRAGMA page_size = 512; {SCHEMA}")
        for saved in sessions:
            insert(database, saved)
        database.commit()
        return database.serialize()


def tree_of(*sessions: Json) -> Files:
    files = {}
    for saved in sessions:
        files[f"session/kiln/{(name := saved['info']['id'])}"] = saved["info"]
        for message in saved["messages"]:
            files[f"message/{name}/{message['info']['id']}"] = message["info"]
            files |= {f"part/{message['info']['id']}/{part['id']}": part for part in message["parts"]}
    return {f"storage/{name}.json": json.dumps(value).encode() for name, value in files.items()}
