"""Codex threads that span several files: forks, sub-agents, reverts and copies."""

import itertools
import json
import linecache
import os
import sys
from contextlib import suppress

import pytest
import zstandard

import trajledger as tl
from scripts.logs.codex import threads
from scripts.logs.codex.rollout import T0, uuid7
from scripts.logs.codex.thread import Thread, spawn
from tests.codex import case, inputs_of, last_input, prompts_in, read, shown, written
from tests.support import paged, store_of

ASKED = ["How many teas are listed?", "And tins?"]


@pytest.mark.parametrize("style", ["early", "legacy", "paginated", "recorded"])
@pytest.mark.parametrize("has_parent", [True, False])
def test_a_fork_counts_only_its_own_work(tmp_path, style, has_parent):
    session = read(tmp_path, *threads.fork(style)[: 1 + has_parent])
    assert (inputs_of(session), len(session.tools), len(session.turns)) == ([1400], 0, 1)
    own = shown(session).query("not inherited and kind != 'system'")
    assert own["preview"].tolist() == ["And cups?", "Six."]
    assert session.records.query("inherited")["start"].isna().all()
    assert session.problems["cause"].str.contains("found from times").tolist() == [True] * (not has_parent)
    assert prompts_in(last_input(session)) == [*ASKED, "And cups?"]


def test_the_parents_turns_decide_where_the_ids_would_mislead(tmp_path):
    parent = threads.plain("legacy")
    fork = Thread("fork", start=parent.time, forked_from_id=parent.id, id=uuid7(parent.time + 10**7, "fast"))
    fork.copy_from(parent)
    fork.ask("And cups?", after=1)
    fork.answer("Six.", (1400, 0, 3))
    assert inputs_of(read(tmp_path, fork, parent)) == [1400]


def test_a_copy_without_counters_does_not_count_the_repeat_of_the_parents_last(tmp_path):
    parent = threads.plain("legacy")
    fork = Thread("fork", start=parent.time + 9, forked_from_id=parent.id)
    fork.copy_from(parent, with_counts=False)
    fork.ask("And cups?")
    fork.answer("Six.", (1400, 0, 3))
    assert inputs_of(read(tmp_path, fork, parent)) == [1400]


def test_pages_know_what_is_inherited(tmp_path):
    path = written(tmp_path, *threads.fork())
    store, whole = store_of(paged(path, 1)), tl.open(path).records.set_index("key")["inherited"]
    while not (snapshot := store.loaded()).whole:
        assert all(record.inherited == whole.get(record.key, False) for record in snapshot.main.records())
        store.older()


def test_sub_agents_are_found_on_any_day_and_linked_to_their_calls():
    session = case("family")
    agents = session.agents.set_index("label")
    assert agents["input_tokens"][["Curie", "Gauss", "Pascal"]].tolist() == [3300, 500, 1610]
    assert agents["parent"]["Gauss"] == agents["agent"]["Curie"]
    tasks = {name: session.detail(key)["arguments"] for name, key in agents["spawned_by"].dropna().items()}
    assert {name: task["message"] for name, task in tasks.items()} == {
        "Curie": "Count lids.",
        "Gauss": "Look in the cellar.",
        "Pascal": "Count cups.",
    }


def test_an_input_includes_the_history_that_a_rollout_points_at(tmp_path):
    root, _, pointer, _ = threads.family()
    given = last_input(read(tmp_path / "both", pointer, root))
    assert prompts_in(given) == [*ASKED, "Ask two helpers.", "Count cups."]
    assert given.missing == ["the tool definitions"]
    alone = read(tmp_path / "alone", pointer)
    assert (inputs_of(alone), prompts_in(last_input(alone))) == ([1610], ["Count cups."])
    assert "the history that is kept in another rollout" in last_input(alone).missing


def test_a_task_sent_as_mail_is_the_childs_prompt_and_an_activity_names_the_child(tmp_path):
    root = Thread("root", "recorded")
    root.ask("Delegate.")
    child = root.child("Curie")
    root.item({"type": "function_call", "name": "spawn_agent", "call_id": "c", "arguments": "{}"})
    root.completed({"type": "SubAgentActivity", "id": "c", "agent_thread_id": child.id})
    child.begin()
    child.item(
        {"type": "agent_message", "author": "/root", "content": [{"type": "input_text", "text": "Go."}]}
    )
    session = read(tmp_path, root, child)
    assert session.turns["prompt"].tolist() == ["Delegate.", "Go."]
    assert session.agents["spawned_by"][1] == session.tools["key"][0]


def test_a_child_is_reported_missing_until_its_file_appears(tmp_path):
    root = Thread("root")
    root.ask("Delegate.")
    child = root.child("Curie")
    root.respond("", spawn(child, "Go."), usage=(10, 0, 1))
    child.ask("Go.")
    child.answer("Gone.", (20, 0, 1))
    session = read(tmp_path, root)
    (tmp_path / child.path).write_bytes(child.content()[:50])
    session.refresh()
    assert session.problems["cause"].str.contains("is missing").tolist() == [True]
    written(tmp_path, child)
    session.refresh()
    assert (inputs_of(session), len(session.problems)) == ([10, 20], 0)


