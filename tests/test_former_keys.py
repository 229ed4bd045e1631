"""A stored key of a record that only repeated another leads to the one that stays."""

import pytest

import trajledger as tl
from scripts.logs.codex.thread import Thread
from tests.claude_code import reply, user, write
from tests.codex import read
from tests.test_otlp import opened, result, said, span, talk
from tests.test_otlp_frameworks import ASKED, framework, looks, sdk, written

__all__ = ["opened", "written"]


def keys_of(session, kind):
    frame = session.requests if kind == "request" else session.records.query("kind == @kind")
    return frame["key"].tolist()


@pytest.mark.parametrize("kind", ["assistant", "request"])
def test_a_request_that_two_libraries_report(written, kind):
    (former,) = keys_of(tl.open(written(framework("a", 0, 9))), kind)
    session = tl.open(written(framework("a", 0, 9), sdk("x", 1, 8)))
    (current,) = keys_of(session, kind)
    view = session.view(state={"version": 1, "selected": former, "shown": [former]})
    assert former != current == view.selected == session.detail(former)["key"]
    assert view.state["shown"] == [current]


def test_a_result_that_was_taken_for_context(opened):
    asked = [*ASKED, looks(("fc_1", "up"))]
    first, second = (
        span("a", None, 0, 1, talk(ASKED, asked[1])),
        span("b", None, 2, 3, talk([*asked, result("call_1", "Oak")], said("Done."))),
    )
    session = opened(first, second)
    message = keys_of(session, "assistant")[1].replace("reply:", "message:") + ":2"
    assert [session.detail(key)["key"] for key in (message, "main/call:call_1")] == ["main/call:fc_1"] * 2
    with pytest.raises(tl.TrajledgerError, match="has no key"):
        session.view(state={"version": 1, "selected": "main/call:call_2"})


def test_a_count_of_codex_that_was_taken_for_a_request_or_for_none(tmp_path):
    thread = Thread("a", "legacy")
    thread.ask("One.")
    thread.answer("Yes.", (10, 0, 1))
    session = read(tmp_path, thread)
    (request,), event = keys_of(session, "request"), keys_of(session, "event")[0]
    assert session.detail(request.removesuffix("/request"))["key"] == request
    assert session.detail(f"{event}/request")["key"] == event


def test_a_request_that_a_fork_copied(tmp_path):
    lines = user("u", 0), reply("a", 1, requestSessionId="parent"), user("v", 2), reply("b", 3)
    write(path := tmp_path / "s.jsonl", *lines)
    session = tl.open(path)
    copy = keys_of(session, "assistant")[0]
    former = copy.replace("/reply/", "/request/")
    assert former not in keys_of(session, "request")
    assert session.view(state={"version": 1, "selected": former}).selected == copy
