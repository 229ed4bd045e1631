"""A Claude Code session's files: its sub-agents, its saved output, its folder and its home."""

import json

import pytest

import trajledger as tl
from scripts.tally_claude_code import tally
from tests.claude_code import line, read, read_every_way, reply, result, use, user, write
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


def quoted(uuid, inner):
    data = {"type": "agent_progress", "agentId": "c", "message": inner}
    return line("progress", uuid, 3, data=data, parentToolUseID="t")


def sized(tokens):
    return {"input_tokens": tokens, "output_tokens": 1}


def completed(tokens=700, **fields):
    told = {"status": "completed", "agentId": "c", "content": [{"type": "text", "text": "Nine."}]}
    return result("r", 9, "t", "Nine.", toolUseResult=told | {"usage": sized(tokens)}, **fields)


ASKED = user("u", 0), reply("a", 1, TASK, stop="tool_use")
WORK = (
    user("c0", 2, "Count them."),
    reply("c1", 3, use("x", "Read"), id="m", stop=None, usage=sized(500), model="claude-small"),
    reply("c2", 4, use("y", "Read"), id="m", stop=None, usage=sized(500), model="claude-small"),
    result("c3", 5, "x", "four jars"),
    result("c4", 6, "y", "No such file", failed=True),
)
QUOTED = [quoted(f"p{number}", each) for number, each in enumerate(WORK)]
CLOSING = reply("c5", 8, "Nine.", stop=None, usage=sized(700))
ENDS_EARLY = "the log of sub-agent c ends before its last request, which is not counted"


@pytest.mark.parametrize("before_result", [5, 2, 0])
def test_a_sub_agent_that_is_only_quoted_counts_with_its_closing_reply(tmp_path, before_result):
    work = *QUOTED[:before_result], completed(), *QUOTED[before_result:]
    session = read_every_way(tmp_path, *ASKED, *work, user("v", 10), reply("b", 11))
    own = session.requests.query("agent == 'c'")[["model", "input_tokens", "status"]]
    assert own.to_numpy().tolist() == [["claude-small", 500, "ok"], ["claude-small", 700, "ok"]]
    assert session.tools["status"].tolist() == ["ok", "ok", "error"]
    assert (tree(session), len(session.problems)) == ([("Count", "main", "Count")], 0)
    assert session.detail("c/reply/r")["text"] == "Nine."
    assert session.search("Nine.")["key"].tolist() == ["main/call/t", "c/reply/r"]
    assert session.search("no such file")["key"].tolist() == ["c/call/y"]
    assert session.view(query="four jars", agent="c").records["key"].tolist() == ["c/call/x"]


def test_a_usage_of_zeros_is_not_recorded(tmp_path):
    zeros = reply("c1", 3, use("x", "Read"), stop=None, usage={"input_tokens": 0, "output_tokens": 0})
    session = read(tmp_path, *ASKED, QUOTED[0], quoted("p1", zeros), completed())
    assert session.requests.query("agent == 'c'")["input_tokens"].isna().tolist() == [True, False]
    assert session.totals()["requests_without_usage"] == 1


def test_a_closing_reply_that_is_quoted_too_counts_once(tmp_path):
    session = read(tmp_path, *ASKED, *QUOTED, quoted("p9", CLOSING), completed())
    assert session.requests.query("agent == 'c'")["input_tokens"].tolist() == [500, 700]


@pytest.mark.parametrize("is_joined", [False, True])
def test_a_sub_agents_own_lines_replace_what_is_quoted(tmp_path, is_joined):
    session = read(tmp_path, *ASKED, *QUOTED, completed())
    assert session.totals()["requests"] == 3
    path = tmp_path / ("s.jsonl" if is_joined else "s/subagents/agent-c.jsonl")
    write(path, *WORK, CLOSING, mode="a", isSidechain=True, agentId="c")
    session.refresh()
    assert session.requests["key"].tolist() == ["main/request/msg_a", "c/request/m", "c/request/msg_c5"]
    assert_same_tables(session, tl.open(tmp_path / "s.jsonl"))