def test_cycles_of_parents_and_of_bases_end(tmp_path):
    pair = [
        Thread(
            own, id=own, parent_thread_id=other, history_base={"thread_id": other, "end_ordinal_exclusive": 9}
        )
        for own, other in (("first", "second"), ("second", "first"))
    ]
    for thread in pair:
        thread.ask("Who began?")
        thread.answer("You.", (10, 0, 1))
    session = read(tmp_path, *pair)
    assert session.totals()["agents"] == 2
    assert prompts_in(last_input(session)) == ["Who began?"]


@pytest.mark.parametrize("opened", [0, 1])
def test_a_reverted_thread_is_one_session_from_either_file(tmp_path, opened):
    files = threads.reverted()
    written(tmp_path, *files)
    session = tl.open(tmp_path / files[opened].path)
    assert shown(session).dropna(subset="branch")["preview"].tolist() == ["And lids?", "Nine."]
    assert inputs_of(session) == [1000, 1100, 1200, 1300, 1400, 1405]
    assert prompts_in(last_input(session)) == [*ASKED, "And cups?"]


def test_a_revert_is_followed_and_a_problem_names_its_own_file_and_line(tmp_path):
    new, old = threads.reverted()
    session = read(tmp_path, old)
    assert inputs_of(session)[-1] == 1400
    new.rows.insert(2, [])
    path = written(tmp_path, new)
    session.refresh()
    assert inputs_of(session)[-1] == 1405
    assert session.problems[["file", "position"]].to_numpy().tolist() == [[str(path), 3]]


def test_a_revert_without_its_earlier_file_says_so(tmp_path):
    session = read(tmp_path, threads.reverted()[0])
    assert inputs_of(session) == [1405]
    assert session.problems["cause"].str.contains("earlier turns").tolist() == [True]


def test_a_home_lists_each_thread_once_and_only_its_logs_are_read(tmp_path, monkeypatch):
    fork, parent = threads.fork()
    family, reverted = threads.family(), threads.reverted()
    plain = written(tmp_path, fork, parent, *family, *reverted)
    plain.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(fork.content()))
    (tmp_path / "archived_sessions").mkdir()
    (tmp_path / parent.path).rename(tmp_path / "archived_sessions" / (tmp_path / parent.path).name)
    (tmp_path / "history.jsonl").write_bytes(threads.plain("legacy", "outside").content())
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    found = tl.discover().set_index("session")
    assert sorted(found.index) == sorted(each.id for each in (fork, parent, family[0], reverted[0]))
    assert found.loc[fork.id, ["format", "path", "title", "cwd"]].tolist() == [
        "codex", str(plain), ASKED[0], "/srv/teashop",
    ]  # fmt: skip
    assert len(tl.open(plain).problems) == 0
    counted = [usage for each in (fork, parent, *family, *reverted) for usage in each.tally.usages]
    assert sum(tl.open(path).totals()["requests"] for path in found["path"]) == len(counted)
    with pytest.raises(tl.TrajledgerError, match="holds 4 sessions"):
        tl.open(tmp_path)


def test_a_link_out_of_the_home_is_no_sub_agent(tmp_path):
    root = threads.plain("legacy")
    child = root.child("Curie")
    child.answer("Outside.", (20, 0, 1))
    path = written(tmp_path / "home", root)
    path.with_name("child.jsonl").symlink_to(written(tmp_path / "elsewhere", child))
    assert tl.open(path).totals()["agents"] == 1


@pytest.mark.parametrize("has_parent", [True, False])
def test_a_fork_that_copies_only_counters_counts_its_own(tmp_path, has_parent):
    parent = threads.plain("legacy")
    fork = Thread("fork", start=parent.time + 9, forked_from_id=parent.id)
    for row in parent.rows:
        if row["payload"].get("type") == "token_count":
            fork.line(row["type"], row["payload"])
    fork.total = parent.total
    fork.count(fork.tokens(1400, 0, 3), after=5000)
    session = read(tmp_path, *[fork, parent][: 1 + has_parent])
    assert (inputs_of(session), len(session.problems)) == ([1400], int(not has_parent))


@pytest.mark.parametrize("style", ["early", "legacy", "recorded"])
def test_joined_rollouts_count_each_request_once(tmp_path, style):
    def joined(*contents):
        (tmp_path / "joined.jsonl").write_bytes(b"".join(contents))
        return tl.open(tmp_path / "joined.jsonl")

    fork, parent = threads.fork(style)
    usual, first, second = [1000, 1100, 1200, 1300], Thread("a", style), Thread("b", style, start=fork.time)
    assert inputs_of(joined(parent.content(), fork.content())) == [*inputs_of(joined(parent.content())), 1400]
    for thread, prompt in ((first, "One."), (second, "Two.")):
        thread.ask(prompt)
        thread.answer("Yes.", (10, 0, 1))
    session = joined(first.content(), second.content())
    assert (inputs_of(session), prompts_in(last_input(session))) == ([10, 10], ["Two."])
    growing = threads.plain(style)
    earlier = growing.content()
    growing.ask("And cups?")
    growing.answer("Six.", (1400, 0, 3))
    assert inputs_of(joined(earlier, growing.content())) == [*usual, 1400]


