"""Cursor's transcripts: what they hold, and that nothing else is made up."""

import shutil

import pandas as pd

import trajledger as tl
from tests.support import FIXTURES, assert_same_tables

ROOT = FIXTURES / "cursor"
(LOG,) = ROOT.glob("loom/*/*.jsonl")


def test_who_said_it_and_when():
    loom = tl.open(LOG)
    said = loom.records.query("agent == 'main' and kind in ('user', 'context')")
    assert said["name"].fillna("person").tolist() == [
        *("person", "attached_files", "person", "harness", "person", "person")
    ]
    assert loom.detail(said["key"].iloc[0])["text"] == loom.metadata["title"] == "Tune the loom."
    turns = loom.turns.query("agent == 'main'")
    assert turns["start"].tolist() == [
        pd.Timestamp(f"2026-10-02T{at}Z") for at in ("06:35", "07:01", "08:00")
    ]
    assert turns["status"].tolist() == ["ok", "cancelled", "error"]
    assert loom.interventions["kind"].tolist() == ["steer", "interrupt"]
    assert loom.detail(loom.records["key"][2])["text"] == "I will look."


def test_calls_have_actions_and_diffs_but_no_results():
    loom = tl.open(LOG)
    tools = loom.tools.query("agent == 'main'")
    assert tools["action"].tolist() == ["search", "read", "agent", "agent", "edit", "other", "shell"]
    assert tools["target"].dropna().tolist() == ["*.py", *["/work/loom/loom.py"] * 2, "make cloth"]
    assert tools[["kind", "name"]].iloc[5].tolist() == ["mcp", "mcp__mill__order"]
    assert tools["status"].tolist() == ["ok"] * 6 + ["cancelled"]
    assert "-silk\n+wool" in loom.detail(loom.edits["key"].item())["diff"]
    assert loom.agents.iloc[1][["label", "spawned_by"]].tolist() == ["Count threads", tools["key"].iloc[2]]
    assert "'Lost' is missing" in loom.problems["cause"].item()
    assert tools["result_chars"].isna().all()
    assert loom.findings().empty


def test_the_minute_of_a_prompt_gives_nothing_a_duration():
    loom = tl.open(LOG)
    for table in (
        loom.records,
        loom.requests,
        loom.turns,
        loom.agents,
        tl.scan(LOG).sessions,
    ):
        assert table["duration_ms"].isna().all()
    assert loom.records["start"].isna().all()
    assert loom.time_split()["duration_ms"].isna().all()
    assert tl.scan(LOG).sessions["start"].item() == loom.turns["start"].min()


def test_keys_hold_when_the_end_of_a_turn_is_removed_again(tmp_path):
    lines, path = LOG.read_bytes().splitlines(keepends=True), tmp_path / "log.jsonl"
    path.write_bytes(b"".join(lines[:5]))
    live = tl.open(path)
    assert live.tools["status"].tolist()[-2:] == ["unfinished"] * 2
    path.write_bytes(b"".join(lines[:7]))
    live.refresh()
    assert set(live.tools["status"]) == {"ok"}
    path.write_bytes(b"".join(lines[:6] + lines[7:]))
    live.refresh()
    assert_same_tables(live, tl.open(path))
    assert live.tools["key"].tolist() == tl.open(LOG).tools.query("agent == 'main'")["key"].tolist()


def test_only_the_transcripts_of_a_home_are_opened(home):
    project = home / ".cursor/projects/work-loom"
    shutil.copytree(ROOT / "loom", project / "agent-transcripts")
    shutil.copytree(ROOT / "loom", project.with_name("empty") / "terminals")
    for decoy in (project / "mcp-auth.json", home / ".cursor/mcp.json"):
        shutil.copy(ROOT / "early.jsonl", decoy)
    assert tl.discover()[["format", "session", "title"]].to_numpy().tolist() == [
        ["cursor", LOG.stem, "Tune the loom."]
    ]
    for folder in (None, home, home / ".cursor", project.parent, project):
        assert tl.scan(folder).sessions[["id", "agents"]].to_numpy().tolist() == [[LOG.stem, 2]]
