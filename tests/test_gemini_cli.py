import json
import shutil
from pathlib import Path

import pytest

import trajledger as tl
from tests.every_format import opened
from tests.support import FIXTURES, assert_same_tables
from trajledger._readers.walk import walk

FOLDER = FIXTURES / "gemini-cli"
DOCUMENT = json.loads((FOLDER / "document.json").read_text(encoding="utf-8"))


def last_input(session):
    return [message.text for message in session.model_input(session.requests["key"].iloc[-1]).messages]


def test_a_reply_that_is_written_again_is_one_reply():
    session = opened("gemini-cli/home")
    texts = session.text().set_index("key")
    assert texts.loc["main/reply/r1", ["text", "reasoning"]].tolist() == [
        "Running the test.",
        "Plan: Test first.",
    ]
    assert [message.role for message in session.model_input("main/request/r2").messages] == [
        *("user", "user", "assistant", "tool", "tool")
    ]
    assert (session.metadata["title"], session.metadata["cwd"]) == ("A lamp is mended", "/work/lamp")
    assert session.agents[["label", "spawned_by"]].iloc[1].tolist() == ["Count the lamps.", "main/call/c4"]
    assert session.turns["status"].tolist() == ["ok", "ok"]


def test_calls_have_exit_codes_diffs_and_waits():
    session = opened("gemini-cli/home")
    tools = session.tools.set_index("key")
    assert tools.loc["main/call/c1", ["status", "exit_code", "duration_ms"]].tolist() == ["ok", 2, 20_000]
    # The read shares its end with a slow command, and did not wait.
    assert tools["wait_ms"].dropna().to_dict() == {"main/call/c3": 60_000}
    assert session.edits[["path", "change", "added", "removed"]].to_numpy().tolist() == [
        ["lamp.py", "modify", 2, 1]
    ]
    assert "@@ -3,2 +3,3 @@" in session.detail("main/call/c3")["diff"]


def test_only_a_persons_rewind_is_a_branch():
    session = opened("gemini-cli/edits")
    assert session.records.dropna(subset="branch").query("kind != 'event'")["preview"].tolist() == [
        "Name a shape.",
        "Oval.",
    ]
    assert session.turns["status"].tolist() == ["ok", "ok", "cancelled", "cancelled", "error", "ok", "ok"]
    assert session.interventions["kind"].tolist() == ["rejection", "interrupt"]
    given = [message.text for message in session.model_input("main/request/r4").messages[1:]]
    assert given == ["Name a colour.", "Amber.", "Drop the shade.", "Name a metal."]


@pytest.mark.parametrize("name", ["edits", "lists"])
def test_a_compaction_keeps_its_copies_in_the_context(name):
    session = opened(f"gemini-cli/{name}")
    setup, summary, *rest = last_input(session)
    assert setup.startswith("<session_context>")
    assert summary == "<state_snapshot>Names.</state_snapshot>"
    assert rest == ["Noted.", "Name a metal.", "Tin.", "Name a wood."]
    assert session.records["kind"].tolist().count("compaction") == 1


def test_each_message_of_a_whole_list_has_its_own_text():
    session = opened("gemini-cli/lists")
    assert session.text().query("kind == 'assistant'")["text"].tolist() == ["Amber.", "Oval.", "Tin.", "Elm."]
    assert session.search("oval")["key"].tolist() == ["main/reply/r2"]


def test_a_call_that_was_written_with_its_reply_has_no_duration():
    assert opened("gemini-cli/document").tools["duration_ms"].fillna(-1).tolist() == [3000, -1]


def test_a_document_is_followed_as_it_is_rewritten(tmp_path):
    (path := tmp_path / "chat.json").write_text(json.dumps(DOCUMENT | {"messages": DOCUMENT["messages"][:2]}))
    keys = (session := tl.open(path)).records["key"].tolist()
    path.write_text(json.dumps(DOCUMENT, indent=2))
    session.refresh()
    assert_same_tables(session, opened("gemini-cli/document"))
    assert session.records["key"].tolist()[: len(keys)] == keys


@pytest.mark.parametrize("order", [sorted, reversed])
def test_the_order_of_a_documents_keys_changes_nothing(order, tmp_path):
    (path := tmp_path / "chat.json").write_text(json.dumps(dict(order(DOCUMENT.items())), indent=8))
    assert_same_tables(tl.open(path), opened("gemini-cli/document"))


