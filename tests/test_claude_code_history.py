"""Rewinds, compactions, copies and model input of a Claude Code transcript."""

import pytest

from tests.claude_code import line, read, reply, result, use, user, visible
from tests.every_format import opened

FIRST = (user("u1", 0, "One"), reply("a1", 1, "1"))
SECOND = (user("u2", 2, "Two"), reply("a2", 3, "2"))

SUMMARY = user("sum", 40, "Summary", isCompactSummary=True)
CAVEAT = user("caveat", 25, "<local-command-caveat>Ignore", isMeta=True)
COMPACT = user("command", 25, "<command-name>/compact</command-name>")


def abandoned(session):
    return [text for text, branch in visible(session, "preview", "branch") if branch]


def said_before(session, name):
    return [message.text for message in session.model_input(f"main/request/{name}").messages]


def boundary(uuid, second, parent, **facts):
    fields = {"subtype": "compact_boundary", "logicalParentUuid": parent, "compactMetadata": facts}
    return line("system", uuid, second, parentUuid=None, **fields)


def test_a_second_prompt_from_one_point_leaves_a_branch_that_still_counts(tmp_path):
    session = read(tmp_path, *FIRST, *SECOND, user("u3", 4, "Three", parentUuid="a1"), reply("a3", 5, "3"))
    assert abandoned(session) == ["Two", "2"]
    assert session.totals()["requests"] == 3
    assert said_before(session, "msg_a2") == ["One", "1", "Two"]
    assert said_before(session, "msg_a3") == ["One", "1", "Three"]


def test_a_rewind_is_seen_through_notices_and_to_the_very_start(tmp_path):
    hook = line("progress", "p", 4, parentUuid="a1")
    assert abandoned(read(tmp_path, *FIRST, *SECOND, hook, user("u3", 5))) == ["Two", "2"]
    assert abandoned(read(tmp_path, *FIRST, user("u2", 2, parentUuid=None))) == ["One", "1"]


def test_fanning_out_lost_parents_and_loops_are_no_branches(tmp_path):
    session = read(
        tmp_path,
        *FIRST,
        user("u2", 2, parentUuid="later"),
        reply("a", 3, use("t"), use("w")),
        result("r", 4, "t"),
        result("q", 5, "w", parentUuid="a"),
        line("system", "e", 6, subtype="api_error", parentUuid="r"),
        reply("later", 7, parentUuid="r"),
        user("u3", 8, parentUuid="e"),
        user("same-time", 8, "Also", parentUuid="e"),
        user("own", 9, parentUuid="own"),
        user("other-session", 10, parentUuid=None, sessionId="t"),
    )
    assert abandoned(session) == []
    assert [m.role for m in session.model_input("main/request/msg_later").messages][-2:] == ["tool", "tool"]


def test_the_last_line_decides_which_of_two_terminals_is_live(tmp_path):
    session = read(
        tmp_path,
        *FIRST,
        user("left", 2, "Left"),
        user("right", 3, "Right", parentUuid="a1"),
        reply("b", 4, "R"),
        reply("c", 5, "L", parentUuid="left"),
    )
    assert abandoned(session) == ["Right", "R"]
    assert said_before(session, "msg_c") == ["One", "1", "Left"]
    assert session.requests["turn"].tolist() == [1, 3, 2]


def test_a_uuid_that_comes_again_is_a_repeat_only_if_its_content_is(tmp_path):
    other = reply("a1", 2, "Other", id="n")
    session = read(tmp_path, *FIRST, *FIRST, other, other)
    assert visible(session, "preview") == [("One",), ("1",), ("Other",)]


def test_a_compaction_is_a_record_that_replaces_all_but_what_it_keeps(tmp_path):
    kept = {"headUuid": "u2", "tailUuid": "a2"}
    session = read(
        tmp_path,
        *FIRST,
        *SECOND,
        boundary("c", 30, "a2", trigger="auto", preTokens=900, durationMs=20_000, preservedSegment=kept),
        user("sum", 30, "Summary", isCompactSummary=True),
        reply("a3", 32),
    )
    assert (session.totals()["requests"], session.totals()["input_tokens"], len(session.turns)) == (3, 369, 2)
    assert visible(session, "kind", "preview", "duration_ms")[-2:] == [
        ("compaction", "Summary", 20_000),
        ("assistant", "Done.", 2000),
    ]
    assert session.detail("main/c")["replaced"] == ["main/u1", "main/reply/msg_a1"]
    assert said_before(session, "msg_a3") == ["Summary", "Two", "2"]


