"""ATIF v2: trajectories, events and archives."""

import hashlib
import io
import json
import tarfile
from datetime import UTC, datetime, timedelta

import pytest

import trajledger as tl
from tests.atif_logs import case, causes, opened_as, shown, texts_sent
from tests.support import FIXTURES, store_of


def at(seconds):
    return (datetime(2026, 10, 1, 9, tzinfo=UTC) + timedelta(seconds=seconds)).isoformat()


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def row(kind, trajectory, /, **body):
    return {"type": kind, "session_id": "tides", "trajectory_id": trajectory, kind: body}


def meta(document_type):
    return {"type": "meta", "meta": {"schema_version": "ATIF-v2.0", "document_type": document_type}}


def text(value):
    return [{"text": value}]


def tar_of(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def log(tmp_path):
    return lambda *rows, **options: opened_as(
        tmp_path / "log", json_lines([meta("trajectories"), *rows]), **options
    )


def step(trajectory, number, tokens=10, **more):
    said = {"source": "agent", "content": text(f"{trajectory}{number}"), "metrics": {"input_tokens": tokens}}
    return row("step", trajectory, step_id=number, **said | more)


def child(name, parent, reason, **more):
    return row("trajectory", name, parent_trajectory_id=parent, parent_reason=reason, **more)


def events(*fragments):
    return [row("event", "a", event_id=f"e{n}", timestamp=at(n), **each) for n, each in enumerate(fragments)]


@pytest.mark.parametrize("kind", ["session", "trajectory"])
def test_the_working_folder_is_that_of_the_environment(log, kind):
    session = log(row(kind, "a", environments=[{"os": "linux"}, {"cwd": "/tides"}]), step("a", 1))
    assert session.metadata["cwd"] == "/tides"


def test_model_time_is_not_the_step_s_time():
    session = case("steps")
    first = session.requests.iloc[0]
    assert first[["duration_ms", "ttft_ms", "attempts", "provider"]].tolist() == [1500, 400, 2, "anthropic"]
    assert session.detail(first["key"])["options"] == {"reasoning_effort": "low"}
    assert session.tools["kind"].tolist() == ["tool", "subtool", "tool", "mcp"]
    timed = session.tools.dropna(subset="duration_ms")[["duration_ms", "timing"]]
    assert timed.to_numpy().tolist() == [[1000, "recorded"], [5500, "estimated"]]
    assert session.agents["spawned_by"][1] == session.tools["key"][2]


def test_a_rewind_is_a_branch_in_event_order_with_inputs_of_its_own():
    session = case("steps")
    prompts = session.records.query("kind == 'user' and agent == 'main'")
    assert prompts["preview"].tolist() == ["Build it.", "Delete the Makefile.", "Use the script instead."]
    assert prompts["branch"].notna().tolist() == [False, True, False]
    undone = session.requests.dropna(subset="branch").index.item()
    assert texts_sent(session, undone)[-2:] == ["Stay in the repository.", "Delete the Makefile."]
    assert texts_sent(session) == ["Build it.", "The build failed.", "Use the script instead.", "Built."]


def test_a_branch_of_a_branch_starts_where_it_says(log):
    delta = {"parent_steps_excluded": True}
    session = log(
        *(step("a", n) for n in (1, 2, 3)),
        *(child("b", "a", "retry", **delta), step("b", 3)),
        *(child("c", "b", "rewind", **delta), step("c", 2)),
    )
    replies = session.requests["key"].map(lambda key: session.detail(session.detail(key)["result"])["text"])
    sent = {said: texts_sent(session, number) for number, said in enumerate(replies)}
    assert (sent["b3"], sent["c2"], sent["a3"]) == (["a1", "a2"], ["a1"], ["a1", "a2"])
    assert session.totals()["agents"] == 1


def test_events_fold_into_steps():
    session = case("events")
    assert shown(session, "preview", "result_preview", "status")[2:] == [
        ["Building.", None, "ok"],
        ['{"command":"make"}', "No rule.", "error"],
        ['{"command":"ls"}', "Makefile", "ok"],
        ["I give up.", None, "ok"],
        ["The Makefile has no rule.", None, "ok"],
    ]
    assert session.requests["branch"].notna().tolist() == [False, True, False]
    assert session.tools["duration_ms"].tolist() == [3000, 1000]


def test_a_branch_with_no_target_starts_over_and_a_later_one_can_go_back(log):
    one, two = ({"step": {"source": "user", "content": text(said)}} for said in "12")
    for more, live in (([], "2"), ([{"branch": {"after_event_id": "e0"}}], "1")):
        records = log(*events(one, two | {"branch": {}}, *more)).records
        assert records[records["branch"].isna()].query("kind == 'user'")["preview"].item() == live


def test_a_compaction_can_be_the_first_step_after_a_rewind(log):
    said = [{"step": {"source": "user", "content": text(each)}} for each in "123"]
    cut = {"compaction": {"summary": "One.", "event_id_start": "e0", "event_id_end": "e0"}}
    reply = {"step": {"source": "agent", "content": text("Yes.")}}
    session = log(*events(*said, {"branch": {"after_event_id": "e1"}, "step": cut}, reply))
    assert texts_sent(session) == ["One.", "2"]


def test_a_reply_that_still_streams_is_unfinished(log):
    session = log(
        *events({"step": {"source": "agent", "content": text("Hel"), "metrics": {"output_tokens": 1}}})
    )
    assert session.requests[["status", "output_is_lower_bound"]].to_numpy().tolist() == [["unfinished", True]]


def test_a_lost_header_a_torn_line_and_unknown_rows_spare_the_rest(tmp_path):
    _, *lines = (FIXTURES / "atif/events.atif-e.jsonl").read_bytes().splitlines(keepends=True)
    session = opened_as(tmp_path / "log", b"".join([*lines, b'{"type":"new"}\n' * 2, b'{"type":"ev']))
    assert (session.totals(), session.complete) == (case("events").totals(), False)
    assert session.problems["position"].tolist() == [len(lines) + 1, len(lines) + 3]


def test_fewer_steps_than_promised_is_cut_short(log):
    session = log(row("trajectory", "a", step_count=2), step("a", 1))
    assert (session.complete, causes(session)) == (False, "a has 1 of its 2 steps")


def test_a_fork_is_a_session_of_its_own_unless_the_log_says_otherwise(log):
    fork = [child("b", "a", "fork"), step("b", 1, original_trajectory_id="a"), step("b", 2, 5)]
    assert log(step("a", 1), *fork).totals()["input_tokens"] == 15
    apart = [step("a", 1), *(each | {"session_id": "other"} for each in fork)]
    assert log(*apart, session="other").totals()["input_tokens"] == 5
    with pytest.raises(tl.TrajledgerError, match="holds 2 sessions"):
        log(*apart)


def test_a_cycle_of_parents_and_a_backward_clock_cost_nothing(log):
    backward = step("b", 1, start_time=at(5), end_time=at(4))
    session = log(child("a", "b", "subagent"), child("b", "a", "subagent"), step("a", 1), backward)
    assert (session.totals()["input_tokens"], session.totals()["agents"]) == (20, 2)
    assert "cycle" in causes(session)
    assert "went back by 1000 ms" in causes(session)


def test_another_model_s_share_is_a_charge(log):
    shares = [{"model_name": "big", "input_tokens": 70}, {"model_name": "small", "input_tokens": 30}]
    session = log(step("a", 1, model={"name": "big"}, metrics={"input_tokens": 100, "granular": shares}))
    (charge,) = store_of(session).loaded().main.blocks[0].requests[0].charges
    assert (charge.model, charge.usage.input_tokens, session.totals()["input_tokens"]) == ("small", 30, 100)


def test_a_rejected_or_interrupted_call_is_cancelled_though_it_is_flagged(log):
    actions = [
        {"name": "f", "errored": True, "approval": {"decision": "rejected"}},
        {"name": "f", "errored": True, "output": text("aborted by user")},
        {"name": "f"},
        {"name": "f", "errored": True},
    ]
    session = log(step("a", 1, actions=actions, stop_reason="cancelled", error="Interrupted."))
    assert session.tools["status"].tolist() == ["cancelled"] * 3 + ["error"]
    assert (session.requests["status"].item(), session.totals()["tool_errors"]) == ("cancelled", 1)


def test_an_archive_gives_its_blobs():
    session = case("archive")
    detail = session.detail(session.tools["key"].item())
    assert (detail["result"], session.tools["result_chars"].item()) == ("05:42 high\n11:58 low", 20)
    assert store_of(session).log.image(detail["images"][0]["id"]).startswith(b"\x89PNG")


@pytest.mark.parametrize(("known", "want"), [(b"whole", "whole"), (b"a guess", "wh")])
def test_a_blob_is_read_only_if_it_has_its_digest(log, tmp_path, known, want):
    (tmp_path / "blob").write_bytes(b"whole")
    blob = {"uri": "blob", "digest": f"urn:sha256:{hashlib.sha256(known).hexdigest()}"}
    detail = log(step("a", 1, content=[{"text": "wh", "truncated_fields": {"text": {"blob": blob}}}])).detail(
        "main/1"
    )
    assert (detail["text"], bool(detail["other"])) == (want, want == "wh")


def test_an_archive_that_is_cut_short_keeps_its_whole_lines(tmp_path):
    content = json_lines([meta("trajectories"), step("a", 1), step("a", 2)])
    archive = tar_of({"atif.jsonl": content, "blobs/x": b"x" * 2000})
    for cut, requests in ((512 + len(content) - 9, 1), (2500, 2)):
        session = opened_as(tmp_path / "cut", archive[:cut])
        assert session.totals()["requests"] == requests
        assert "cut short" in causes(session)