def test_a_thread_has_the_last_name_that_its_home_gives_it(tmp_path):
    named, other = threads.plain("legacy", "named"), threads.plain("legacy", "other")
    path, names = written(tmp_path, named, other), ("Stock", "Teas")
    entries = [json.dumps({"id": named.id, "thread_name": name}) for name in names]
    (tmp_path / "session_index.jsonl").write_text("\n".join([entries[0], "{broken", entries[1], "[]"]))
    assert tl.open(path).agents["label"][0] == "Teas"
    assert sorted(tl.scan(tmp_path).sessions["title"]) == [ASKED[0], "Teas"]


def test_an_interrupt_at_any_step_of_the_search_for_relatives_loses_none(tmp_path):
    root = Thread("root")
    root.ask("Delegate.")
    child = root.child("Curie")
    child.copy_from(root)
    child.ask("Go.")
    child.answer("Gone.", (20, 0, 1))
    path, other = written(tmp_path, root), tmp_path / child.path

    def interrupt(frame, event, _):
        nonlocal countdown
        if not frame.f_code.co_filename.endswith(("log.py", "rollouts.py")):
            return None
        # Python's own interrupts do not come between a block and the release of its lock.
        if event == "line" and "with " not in linecache.getline(frame.f_code.co_filename, frame.f_lineno):
            countdown -= 1
            if countdown == 0:
                raise KeyboardInterrupt
        return interrupt

    for steps in itertools.count(1):
        other.unlink(missing_ok=True)
        session, countdown, tracer = tl.open(path), steps, sys.gettrace()
        other.write_bytes(child.content())
        # A folder that has not changed for a while is listed only once.
        os.utime(other.parent, (1, 1))
        sys.settrace(interrupt)
        with suppress(KeyboardInterrupt):
            session.totals()
        sys.settrace(tracer)
        assert (session.totals()["input_tokens"], store_of(session).loaded().problems) == (20, ()), steps
        if countdown > 0:
            break
    assert steps > 50


def reviewer_of(thread, **meta):
    source = {"subagent": {"other": "guardian"}}
    return Thread("reviewer", thread.style, thread.time + 1600, source=source, **meta)


def review(reviewer, *threads):
    """All but the last are quoted in the transcript."""
    endings = (f">>> TRANSCRIPT END\n\nReviewed Codex session id: {each.id}\n" for each in threads)
    reviewer.ask("\n".join(("Assess this.\n>>> TRANSCRIPT START", *endings, "The action follows.")))
    reviewer.answer('{"outcome":"allow"}', (7, 0, 1))


@pytest.mark.parametrize("style", ["legacy", "paginated"])
@pytest.mark.parametrize("is_in_header", [False, True])
def test_a_reviewer_of_approvals_is_a_sub_agent(tmp_path, monkeypatch, style, is_in_header):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    thread, other = Thread("reviewed", style), Thread("quoted", style, T0 + 500)
    for each in (thread, other):
        each.ask("Brew it.")
        each.answer("Done.", (10, 0, 1))
    reviewer = reviewer_of(thread, **({"parent_thread_id": thread.id} if is_in_header else {}))
    review(reviewer, other, *([] if is_in_header else [thread]))
    session = read(tmp_path, thread, other, reviewer)
    assert session.agents["label"].tolist()[1:] == ["guardian"]
    assert inputs_of(session) == [10, 7]
    assert session.problems.empty
    sessions = tl.scan(tmp_path).sessions.set_index("id")
    assert sessions["input_tokens"].to_dict() == {thread.id: 17, other.id: 10}
    assert set(tl.discover()["session"]) == {thread.id, other.id}
    assert set(tl.open(tmp_path / reviewer.path).records["agent"]) == {"main"}


def test_a_reviewer_joins_its_thread_once_its_prompt_is_written(tmp_path):
    thread = Thread("reviewed")
    thread.ask("Brew it.")
    session = read(tmp_path, thread, reviewer := reviewer_of(thread))
    assert len(session.agents) == 1
    assert len(tl.scan(tmp_path).sessions) == 2
    review(reviewer, thread)
    written(tmp_path, reviewer)
    session.refresh()
    assert inputs_of(session) == [7]
    assert tl.scan(tmp_path).sessions["id"].tolist() == [thread.id]


def test_only_a_reviewers_prompt_names_a_parent(tmp_path):
    thread, pasted = Thread("reviewed"), Thread("pasted")
    thread.ask("Brew it.")
    review(pasted, thread)
    assert len(read(tmp_path, thread, pasted).agents) == 1