@pytest.mark.parametrize(
    ("facts", "before", "after", "want"),
    [
        ({"trigger": "auto"}, [user("u", 10)], [], (2, 30_000, "estimated")),
        ({"trigger": "auto", "durationMs": 9000}, [user("u", 10)], [], (2, 9000, "recorded")),
        ({"trigger": "manual"}, [], [CAVEAT, COMPACT], (None, 15_000, "estimated")),
        ({"trigger": "manual"}, [CAVEAT, COMPACT], [], (2, 15_000, "estimated")),
        ({"trigger": "manual", "durationMs": 9000}, [], [CAVEAT, COMPACT], (None, 9000, "recorded")),
        ({"trigger": "manual"}, [], [], (None, None, "estimated")),
    ],
)
def test_a_compactions_turn_and_span_leave_out_the_users_time(tmp_path, facts, before, after, want):
    compaction = boundary("c", 40, [*FIRST, *before][-1]["uuid"], **facts)
    session = read(tmp_path, *FIRST, *before, compaction, SUMMARY, *after, reply("a", 41))
    rows = visible(session, "kind", "turn", "duration_ms", "timing")
    assert [row[1:] for row in rows if row[0] == "compaction"] == [want]
    assert session.requests["turn"].tolist() == [1, len(session.turns)]


def test_failures_before_a_compaction_are_no_attempts_of_the_request_after_it(tmp_path):
    failure = line("system", "e", 5, subtype="api_error")
    compaction = boundary("c", 40, "e", trigger="auto")
    session = read(tmp_path, user("u", 0), failure, compaction, SUMMARY, reply("a", 41))
    assert session.requests[["attempts", "duration_ms"]].to_numpy().tolist() == [[1, 1000]]


@pytest.mark.parametrize(
    ("lines", "given"),
    [
        ([boundary("c", 40, "a1", trigger="manual"), SUMMARY], ["Summary"]),
        ([CAVEAT | {"parentUuid": "a1"}], ["One", "1", "<local-command-caveat>Ignore"]),
    ],
)
def test_a_command_right_after_a_rewind_is_on_the_new_branch(tmp_path, lines, given):
    session = read(tmp_path, *FIRST, *SECOND, *lines, COMPACT, reply("a3", 41))
    assert abandoned(session) == ["Two", "2"]
    assert said_before(session, "msg_a3")[:-1] == given


def test_a_rewind_to_before_a_compaction_brings_the_old_context_back(tmp_path):
    compaction = boundary("c", 4, "a2"), user("sum", 4, "Summary", isCompactSummary=True)
    session = read(
        tmp_path, *FIRST, *SECOND, *compaction, user("u3", 5, "Three", parentUuid="a1"), reply("a3", 6)
    )
    assert abandoned(session) == ["Two", "2", "Summary"]
    assert said_before(session, "msg_a3") == ["One", "1", "Three"]


def test_messages_that_a_compaction_writes_again_are_in_the_input_once():
    session = opened("claude-code/compactions")
    last = session.requests.iloc[-1]
    given = session.model_input(last["key"])
    assert [m.part for m in given.messages] == ["context", "user", "calls", "result", "result", "reply"]
    assert last["start"] == session.records.query("kind == 'compaction'")["end"].iloc[-1]
    assert session.detail(last["key"].replace("request", "reply"))["text"] == "Nothing else has changed."
    assert abandoned(session) == []


def test_an_input_is_partial_and_names_its_records_and_tools():
    session = opened("claude-code/split-lines")
    given = session.model_input(session.requests["key"][1])
    assert (given.fidelity, given.system, given.tools) == ("partial", None, None)
    assert [(m.role, m.name) for m in given.messages] == [
        ("user", None),
        ("assistant", "Read, Read"),
        ("tool", "Read"),
        ("tool", "Read"),
    ]
    assert [m.key for m in given.messages] == session.records["key"][:4].tolist()
    assert [b["type"] for b in given.messages[1].blocks] == ["reasoning", "text", "tool_call", "tool_call"]


def test_marked_copies_are_inherited():
    assert opened("claude-code/branched").records["inherited"].tolist() == [True] * 5 + [False] * 5