def test_a_message_of_an_unknown_type_is_a_problem():
    session = tl.open(DOCUMENT | {"messages": [*DOCUMENT["messages"], {"id": "x", "type": "thought"}]})
    assert session.problems["cause"].tolist() == ["the message is of an unknown type; it is kept as an event"]


def test_a_document_that_is_cut_short_gives_its_whole_messages(tmp_path):
    (path := tmp_path / "chat.json").write_text(json.dumps(DOCUMENT, indent=2).partition("It says")[0])
    session = tl.open(path)
    assert (session.totals()["input_tokens"], session.complete, len(session.problems)) == (250, False, 1)


def test_copies_of_a_document_are_one_session_and_its_lines_replace_it(tmp_path):
    early = DOCUMENT | {"lastUpdated": DOCUMENT["startTime"], "messages": DOCUMENT["messages"][:2]}
    for name, value in {"a": DOCUMENT, "b": early, "c": DOCUMENT}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(value, indent=2))
    assert tl.scan(tmp_path).sessions["requests"].tolist() == [3]
    header = {name: value for name, value in DOCUMENT.items() if name != "messages"}
    rows = [header, *DOCUMENT["messages"], DOCUMENT["messages"][-1] | {"id": "r5"}]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert tl.open(tmp_path).totals()["requests"] == 4
    anew = {
        "startTime": "2026-10-02T09:00:00Z",
        "messages": [DOCUMENT["messages"][1] | {"id": "r6", "tokens": {"input": 7}}],
    }
    (tmp_path / "d.json").write_text(json.dumps(DOCUMENT | anew))
    assert len(tl.scan(tmp_path).sessions) == 2


def test_a_missing_sub_agent_is_a_problem(tmp_path):
    shutil.copy(FOLDER / "home/tmp/lamp/chats/session-lamp.jsonl", tmp_path)
    assert tl.open(tmp_path).problems["cause"].tolist() == [
        "the log of sub-agent count-1 is missing or unreadable"
    ]


def test_a_providers_error_is_shown_in_words():
    answer = json.dumps({"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Slow down."}})
    log = (FIXTURES / "gemini-cli/edits.jsonl").read_text("utf-8")
    session = tl.open(log.replace('"[API Error: quota]"', json.dumps(f"[API Error: {answer}]")).encode())
    failed = session.records.query("kind == 'assistant' and status == 'error'")
    assert failed["preview"].tolist() == ["RESOURCE_EXHAUSTED: Slow down."]


def chat(*messages, **header):
    numbered = [{"id": f"m{n}", "type": "user"} | each for n, each in enumerate(messages)]
    return {"sessionId": "s", "projectHash": "0", "messages": numbered} | header


REMINDER = "<system-reminder>Agents are at hand.</system-reminder>"
EARLY_QWEN = chat(
    {"content": f"{REMINDER}Dust the lamp."},
    {"type": "qwen", "model": "m", "tokens": {"input": 90, "cached": 60, "output": 7, "total": 97}},
    {"content": "[Function Response: photograph]<image/png>"},
    {"content": f"{REMINDER}Please continue."},
    {"type": "qwen", "model": "m", "content": "Dusted.", "tokens": None},
)


def test_an_early_chat_of_qwen_code_is_read_under_its_own_name():
    session = tl.open(EARLY_QWEN)
    assert (session.metadata["agent_name"], session.metadata["title"]) == ("Qwen Code", "Dust the lamp.")
    names = ("requests", "input_tokens", "cache_read_tokens", "output_tokens", "requests_without_usage")
    assert [session.totals()[name] for name in names] == [2, 90, 60, 7, 1]
    assert session.records.query("kind == 'user'")["preview"].tolist() == ["Dust the lamp."]
    assert session.problems.empty
    assert opened("gemini-cli/document").metadata["agent_name"] == "Gemini CLI"


def test_an_early_chat_without_calls_may_only_not_have_logged_them():
    reply = {"type": "qwen", "model": "qwen3"}
    called = reply | {"toolCalls": [{"id": "c", "name": "ls", "status": "success"}]}
    totals = [tl.open(chat({"content": "Hi"}, each)).totals() for each in (reply, called)]
    assert [(each["tool_calls"], each["tool_errors"]) for each in totals] == [(None, None), (1, 0)]


