"""What a person typed in a Codex rollout, and how their turns ended."""

import json

import pytest

import trajledger as tl
from scripts.logs.codex.rollout import message
from scripts.logs.codex.thread import Call, Thread, command
from tests.codex import last_input, prompts_in, read, shown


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
