"""No format claims another's file, and a log that only looks like a format does not open empty in silence."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

import trajledger as tl
from tests.every_format import ONE_OF_EACH, plain
from tests.support import FIXTURES
from trajledger._readers.built_in import READERS
from trajledger._readers.head import head_of
from trajledger._storage.files import open_lines
from trajledger._store import joined_logs

TIME = "2026-10-01T09:00:00Z"
CHAINED = {"uuid": "u1", "parentUuid": None, "sessionId": "s", "timestamp": TIME}
# How a log of each format begins, and its first prompt.
STARTS = {
    "claude-code": [
        CHAINED | {"type": "system", "subtype": "init"},
        CHAINED | {"uuid": "u2", "type": "user", "message": {"role": "user", "content": "Hello"}},
    ],
    "codex": [
        {"type": "session_meta", "timestamp": TIME, "payload": {"id": "s", "cwd": "/"}},
        {"type": "event_msg", "timestamp": TIME, "payload": {"type": "user_message", "message": "Hello"}},
    ],
    "copilot-cli": [
        {"type": "session.start", "data": {"sessionId": "s"}},
        {"type": "user.message", "data": {"content": 'Mend {"role":"assistant"}'}},
    ],
    "dsh": [
        {"type": "session", "version": 4, "id": "s", "createdAt": 1},
        {"type": "turn/start", "seq": 0, "time": 1, "data": {"turn": 1}},
    ],
    "gemini-cli": [{"sessionId": "s", "projectHash": "0f"}, {"id": "1", "type": "user", "content": "Hello"}],
    "pi": [
        {"type": "session", "id": "s", "cwd": "/", "timestamp": TIME},
        {"type": "message", "id": "1", "parentId": None, "message": {"role": "user", "content": "Hello"}},
    ],
    "qwen-code": [
        CHAINED | {"type": "system", "systemPayload": {}},
        CHAINED | {"uuid": "u2", "type": "user", "message": {"parts": [{"text": "Hello"}]}},
    ],
}
FOREIGN_REPLIES = [
    {"type": "turn", "data": {"speaker": "assistant", "said": "Good day"}},
    {"type": "sparrow", "data": {}, "content": "Good day", "tokens": {"input": 9, "output": 2}},
    {"type": "step.tool_call", "data": {"name": "ls"}},
]


def written(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def claims(path):
    """The formats that list a session in a file, or open it."""
    lines = open_lines(path)
    head, found = head_of(lines), set()
    for reader in READERS:
        try:
            if reader.list_file(path, head) or reader.open_file(path, lines, head, None):
                found.add(reader.format)
        except tl.TrajledgerError:
            found.add(reader.format)
    return found


def test_every_fixture_is_claimed_only_by_its_own_format():
    folders = defaultdict(set)
    for path in filter(Path.is_file, FIXTURES.glob("*/**/*")):
        found = claims(path)
        # Many formats hold a list of messages, so that reader is asked last.
        found = found - {"chat"} or found
        assert len(found) <= 1, path
        for form in found:
            folders[form].add(path.relative_to(FIXTURES).parts[0])
    assert folders.keys() >= STARTS.keys()
    # That of the annotations has an export.
    folders["ndjson"].discard("annotations")
    assert {form: names for form, names in folders.items() if len(names) > 1} == {}


@pytest.mark.parametrize("count", [1, 2], ids=["empty", "just started"])
@pytest.mark.parametrize("form", STARTS)
def test_a_session_that_has_only_begun_opens_with_no_problem(form, count, tmp_path):
    session = tl.open(written(tmp_path / "log.jsonl", STARTS[form][:count]))
    assert (session.metadata["format"], session.problems["cause"].tolist()) == (form, [])
    assert tl.scan(tmp_path).problems.empty


@pytest.mark.parametrize("reply", range(len(FOREIGN_REPLIES)))
@pytest.mark.parametrize("form", STARTS)
def test_a_relatives_log_is_a_problem_in_open_and_in_scan(form, reply, tmp_path):
    line = FOREIGN_REPLIES[reply] | {"id": "2", "uuid": "u3", "seq": 1, "time": 2, "timestamp": TIME}
    path = written(tmp_path / "log.jsonl", [*STARTS[form], line])
    for read in (tl.open(path), tl.scan(tmp_path)):
        assert read.problems["cause"].str.contains(f"looks like the format '{form}', but no reply").sum() == 1


def test_a_long_log_with_nothing_said_is_a_problem_in_any_dialect(tmp_path):
    rows = [
        STARTS["copilot-cli"][0],
        *({"type": "x", "id": n, "data": {"b": "Good day"}} for n in range(150)),
    ]
    (cause,) = tl.open(written(tmp_path / "log.jsonl", rows)).problems["cause"]
    assert "151 of its 151 records" in cause


def test_borrowed_lines_of_state_do_not_make_a_log_claude_codes(tmp_path):
    state = {"type": "file-history-snapshot", "messageId": "1"}
    said = {"type": "message", "id": "1", "sessionId": "s", "message": {"role": "user", "content": "Hello"}}
    path = written(tmp_path / "log.jsonl", [state, said])
    with pytest.raises(tl.TrajledgerError, match="JSON of an unknown format"):
        tl.open(path)
    assert tl.scan([path, FIXTURES / "pi/tree.jsonl"]).problems["cause"].str.contains("unknown format").all()


LINE_LOGS = [*ONE_OF_EACH[:7], "cursor/early.jsonl", "streams/claude.jsonl"]
OTHER_LOGS = [name for name in (*ONE_OF_EACH[7:], "streams/gemini.jsonl") if not name.endswith(".json")]


@pytest.mark.parametrize("first", LINE_LOGS)
def test_joined_logs_of_two_formats_give_a_first_problem_that_names_the_one_not_read(first, tmp_path):
    def format_in(name):
        return tl.open(FIXTURES / name).metadata["format"]

    for second in [name for name in (*LINE_LOGS, *OTHER_LOGS) if name != first]:
        start = plain(FIXTURES / first)
        (path := tmp_path / "log.jsonl").write_bytes(start + plain(FIXTURES / second))
        session = tl.open(path, cache=False)
        is_first_read = session.metadata["format"] == format_in(first)
        other, line = (second, start.count(b"\n") + 1) if is_first_read else (first, 1)
        assert session.problems["position"][0] == line, second
        assert f"another format ({format_in(other)!r}) begin at line {line}," in session.problems["cause"][0]


def test_an_append_to_a_joined_log_is_not_searched_for_another_format(tmp_path, monkeypatch):
    own, other = STARTS["claude-code"], STARTS["codex"]
    session = tl.open(path := written(tmp_path / "log.jsonl", [*own, *other]))
    assert list(session.problems["position"]) == [3]
    monkeypatch.setattr(joined_logs, "format_of", None)
    with path.open("a") as file:
        file.write("no JSON\n")
    session.refresh()
    assert list(session.problems["position"]) == [3, 5]


def test_another_format_is_found_between_two_logs_in_a_scan_and_once_it_is_appended(tmp_path):
    own, other = STARTS["claude-code"], STARTS["codex"]
    session = tl.open(path := written(tmp_path / "log.jsonl", own))
    assert session.problems.empty
    written(path, [*own, *other, own[1] | {"uuid": "u3", "parentUuid": "u2"}])
    with path.open("a") as file:
        file.write("no JSON\n")
    session.refresh()
    for read in (session, tl.scan(tmp_path)):
        assert list(read.problems["position"]) == [3, 6]
        assert "another format ('codex')" in read.problems["cause"][0]