@pytest.mark.parametrize("model", [None, "claude-small"])
def test_a_sub_agent_that_only_its_result_tells_of_has_its_last_request(tmp_path, model):
    told = completed()
    told["toolUseResult"]["resolvedModel"] = model
    session = read_every_way(tmp_path, *ASKED, told, user("v", 10), reply("b", 11))
    own = session.requests.query("agent == 'c'")
    assert own[["input_tokens", "status"]].to_numpy().tolist() == [[700, "ok"]]
    assert own["model"].dropna().tolist() == ([model] if model else [])
    assert (tree(session), session.totals()["agents"]) == ([("Count", "main", "Count")], 2)
    assert session.detail("c/reply/r")["text"] == "Nine."
    assert session.problems["cause"].tolist() == [
        "the log of sub-agent c is missing, and this one has only its last request"
    ]


@pytest.mark.parametrize(("before", "after"), [(0, 0), (3, 0), (1, 2)])
def test_a_slice_that_begins_after_the_call_has_the_closing_reply(tmp_path, before, after):
    lines = (*QUOTED[:before], completed(), *QUOTED[before : before + after], reply("b", 11))
    session = read_every_way(tmp_path, *lines)
    own = session.requests.query("agent == 'c'")
    assert session.agents["parent"].dropna().tolist() == ["main"]
    assert own["input_tokens"].tolist()[-1:] == [700]
    assert len(own) == (2 if before else 1)


def test_a_fork_does_not_count_a_closing_reply_that_it_took_over(tmp_path):
    copied = completed() | {"forkedFrom": {"sessionId": "p", "messageUuid": "r"}}
    assert read(tmp_path, copied, user("v", 10), reply("b", 11)).totals()["requests"] == 1


def test_a_closing_reply_alone_has_a_place_in_time_and_no_duration(tmp_path):
    again = reply("b", 5001, use("t2", "Agent", description="Again", prompt="Go on."), stop="tool_use")
    told = result("r2", 5009, "t2", toolUseResult=completed(900)["toolUseResult"])
    session = read_every_way(tmp_path, *ASKED, completed(), user("v", 5000), again, told)
    requests = session.requests
    assert requests["agent"].tolist() == ["main", "c", "main", "c"]
    assert (requests["start"] - requests["start"][0]).dt.total_seconds().tolist() == [0, 9, 5000, 5009]
    assert requests["duration_ms"].isna().tolist() == [False, True, False, True]
    assert tree(session) == [("Count", "main", "Count")]


def test_a_sub_agents_file_that_ends_early_is_a_problem_in_a_slice_without_the_call(tmp_path):
    child(tmp_path, "c", *WORK)
    assert ENDS_EARLY in read(tmp_path, completed(), reply("b", 11)).problems["cause"].tolist()
    assert ENDS_EARLY not in read(tmp_path, completed(500), reply("b", 11)).problems["cause"].tolist()


@pytest.mark.parametrize("whole", ["a", "b"])
def test_a_scan_misses_no_sub_agent_that_another_copy_has(tmp_path, whole):
    for name in "ab":
        write(tmp_path / name / "s.jsonl", *ASKED, completed())
    assert len(tl.scan(tmp_path).problems) == 1
    child(tmp_path / whole, "c", *WORK, CLOSING)
    runs = tl.scan(tmp_path)
    assert (runs.totals()["requests"], runs.problems["cause"].tolist()) == (3, [])


def test_a_sub_agents_file_that_ends_early_is_a_problem_until_it_is_whole(tmp_path):
    child(tmp_path, "c", *WORK)
    assert read(tmp_path, *ASKED).problems.empty
    assert read(tmp_path, *ASKED, completed(500)).problems.empty
    session = read(tmp_path, *ASKED, completed())
    assert session.problems["cause"].tolist() == [ENDS_EARLY]
    child(tmp_path, "c", CLOSING, mode="a")
    session.refresh()
    assert session.problems.empty


