"""A Claude Code session's files: its sub-agents, its saved output, its folder and its home."""

import json

import pytest

import trajledger as tl
from tests.claude_code import line, read, reply, result, use, user, write
from tests.every_format import opened
from tests.support import FIXTURES, Browser, assert_same_tables, paged, store_of

TASK = use("t", "Agent", description="Count", prompt="Count them.")


def child(folder, name, *lines, mode="w"):
    path = folder / f"s/subagents/agent-{name}.jsonl"
    return write(path, *lines, mode=mode, isSidechain=True, agentId=name)


def tree(session):
    """Each sub-agent's label, its parent's, and what its call asked for."""
    agents = session.agents.set_index("agent")
    labels = {**agents["label"].to_dict(), "main": "main"}
    calls = agents["spawned_by"].dropna().map(lambda key: session.detail(key)["arguments"]["description"])
    return [
        (labels[name], labels[parent], calls.get(name)) for name, parent in agents["parent"].dropna().items()
    ]


@pytest.mark.parametrize("layout", ["inline", "flat"])
def test_parallel_sub_agents_are_tied_to_their_calls(layout):
    session = opened(f"claude-code/{layout}-agents")
    assert sorted(tree(session)) == [("in Ghent", "main", "in Ghent"), ("in Leiden", "main", "in Leiden")]
    assert session.agents["requests"].tolist() == [4, 2, 2]


def test_sub_agents_nest_and_need_no_call():
    assert tree(opened("claude-code/nested-agents")) == [
        ("Survey the shop", "main", "Survey the shop"),
        ("Count the cellar", "Survey the shop", "Count the cellar"),
        ("Count the attic", "main", "Count the attic"),
        ("workflow-subagent", "main", None),
    ]


def test_a_sub_agent_opens_alone_with_those_that_it_started():
    name = opened("claude-code/nested-agents").agents["agent"][1]
    session = tl.open(next((FIXTURES / "claude-code/nested-agents").rglob(f"agent-{name}.jsonl")))
    assert tree(session) == [("Count the cellar", "main", "Count the cellar")]
    assert (session.totals()["requests"], len(session.problems)) == (4, 0)


def test_sub_agents_that_claim_each_other_still_count(tmp_path):
    for own, other in ("ab", "ba"):
        asked = reply(f"{own}1", 2, use(own, "Agent", prompt="?"))
        child(tmp_path, own, user(own, 1), asked, result(f"{own}2", 3, own, f"agentId: {other}"))
    assert read(tmp_path, user("u", 0), reply("r", 1)).totals()["agents"] == 3


def test_flat_files_of_another_session_stay_out(tmp_path):
    for name, owner in (("ours", "s"), ("theirs", "t")):
        lines = (each | {"sessionId": owner} for each in (user(f"{name}0", 1), reply(name, 2)))
        write(tmp_path / f"agent-{name}.jsonl", *lines, isSidechain=True, agentId=name)
    assert read(tmp_path, user("u", 0)).agents["agent"].tolist() == ["main", "ours"]


def test_usage_that_a_parent_only_quotes_is_not_counted_but_is_missed(tmp_path):
    quoted = {"type": "agent_progress", "agentId": "gone", "message": reply("x", 2)}
    session = read(tmp_path, user("u", 0), reply("a", 1, TASK), line("progress", "p", 2, data=quoted))
    assert session.totals()["requests"] == 1
    assert session.problems["cause"].tolist() == ["the log of sub-agent gone is missing or unreadable"]


def test_an_unreadable_sub_agent_is_a_problem(tmp_path):
    child(tmp_path, "a").write_text("not JSON\n")
    assert read(tmp_path, user("u", 0)).problems["cause"].str.contains("its usage is missing").tolist() == [
        True
    ]


def test_a_running_sub_agent_is_picked_up_and_tied_by_its_prompt(tmp_path):
    session = read(tmp_path, user("u", 0), reply("a", 1, TASK, stop="tool_use"))
    assert session.totals()["agents"] == 1
    path = child(tmp_path, "c")
    session.refresh()
    child(tmp_path, "c", user("c0", 2, "Count them."), reply("c1", 3))
    session.refresh()
    assert tree(session) == [("Count", "main", "Count")]
    assert_same_tables(session, tl.open(path.parents[2]))


def test_a_copy_goes_to_the_main_agent_even_if_it_is_read_first(tmp_path):
    shared = user("u2", 2), reply("a2", 3, use("t"))
    child(tmp_path, "aside", *shared, user("c", 4), reply("d", 5))
    session = read(tmp_path, user("u1", 0), reply("a1", 1))
    assert session.agents["requests"].tolist() == [1, 2]
    write(tmp_path / "s.jsonl", shared[0] | {"parentUuid": "a1"}, shared[1], mode="a")
    session.refresh()
    assert session.agents[["requests", "tool_calls"]].to_numpy().tolist() == [[2, 1], [1, 0]]
    assert_same_tables(session, tl.open(tmp_path))


