"""Claude Code transcripts written line by line."""

import json

import trajledger as tl
from tests.support import assert_same_tables, at, paged, store_of

USAGE = {
    "input_tokens": 3,
    "cache_read_input_tokens": 100,
    "cache_creation_input_tokens": 20,
    "output_tokens": 7,
}


def line(kind, uuid, second, **fields):
    return {
        "type": kind,
        "uuid": uuid,
        "timestamp": at(second * 1000).isoformat(),
        "sessionId": "s",
        **fields,
    }


def user(uuid, second, content="Go on.", **fields):
    return line("user", uuid, second, message={"role": "user", "content": content}, **fields)


def reply(uuid, second, *blocks, id=None, stop="end_turn", usage=USAGE, model="claude-x", **fields):
    content = [
        {"type": "text", "text": each} if isinstance(each, str) else each for each in blocks or ["Done."]
    ]
    message = {
        "id": id or f"msg_{uuid}",
        "model": model,
        "content": content,
        "stop_reason": stop,
        "usage": usage,
    }
    return line("assistant", uuid, second, message=message, **fields)


def use(call_id, name="Bash", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(uuid, second, call_id, content="ok", failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}
    return user(uuid, second, [block], **fields)


def write(path, *lines, mode="w", **shared):
    """Each line is the child of the one before, unless it names its parent."""
    path.parent.mkdir(parents=True, exist_ok=True)
    parent = None
    with path.open(mode, encoding="utf-8") as file:
        for each in lines:
            file.write(json.dumps({"parentUuid": parent, **shared, **each}) + "\n")
            parent = each.get("uuid", parent)
    return path


def read(folder, *lines):
    return tl.open(write(folder / "s.jsonl", *lines))


def read_every_way(folder, *lines):
    """Whole, once it is known to read the same in small pages, and as it grows line by line."""
    path = write(folder / "s.jsonl", *lines)
    first, *rest = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first)
    growing = tl.open(path)
    for each in rest:
        growing.totals()
        with path.open("ab") as file:
            file.write(each)
        growing.refresh()
    whole, in_pages = tl.open(path), paged(path, 900)
    first_keys = {record.key for agent in store_of(in_pages).loaded().agents for record in agent.records()}
    assert first_keys <= set(whole.records["key"])
    for other in (growing, in_pages):
        assert_same_tables(other, whole)
    return whole


def visible(session, *columns):
    rows = session.records.query("kind != 'event'")[list(columns)].astype(object)
    return [tuple(row) for row in rows.where(rows.notna(), None).to_numpy()]