def test_a_sub_agents_own_file_replaces_its_result(tmp_path):
    session = read(tmp_path, *ASKED, completed())
    assert session.totals()["requests"] == 2
    child(tmp_path, "c", *WORK, CLOSING)
    session.refresh()
    assert session.requests["key"].tolist() == ["main/request/msg_a", "c/request/m", "c/request/msg_c5"]
    assert session.problems.empty


def test_a_sub_agent_that_left_no_usage_is_missed(tmp_path):
    launched = result("r", 9, "t", toolUseResult={"status": "async_launched", "agentId": "c"})
    session = read(tmp_path, *ASKED, launched)
    assert session.totals()["requests"] == 1
    assert session.problems["cause"].tolist() == ["the log of sub-agent c is missing or unreadable"]


def notified(status):
    return user("n", 9, f"<task-notification>\n<task-id>c</task-id>\n<status>{status}</status>")


@pytest.mark.parametrize(
    ("told", "status"),
    [
        (completed(), "ok"),
        (notified("completed"), "ok"),
        (notified("failed"), "unfinished"),
        (result("r", 9, "t", toolUseResult={"status": "async_launched", "agentId": "c"}), "unfinished"),
    ],
)
def test_the_parent_tells_whether_a_last_reply_without_a_stop_reason_ended(tmp_path, told, status):
    child(tmp_path, "c", WORK[0], reply("c1", 3, use("x"), stop="tool_use"), WORK[3], CLOSING)
    session = read(tmp_path, *ASKED)
    assert session.requests["status"].iloc[-1] == "unfinished"
    write(tmp_path / "s.jsonl", told, mode="a")
    session.refresh()
    assert session.requests["status"].iloc[-1] == session.turns["status"].iloc[-1] == status
    assert_same_tables(session, tl.open(tmp_path / "s.jsonl"))


def test_a_relays_one_id_makes_no_sub_agents_response_a_copy(tmp_path):
    child(tmp_path, "c", WORK[0], reply("c1", 3, id="relay", usage=sized(500)))
    session = read(tmp_path, user("u", 0), reply("a", 1, TASK, id="relay", usage=sized(900)))
    assert session.agents["input_tokens"].tolist() == [900, 500]


def model_call(name, second, tokens, last="a", source="compact"):
    sent = {"model": "claude-x", "from": {"runs": [{"first": "u", "last": last}]}}
    came = {"requestId": name, "stop_reason": "end_turn", "usage": sized(tokens)}
    call = {"type": "model_call", "source": source}
    return (
        line("attachment", f"{name}0", second, attachment=call | {"sent": sent}),
        user(f"{name}1", second, "Sum up.", isMeta=True),
        line("attachment", f"{name}2", second + 2, attachment=call | {"came": came}),
    )


def test_the_calls_for_a_summary_are_requests_of_the_agent_whose_lines_they_sum_up(tmp_path):
    boundary = line("system", "b", 20, subtype="compact_boundary", compactMetadata={"trigger": "auto"})
    child(tmp_path, "c", WORK[0], reply("c1", 3), boundary | {"uuid": "cb"})
    session = read(tmp_path, *ASKED, boundary, user("s", 20, "So far.", isCompactSummary=True))
    assert session.totals()["requests"] == 2
    calls = (
        *model_call("first", 10, 800),
        *model_call("childs", 13, 300, last="c1"),
        *model_call("title", 15, 50, source="title"),
        *model_call("again", 18, 900),
    )
    path = tmp_path / "s/subagents/model-calls/calls.jsonl.record"
    write(path, *calls, isSidechain=True, agentId="model-calls")
    session.refresh()
    made = session.requests.query("purpose == 'compaction'")[["agent", "input_tokens", "duration_ms"]]
    assert sorted(made.to_numpy().tolist()) == [["c", 300, 7000], ["main", 800, 2000], ["main", 900, 2000]]
    assert session.agents["agent"].tolist() == ["main", "c"]
    assert session.problems["cause"].str.endswith("are not counted (1)").tolist() == [True]
    assert "Sum up." in json.dumps(session.detail("main/request/again")["raw"])
    assert tl.scan(tmp_path).totals() == session.totals()


