"""What a person typed in a Codex rollout, and how their turns ended."""

import json

import pytest

import trajledger as tl
from scripts.logs.codex.rollout import message
from scripts.logs.codex.thread import Call, Thread, command
from tests.codex import last_input, prompts_in, read, shown, written
from tests.support import assert_same_tables, paged, store_of
from trajledger._store.summaries import summary_of


def said(session):
    return session.records.query("kind == 'user'")["preview"].tolist()


def internal(source, text):
    return message("user", f'<codex_internal_context source="{source}">\n{text}\n</codex_internal_context>')


def test_a_goal_is_the_prompt_and_the_title(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    thread = Thread("goal")
    thread.item(
        internal("user_goal", 'User set the goal: "Sell \\"oolong\\""\nUser set goal status: "active".')
    )
    thread.begin()
    thread.item(internal("goal", "Go on towards the goal."))
    thread.answer("Sold.", (10, 0, 1))
    thread.item(internal("user_goal", 'User set goal status: "paused".'))
    session = read(tmp_path, thread)
    assert said(session) == session.turns["prompt"].tolist() == ['Sell "oolong"']
    assert session.metadata["title"] == tl.discover()["title"].item() == 'Sell "oolong"'
    notes = shown(session).query("kind == 'context'")[["name", "preview"]].to_numpy().tolist()
    assert notes == [["goal", "Go on towards the goal."], ["user_goal", 'User set goal status: "paused".']]


@pytest.mark.parametrize(
    "text",
    [
        "# Context from my IDE setup:\n\n## Active file: menu.py\n\n## My request for Codex:\nUse the pot.",
        '<in-app-browser-context source="ui">A tab.</in-app-browser-context>\n## My request:\nUse the pot.',
        "<realtime_delegation>\n <input>Use the pot.</input>\n</realtime_delegation>",
    ],
)
def test_a_steer_is_only_the_persons_words(tmp_path, text):
    thread = Thread("steered")
    thread.ask("Brew it.")
    thread.respond("", command("ls", "pot"), usage=(10, 0, 1))
    thread.say(text)
    thread.answer("Done.", (20, 0, 1))
    session = read(tmp_path, thread)
    assert said(session)[1:] == session.interventions["text"].tolist() == ["Use the pot."]


def test_a_reply_to_a_question_shows_its_answers(tmp_path):
    thread, tag = Thread("replied"), "send_user_message_question_reply"
    thread.ask(f'<{tag}>\n[{{"question": "Which?", "answer": "The pot"}}]\n</{tag}>')
    assert said(read(tmp_path, thread)) == ["The pot"]


@pytest.mark.parametrize(("answer", "typed"), [("Pot", []), ("A flask, please", ["A flask, please"])])
def test_an_answer_is_the_persons_record_if_they_wrote_it(tmp_path, answer, typed):
    thread = Thread("asked")
    thread.ask("Brew it.")
    asked = {"questions": [{"id": "in", "question": "In what?", "options": [{"label": "Pot"}]}]}
    output = json.dumps({"answers": {"in": {"answers": [answer]}}})
    thread.respond("", Call("request_user_input", asked, output), usage=(10, 0, 1))
    thread.answer("Done.", (20, 0, 1))
    session = read(tmp_path, thread)
    keys = session.records.query("kind == 'user'")["key"][1:]
    assert said(session)[1:] == [session.detail(key)["text"] for key in keys] == typed
    assert session.interventions[["kind", "text"]].to_numpy().tolist() == [["answer", answer]]
    assert session.detail(session.tools["key"].item())["result"] == output
    assert prompts_in(last_input(session)) == ["Brew it."]


def test_a_turn_that_ends_with_no_reply_has_failed(tmp_path):
    thread = Thread("mute")
    thread.ask("Brew it.")
    thread.end()
    thread.begin()
    thread.end()
    turns = (session := read(tmp_path, thread)).turns
    (key,) = session.view(failures_only=True).records["key"]
    assert session.detail(key)["raw"]
    assert turns[["status", "outcome"]].to_numpy().tolist() == [["error", "no reply"], ["ok", "completed"]]


def test_a_review_has_its_prompt_once_and_ends(tmp_path):
    thread = Thread("review")
    thread.begin()
    for _ in range(2):
        thread.event("user_message", after=0, message="Review the menu.")
    thread.event("exited_review_mode")
    thread.item(message("assistant", "It is fine."))
    thread.event("task_complete", turn_id="the thread's own")
    session = read(tmp_path, thread)
    assert (said(session), session.turns["status"].tolist()) == (["Review the menu."], ["ok"])


def test_a_note_on_an_answer_shows_without_the_menus_words(tmp_path):
    thread = Thread("noted")
    thread.ask("Brew it.")
    output = json.dumps({"answers": {"in": {"answers": ["None of the above", "user_note: A flask"]}}})
    thread.respond("", Call("request_user_input", {}, output), usage=(10, 0, 1))
    session = read(tmp_path, thread)
    assert said(session)[1:] == session.interventions["text"].tolist() == ["A flask"]


def test_a_review_ends_in_a_paginated_rollout(tmp_path):
    thread = Thread("review", "paginated")
    thread.ask("Review the menu.")
    thread.completed({"type": "ExitedReviewMode"})
    thread.item(message("assistant", "It is fine."))
    thread.event("task_complete", turn_id="the thread's own")
    assert read(tmp_path, thread).turns["status"].tolist() == ["ok"]


def test_an_agents_message_and_an_error_show_without_their_envelopes(tmp_path):
    thread = Thread("wrapped")
    thread.ask("Brew it.")
    text = "Message Type: FINAL_ANSWER\nTask name: /root\nSender: /root/pot\nPayload:\nBrewed."
    thread.item({**message("user", text), "type": "agent_message", "role": None, "author": "/root/pot"})
    thread.end(
        error={"message": json.dumps({"error": {"type": "invalid_request_error", "message": "Too hot."}})}
    )
    assert shown(read(tmp_path, thread))["preview"].tolist()[-2:] == ["Brewed.", "Too hot."]


def test_the_first_token_is_timed_from_the_turns_own_start(tmp_path):
    thread = Thread("timed")
    thread.ask("Brew it.")
    asked = thread.time
    thread.respond("Done.", usage=(10, 0, 1))
    thread.end(after=0, duration_ms=thread.time - asked + 3000, time_to_first_token_ms=3400)
    assert read(tmp_path, thread).requests["ttft_ms"].round(-1).item() == 400


def ask_without_waiting(thread, *titles):
    asked = {"questions": [{"title": title, "options": ["Pot", "Cup"]} for title in titles]}
    thread.respond("", Call("request_user_input_async", asked, '{"accepted":true}'), usage=(10, 0, 1))
    return next(row["payload"]["call_id"] for row in reversed(thread.rows) if "call_id" in row["payload"])


def late(*answers):
    tag, tool = "send_user_message_question_reply", "request_user_input_async"
    given = [{"questionItemId": json.dumps([tool, call, n]), "answer": words} for call, n, words in answers]
    return f"<{tag}>\n{json.dumps(given)}\n</{tag}>"


def lines_of(session):
    snapshot = store_of(session).whole()
    lines = (summary_of(snapshot, snapshot.locate(key).entity) for key in session.tools["key"])
    return [(line.subject, [each.word for each in line.outcome], line.result) for line in lines]


@pytest.mark.parametrize("style", ["legacy", "paginated"])
def test_a_later_answer_belongs_to_its_question_and_is_no_steer(tmp_path, style):
    thread = Thread("asked", style)
    thread.ask("Brew it.")
    first, second = ask_without_waiting(thread, "In what?", "For whom?"), ask_without_waiting(thread, "When?")
    ask_without_waiting(thread, "Why?")
    thread.say(late((first, 1, "Ana"), (second, 0, "Now")))
    thread.say(late((first, 0, "Pot")))
    thread.answer("Done.", (20, 0, 1))
    tools = (session := read(tmp_path, thread)).tools
    assert tools["action"].tolist() == ["ask"] * 3
    assert session.interventions[["key", "kind", "text"]].to_numpy().tolist() == [
        [tools["key"][0], "answer", "Pot\nAna"],
        [tools["key"][1], "answer", "Now"],
    ]
    assert lines_of(session) == [
        ("In what?", [], "Pot; Ana"),
        ("When?", [], "Now"),
        ("Why?", ["background"], ""),
    ]
    assert said(session) == ["Brew it.", "Ana Now", "Pot"]
    assert session.text(tools)["result"].tolist() == ['{"accepted":true}'] * 3
    assert_same_tables(paged(tmp_path / thread.path, 500), session)
    session.to_ndjson(tmp_path / "export.ndjson")
    assert tl.open(tmp_path / "export.ndjson").interventions.equals(session.interventions)


def test_an_answer_after_its_turn_is_also_the_next_prompt(tmp_path):
    thread = Thread("asked", "paginated")
    thread.ask("Brew it.")
    call = ask_without_waiting(thread, "In what?")
    thread.answer("Waiting.", (20, 0, 1))
    session = read(tmp_path, thread)
    assert session.interventions.empty
    thread.ask(late((call, 0, "Cup")))
    written(tmp_path, thread)
    session.refresh()
    assert session.interventions[["kind", "text"]].to_numpy().tolist() == [["answer", "Cup"]]
    assert session.turns["prompt"].tolist() == ["Brew it.", "Cup"]


@pytest.mark.parametrize(
    ("role", "text", "preview"),
    [
        ("user", "<environment_context>\n <cwd>/srv</cwd>\n <fs><root>/a</root><mode x='1' /></fs>\n"
         "</environment_context>", "cwd=/srv root=/a"),
        ("user", "<turn_aborted>Stopped.</turn_aborted>", "Stopped."),
        ("user", "# AGENTS.md instructions\n<INSTRUCTIONS>\nUse `tea <kind>`.\n</INSTRUCTIONS>",
         "# AGENTS.md instructions Use `tea <kind>`."),
        ("user", '<subagent_notification>\n{"agent_path":"a","status":{"completed":"Brewed."}}\n'
         "</subagent_notification>", "Brewed."),
        ("developer", "<jobs>none</jobs>\n<permissions instructions>\nAsk.\n</permissions instructions>",
         "jobs=none Ask."),
        ("assistant", "<proposed_plan>\n# Brew\n</proposed_plan>", "# Brew"),
    ],
)  # fmt: skip
def test_a_row_leaves_out_the_tags_of_the_harness(tmp_path, role, text, preview):
    thread = Thread("tagged")
    thread.ask("Brew it.")
    thread.item(message(role, text))
    row = shown(session := read(tmp_path, thread)).iloc[-1]
    assert (row["preview"], session.detail(row["key"])["text"]) == (preview, text)
