import json

import pytest

import trajledger as tl
from tests.every_format import opened
from tests.support import FIXTURES, assert_same_tables
from trajledger._store.cache import readings

SUMS = (FIXTURES / "copilot-cli/sums.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
EVENTS = (FIXTURES / "copilot-cli/home/session-state/lamp-1/events.jsonl").read_text(encoding="utf-8")


def test_approvals_rejections_and_aborts():
    session = opened("copilot-cli/home")
    shell = session.tools.query("name == 'bash'")[["status", "wait_ms", "duration_ms", "exit_code"]].fillna(
        -1
    )
    assert shell.to_numpy().tolist() == [
        ["ok", 30_000, 2000, 2],
        ["cancelled", 5000, 0, -1],
        ["cancelled", 6000, 0, -1],
    ]
    assert session.interventions[["kind", "text"]].fillna("").to_numpy().tolist() == [
        *(["steer", "Count them too."], ["rejection", "Keep it."], ["interrupt", ""])
    ]
    assert session.turns.query("agent == 'main'")["status"].tolist() == ["ok", "cancelled", "error"]


def test_requests_edits_agents_and_metadata():
    session = opened("copilot-cli/home")
    assert set(session.requests["duration_ms"]) == {1000}
    assert "@@ -3,2 +3,3 @@" in session.detail("main/call/c2")["diff"]
    assert session.agents[["label", "spawned_by"]].iloc[1].tolist() == ["Count", "main/call/c3"]
    given = session.model_input(session.requests["key"].iloc[-1])
    assert (given.system, [each.text for each in given.messages]) == (
        "You mend lamps.",
        ["A lamp glows.", "Dust it."],
    )
    facts = [session.metadata[name] for name in ("title", "repo", "agent_version")]
    assert facts == ["Lamps: one's mended", "shop/lamp", "1.0.102"]


def test_early_releases_name_a_sub_agent_only_by_its_call(tmp_path):
    events = [json.loads(line) for line in EVENTS.splitlines()]
    for event in events:
        if event.pop("agentId", None) and event["type"] != "subagent.started":
            event["data"]["parentToolCallId"] = "c3"
    session = tl.open(events)
    assert session.totals() == opened("copilot-cli/home").totals()
    assert session.agents[["agent", "spawned_by", "turns"]].iloc[1].tolist() == ["c3", "main/call/c3", 1]


def test_input_that_is_only_a_sum_is_in_no_request():
    session = opened("copilot-cli/sums")
    assert session.requests["input_tokens"].fillna(-1).tolist() == [-1, 120, -1]
    assert session.requests["duration_ms"].iloc[0] == 3250
    assert session.costs()["cost_usd"].sum() == pytest.approx((310 * 0.25 + 110 * 0.025 + 37 * 2) / 1e6)


def test_a_sum_that_replies_follow_is_a_lower_bound(tmp_path):
    (path := tmp_path / "events.jsonl").write_text("".join(SUMS[:-1]))
    session = tl.open(path)
    assert (session.totals()["input_tokens"], session.totals()["output_tokens"]) == (220, 37)
    assert session.costs()["note"].iloc[-1].endswith("at least: the run went on")


@pytest.mark.parametrize("added", [0, 200])
def test_a_rewind_deletes_lines_of_a_log_that_is_open_or_cached(tmp_path, monkeypatch, added):
    monkeypatch.setattr(readings, "LEAST_BYTES", 0)
    (path := tmp_path / "events.jsonl").write_text(EVENTS)
    session = tl.open(path, cache=tmp_path / "cache")
    assert session.totals()["agents"] == 2
    after = [{"type": "user.message", "id": f"new{n}", "data": {"content": "Again."}} for n in range(added)]
    with path.open("r+") as file:
        file.write(
            "".join(EVENTS.splitlines(keepends=True)[:5] + [json.dumps(each) + "\n" for each in after])
        )
        file.truncate()
    session.refresh()
    fresh = tl.open(path, cache=False)
    assert (fresh.totals()["requests"], len(fresh.agents), len(fresh.turns)) == (1, 1, 1 + added)
    assert_same_tables(session, fresh)
    assert_same_tables(tl.open(path, cache=tmp_path / "cache"), fresh)


def test_an_autopilot_nudge_without_a_mark_is_context():
    said = [
        {"content": "Dust the lamp."},
        {"content": "", "transformedContent": "You have not yet marked the task as complete."},
        {"content": "", "transformedContent": "A file.", "attachments": [{"type": "file"}]},
    ]
    events = [{"type": "user.message", "data": each | {"agentMode": "autopilot"}} for each in said]
    records = tl.open([json.loads(SUMS[0]), *events]).records.query("kind != 'event'")
    assert records[["kind", "name", "turn"]].fillna({"name": ""}).to_numpy().tolist() == [
        *(["user", "", 1], ["context", "autopilot", 1], ["user", "", 2])
    ]