def test_the_separate_tally_agrees_with_a_scan(tmp_path):
    write(tmp_path / "s.jsonl", *ASKED, *QUOTED, completed())
    for folder in (tmp_path, FIXTURES / "claude-code/story"):
        sizes, totals = [size for each in tally(folder).values() for size in each], tl.scan(folder).totals()
        assert (len(sizes), sum(sizes)) == (totals["requests"], totals["input_tokens"])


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
        ([user("c", 0, "<command-name>/exit</command-name>"), reply("r", 0, model="<synthetic>")], "Hello"),
        ([{"type": "summary", "summary": "Another session", "leafUuid": "elsewhere"}], "Hello"),
        ([user("h", 0, "Operation stopped by hook: busy")], "Hello"),
        ([line("attachment", f"h{n}", 0, attachment={"content": "x" * 9000}) for n in range(3)], "Hello"),
    ],
)
def test_a_listing_is_titled_by_the_first_prompt_that_reaches_the_model(home, opening, title):
    write(home / ".claude/projects/-shop/s.jsonl", *opening, user("u", 1, "Hello"), reply("a", 2))
    assert tl.discover()["title"].tolist() == [title]
    assert tl.open(home / ".claude").agents["label"].tolist() == [title]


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


@pytest.mark.parametrize(("name", "place"), [("s", "whole"), ("fork", "whole"), ("s", "astray")])
@pytest.mark.parametrize("is_quoted", [False, True])
def test_a_scan_knows_a_closing_reply_again_in_the_sub_agents_own_file(tmp_path, name, place, is_quoted):
    call, sizes = "toolu_01HqW7xKp3NvB9sZtY4eRc", {"input_tokens": 700, "output_tokens": 40}
    told = {"status": "completed", "agentId": "c", "content": [], "usage": sizes}
    work = (
        WORK[0],
        reply("c1", 3, use("x"), id="msg_01AbCdEfGhJkLmNpQrStUv", usage=sized(500), model="claude-small"),
        result("c3", 5, "x"),
        reply("c5", 8, id="msg_01ZyXwVuTsRqPnMlKjHgFe", usage=sized(700), model="claude-small"),
    )
    main = (
        user("u", 0),
        reply("a", 1, TASK | {"id": call}, id="msg_01KdP4sVn8QwZr2TyXb6Gm", stop="tool_use"),
        *(quoted(f"p{at}", each) | {"parentToolUseID": call} for at, each in enumerate(work[:3] * is_quoted)),
        result("7c9e6679-7425-40de-944b-e07fc1f90ae7", 9, call, toolUseResult=told),
    )
    child(tmp_path / place, "c", *work)
    write(tmp_path / "whole/s.jsonl", *main)
    write(tmp_path / f"alone/{name}.jsonl", *(each | {"sessionId": name} for each in (*main, user("v", 10))))
    runs = tl.scan(tmp_path)
    assert runs.requests[["model", "input_tokens"]].sort_values("input_tokens").to_numpy().tolist() == [
        ["claude-x", 123],
        ["claude-small", 500],
        ["claude-small", 700],
    ]
    assert runs.totals()["input_tokens"] == sum(sum(each) for each in tally(tmp_path).values()) == 1323
    assert runs.totals()["agents"] == 2
    alone = tl.open(tmp_path / f"alone/{name}.jsonl")
    for export in (alone.to_ndjson(tmp_path / "export.ndjson"), alone.to_atif(tmp_path / "export.json")):
        assert tl.scan([tmp_path / place, export.path]).totals()["input_tokens"] == 1323
    export = tl.open(tmp_path / place).to_atif(tmp_path / "own.json")
    assert tl.scan([tmp_path / "alone", export.path]).totals()["input_tokens"] == 1323