def test_early_chats_are_found_in_qwen_codes_home_and_nothing_else_is_opened(tmp_path):
    (chats := (home := Path.home() / ".qwen") / "tmp/0/chats").mkdir(parents=True)
    for name in ("oauth_creds.json", "tmp/0/logs.json", "tmp/0/chats/session-a.json"):
        (home / name).write_text(json.dumps(EARLY_QWEN))
    assert tl.discover()[["session", "title"]].to_numpy().tolist() == [["s", "Dust the lamp."]]
    for folder in (home.parent, home, home / "tmp", chats.parent):
        assert list(walk(folder)) == [chats / "session-a.json"]
    moved = shutil.copytree(FIXTURES / "qwen-code/home", tmp_path / "moved")
    shutil.copytree(home / "tmp", moved / "tmp")
    assert len(tl.scan(moved).sessions) == 2
    (chats / "session-a.json").write_text(json.dumps(chat({"content": "Hello."})))
    assert tl.open(home).metadata["agent_name"] == "Qwen Code"


@pytest.mark.parametrize(
    "cause",
    [
        "exceeded the maximum number of turns",
        "exceeded the time limit",
        "stopped calling tools without finishing",
    ],
)
def test_a_sub_agent_alone_is_named_by_its_task_and_its_last_warning_is_context(cause):
    warning = f"You have {cause}. You have one final chance to complete the task with a short grace period."
    session = tl.open(chat({"content": "Count."}, {"content": warning}, kind="subagent", summary="Three."))
    assert session.metadata["title"] == "Count."
    assert session.records["kind"].tolist() == ["event", "user", "context"]


@pytest.mark.parametrize(
    ("tool", "logged", "shown", "status"),
    [
        ("replace", "success", "Error: Failed to edit, could not find the string to replace.", "error"),
        ("write_file", "success", "Permission denied writing to file: lamp.py (EACCES)", "error"),
        ("mcp_shop_order", "success", "Error: MCP tool 'order' reported an error.", "error"),
        ("mcp_shop_log", "success", "Error: out of lamps", "ok"),
        ("run_shell_command", "success", "Error: out of lamps", "ok"),
        ("replace", "error", 'Tool "replace" was canceled by the user.', "cancelled"),
    ],
)
def test_under_an_editor_a_calls_words_correct_its_status(tool, logged, shown, status):
    call = {
        "id": "c",
        "name": tool,
        "args": {"file_path": "lamp.py"},
        "status": logged,
        "resultDisplay": shown,
    }
    session = tl.open(chat({"content": "Mend."}, {"type": "gemini", "model": "m", "toolCalls": [call]}))
    assert session.tools["status"].tolist() == [status]
    assert session.edits.empty


def after_a_call(name, output, *later, **told):
    result = [{"functionResponse": {"id": "c", "name": name, "response": {"output": output}}}]
    call = {"id": "c", "name": name, "args": {}, "status": "success", "result": result} | told
    reply = {"id": "r", "type": "gemini", "model": "m", "toolCalls": [call]}
    return tl.open(DOCUMENT | {"messages": [{"id": "u", "type": "user", "content": "Go."}, reply, *later]})


@pytest.mark.parametrize(("model", "status", "people"), [(None, "cancelled", ["interrupt"]), ("m", "ok", [])])
def test_an_interrupted_call_ends_its_turn_unless_the_model_replies(model, status, people):
    later = {"id": "s", "type": "gemini", "content": "Stopped.", "model": model}
    said = "[Operation Cancelled] Reason: User cancelled operation"
    session = after_a_call("run_shell_command", said, later, status="cancelled")
    assert (session.turns["status"].tolist(), session.interventions["kind"].tolist()) == ([status], people)


@pytest.mark.parametrize(
    ("reason", "status"), [("GOAL", "ok"), ("TIMEOUT", "error"), ("ABORTED", "cancelled")]
)
def test_a_sub_agents_call_ends_as_the_sub_agent_did(reason, status):
    session = after_a_call("invoke_agent", "Over.", resultDisplay={"terminateReason": reason})
    assert session.tools["status"].tolist() == [status]


def test_previews_leave_out_the_programs_wrapping():
    said = "<untrusted_context>\nOutput: dim\nExit Code: 3\nProcess Group PGID: 7\n</untrusted_context>"
    setup = {"id": "s", "type": "user", "content": "<session_context>\nA lamp.\n</session_context>"}
    session = after_a_call("run_shell_command", said, setup)
    assert session.tools[["result_preview", "exit_code"]].to_numpy().tolist() == [["dim", 3]]
    assert session.records["preview"].iloc[-1] == "A lamp."