def test_the_last_page_shows_the_inline_sub_agents_in_it(tmp_path):
    side = (
        each | {"isSidechain": True} for each in (user("c", 4, "Count them.", parentUuid=None), reply("d", 5))
    )
    lines = user("u", 0, "x" * 3000), reply("a", 1), user("v", 2), reply("b", 3, TASK), *side
    session = paged(write(tmp_path / "s.jsonl", *lines), 2500)
    snapshot = store_of(session).loaded()
    assert (snapshot.whole, [agent.label for agent in snapshot.agents]) == (False, [None, "Count"])
    assert tree(session) == [("Count", "main", "Count")]


def test_saved_output_is_shown_and_searched_but_is_not_the_result():
    session = opened("claude-code/oddities")
    key = session.tools["key"][1]
    assert session.tools["result_chars"][1] == len(session.detail(key)["result"]) < 200
    assert Browser(session.view()).detail(key)["call"]["progress"]["text"].endswith("the last leaf\n")
    assert session.view(query="last leaf").records["key"].tolist() == [key]


def test_no_path_or_link_leads_out_of_the_store(tmp_path):
    store, outside = (
        tmp_path / "project",
        write(tmp_path / "private.jsonl", user("p", 0, "private"), reply("q", 1)),
    )
    for folder, name in (("tool-results", "link.txt"), ("subagents", "agent-link.jsonl")):
        (store / "s" / folder).mkdir(parents=True)
        (store / "s" / folder / name).symlink_to(outside)
    paths = ("/x/tool-results/link.txt", "/x/tool-results/../../../private.jsonl", str(outside))
    results = (
        result(f"r{n}", 2, f"t{n}", f"<persisted-output>\nSaved to: {path}\n") for n, path in enumerate(paths)
    )
    session = read(store, user("u", 0), reply("a", 1, *(use(f"t{n}") for n in range(3))), *results)
    browser = Browser(session.view())
    assert [browser.detail(key)["call"]["progress"] for key in session.tools["key"]] == [None] * 3
    assert session.totals()["agents"] == 1


def test_a_sessions_folder_opens_the_session():
    (folder,) = (path for path in (FIXTURES / "claude-code/nested-agents").iterdir() if path.is_dir())
    assert_same_tables(tl.open(folder), opened("claude-code/nested-agents"))


def test_many_long_lines_of_state_may_come_first(tmp_path):
    titles = [{"type": "summary", "summary": "tea " * 2000, "leafUuid": str(n)} for n in range(40)]
    path = tmp_path / "log"
    path.write_text("".join(json.dumps(each) + "\n" for each in (*titles, user("u", 0), reply("a", 1))))
    assert tl.open(tmp_path).totals()["requests"] == 1


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ([user("c", 0, "<command-name>/clear</command-name>")], "Hello"),
        ([user("c", 0, "<command-name>/review</command-name>"), reply("r", 0)], "/review"),
        ([line("attachment", f"h{n}", 0, attachment={"content": "x" * 9000}) for n in range(3)], "Hello"),
    ],
)
def test_a_listing_is_titled_by_the_first_prompt_that_reaches_the_model(home, opening, title):
    write(home / ".claude/projects/-shop/s.jsonl", *opening, user("u", 1, "Hello"), reply("a", 2))
    assert tl.discover()["title"].tolist() == [title]


def test_the_output_of_print_mode_is_another_format(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text(json.dumps({"type": "system", "subtype": "init", "session_id": "s", "uuid": "u"}))
    with pytest.raises(tl.TrajledgerError, match="unknown format"):
        tl.open(path)


@pytest.mark.parametrize("project", ["-home-dev", "C--Users-dev"])
def test_only_the_projects_of_a_home_are_opened_and_listed(tmp_path, monkeypatch, project):
    name = "0b0e5d1c-7a52-4c3e-9d41-5f6a7b8c9d0e"
    write(tmp_path / "beside-the-credentials.jsonl", user("x", 0) | {"sessionId": "x"})
    write(tmp_path / f"projects/{project}/{name}.jsonl", user("u", 0, "Hello", cwd="/shop"), reply("a", 1))
    side = tmp_path / f"projects/{project}/{name}/subagents/agent-c.jsonl"
    write(side, user("c", 2), reply("d", 3), isSidechain=True, agentId="c")
    assert tl.open(tmp_path).totals()["agents"] == 2
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    listed = tl.discover()[["format", "session", "title", "cwd"]]
    assert listed.to_numpy().tolist() == [["claude-code", name, "Hello", "/shop"]]
