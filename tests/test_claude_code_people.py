"""What a person typed, stopped and approved in a Claude Code transcript, and what the harness added."""

import pytest

import trajledger as tl
from tests.claude_code import line, read, read_every_way, reply, result, use, user, visible

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
DENIED = "Permission for this tool use was denied. The tool use was rejected."


def called(*calls):
    return user("u", 0, "Brew it."), reply("a", 1, *calls or [use("t")], stop="tool_use")


def said(session):
    return session.records.query("kind == 'user'")["preview"].tolist()[1:]


def queued(second, operation, content=None):
    entry = line("queue-operation", None, second, operation=operation, content=content)
    return {name: value for name, value in entry.items() if value is not None}


def attached(uuid, second, prompt, **fields):
    return line("attachment", uuid, second, attachment={"type": "queued_command", "prompt": prompt, **fields})


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (REJECTED, "cancelled"),
        (DENIED, "cancelled"),
        ("The user doesn't want to take this action right now.", "cancelled"),
        ("[Request interrupted by user for tool use]", "cancelled"),
        ("Exit code 137\n[Request interrupted by user for tool use]\nsteeping", "cancelled"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", "cancelled"),
        ("<tool_use_error>Cancelled: parallel tool call Bash(ls) errored</tool_use_error>", "cancelled"),
        ("[Tool call skipped: your task was stopped before this call ran.]", "cancelled"),
        ("[Tool call not run: a message from the user arrived first.]", "cancelled"),
        ("[Tool call interrupted: the session ended.]", "cancelled"),
        ("[Tool call stopped while running: the turn was ended by the system.]", "cancelled"),
        ("[Tool call did not complete: the turn was ended.]", "cancelled"),
        ("[Tool call not completed: your task was stopped.]", "cancelled"),
        ("[Tool call not completed: a safety check did not clear the action.]", "error"),
        ("Permission to use Bash has been denied.", "error"),
        ("<tool_use_error>File has not been read yet.</tool_use_error>", "error"),
        (f"Exit code 1\nlog.txt: {REJECTED}", "error"),
    ],
)
def test_a_call_that_was_stopped_is_cancelled_and_one_that_was_refused_failed(tmp_path, text, status):
    session = read(tmp_path, *called(), result("r", 2, "t", text, failed=True))
    assert (session.tools["status"].item(), session.totals()["tool_errors"]) == (status, status == "error")


def test_output_that_only_quotes_a_rejection_is_none(tmp_path):
    session = read(tmp_path, *called(), result("r", 2, "t", f"{REJECTED} The user said:\nNo."))
    assert (session.tools["status"].item(), said(session)) == ("ok", [])


@pytest.mark.parametrize(
    "text",
    [
        f"{REJECTED} To tell you how to proceed, the user said:\nUse the pot.",
        f"{DENIED} The user said:\nUse the pot.\n\nNote: The user's next message may contain a correction.",
    ],
)
def test_the_reason_for_a_rejection_is_the_persons_and_is_sent_once(tmp_path, text):
    session = read_every_way(tmp_path, *called(), result("r", 2, "t", text, failed=True), reply("b", 3))
    assert (said(session), len(session.turns)) == (["Use the pot."], 1)
    assert session.detail("main/r#1")["text"] == "Use the pot."
    given = session.model_input("main/request/msg_b").messages
    assert [each.role for each in given] == ["user", "assistant", "tool"]


def test_the_menus_words_for_a_declined_question_are_not_the_persons(tmp_path):
    text = f"{REJECTED} The user said:\nThe user wants to clarify these questions.\n    Which tea?"
    session = read(tmp_path, *called(use("t", "AskUserQuestion")), result("r", 2, "t", text, failed=True))
    assert (session.tools["status"].item(), said(session)) == ("cancelled", [])


@pytest.mark.parametrize(("text", "typed"), [("And warm the cups.", True), ("Tool loaded.", False)])
def test_text_beside_a_result_was_typed_with_the_approval(tmp_path, text, typed):
    answer = result("r", 2, "t")
    answer["message"]["content"].append({"type": "text", "text": text})
    session = read(tmp_path, *called(), answer)
    assert (said(session), len(session.turns)) == ([text] * typed, 1)


def test_an_answer_is_the_persons_unless_it_was_picked(tmp_path):
    questions = [{"options": [{"label": "Green"}, {"label": "Black, strong"}]}]
    told = {"questions": questions, "answers": {"Which?": "Green, Black, strong", "When?": "After lunch"}}
    answer = result("r", 60, "t", "User has answered your questions: …", toolUseResult=told)
    assert said(read(tmp_path, *called(use("t", "AskUserQuestion")), answer)) == ["After lunch"]


def test_a_prompt_that_only_the_queue_has_is_shown_searched_and_sent_after_the_result(tmp_path):
    queue = queued(2, "enqueue", "No milk."), queued(3, "remove")
    session = read_every_way(tmp_path, *called(), *queue, result("r", 4, "t"), reply("b", 5))
    assert (said(session), len(session.turns)) == (["No milk."], 1)
    assert session.detail("main/a+2")["text"] == "No milk."
    assert session.view(query="no milk").records["key"].tolist() == ["main/a+2"]
    given = session.model_input("main/request/msg_b").messages
    assert [(each.part, each.text) for each in given[2:]] == [("result", "ok"), ("user", "No milk.")]


def test_a_background_task_in_the_queue_is_no_prompt(tmp_path):
    task = '{"task_id":"b1","tool_use_id":"t","description":"Boil water","task_type":"local_bash"}'
    queue = queued(2, "enqueue", task), queued(3, "remove")
    session = read(tmp_path, *called(), *queue, result("r", 4, "t"), reply("b", 5))
    assert (said(session), len(session.interventions)) == ([], 0)
    assert session.records.query("kind == 'context'")["preview"].tolist() == ["Boil water"]


@pytest.mark.parametrize("tag", ["system_instruction", "system-instruction"])
def test_what_a_host_puts_before_a_prompt_is_not_its_title(tmp_path, tag):
    session = read(tmp_path, user("u", 0, f"<{tag}>\nBe brief.</{tag}>\n\nBrew it."))
    assert session.metadata["title"] == "Brew it."


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('<scheduled-task name="Brew" file="/b">\nThis is an automated run.</scheduled-task>', "user"),
        ("<create-pr-command>\nBrew\n</create-pr-command>", "user"),
        ('<teammate-message teammate_id="lead">\nBrew\n</teammate-message>', "context"),
    ],
)
def test_a_task_that_no_person_typed_names_its_session(home, text, kind):
    session = read(home / ".claude/projects/-shop", user("u", 0, text), reply("a", 1))
    assert (visible(session, "kind", "preview")[0], session.metadata["title"]) == ((kind, "Brew"), "Brew")
    assert tl.discover()["title"].tolist() == ["Brew"]


MILK, SUGAR = queued(2, "enqueue", "Milk."), queued(3, "enqueue", "Sugar.")
REMOVE = queued(4, "remove")


@pytest.mark.parametrize(
    ("lines", "want"),
    [
        ([MILK, SUGAR, REMOVE, REMOVE], ["Milk.", "Sugar."]),
        ([MILK, SUGAR, queued(4, "remove", "Sugar.")], ["Sugar."]),
        ([MILK, queued(2, "popAll", "Milk."), SUGAR, REMOVE], ["Sugar."]),
        ([MILK, REMOVE, attached("q", 5, "Milk.")], ["Milk."]),
        ([MILK, attached("q", 3, "Milk."), REMOVE], ["Milk."]),
        ([MILK, SUGAR, queued(4, "dequeue"), user("v", 4, "Milk."), REMOVE], ["Milk.", "Sugar."]),
        ([MILK, user("v", 2, "Back again."), SUGAR, REMOVE], ["Back again.", "Sugar."]),
        ([MILK, REMOVE, MILK, REMOVE], ["Milk."]),
        ([queued(2, "enqueue", "<task-notification>Done"), SUGAR, REMOVE, REMOVE], ["Sugar."]),
    ],
)
def test_each_queued_prompt_that_left_the_queue_is_shown_and_sent_once(tmp_path, lines, want):
    session = read_every_way(tmp_path, *called(), result("r", 2, "t"), *lines, reply("b", 6))
    given = session.model_input("main/request/msg_b").messages
    assert said(session) == [each.text for each in given if each.part == "user"][1:] == want


@pytest.mark.parametrize(
    ("entry", "name", "shown"),
    [
        (user("x", 2, "Stop hook feedback:\nToo weak"), "hook", "Stop hook feedback: Too weak"),
        (user("x", 2, "Operation stopped by hook: busy"), "hook", "Operation stopped by hook: busy"),
        (user("x", 2, "<system-reminder>Cold</system-reminder>"), "system-reminder", "Cold"),
        (user("x", 2, "<ide_opened_file>pot.py</ide_opened_file>"), "ide_opened_file", "pot.py"),
        (user("x", 2, "Your turn", origin={"kind": "peer"}), "peer", "Your turn"),
        (user("x", 2, "<bash-stdout><b></bash-stdout><bash-stderr></bash-stderr>"), "bash-stdout", "<b>"),
        (attached("x", 2, "Done", commandMode="task-notification"), "task-notification", "Done"),
        (
            user("x", 2, "<ci-monitor-event>Red</ci-monitor-event>", origin={"kind": "human"}),
            "ci-monitor-event",
            "Red",
        ),
        (attached("x", 2, "Wake up", isMeta=True), "harness", "Wake up"),
        (
            user("x", 2, "<task-notification><task-id>7</task-id><summary>Brewed</summary>"),
            "task-notification",
            "Brewed",
        ),
    ],
)
def test_what_the_harness_adds_is_context_and_is_shown_without_tags(tmp_path, entry, name, shown):
    session = read(tmp_path, *called(), entry)
    assert (visible(session, "kind", "name", "preview")[-1], len(session.turns)) == (
        ("context", name, shown),
        1,
    )


def test_a_prompt_is_shown_as_typed_and_a_result_without_its_tags(tmp_path):
    texts = "<ide_selection>1</ide_selection>", "Is <my-tag> bold?", "<system-reminder>Cold</system-reminder>"
    session = read(
        tmp_path,
        *called(use("t"), use("v")),
        result("r", 2, "t", "<tool_use_error>No pot.</tool_use_error>", failed=True),
        result("s", 2, "v", "<my-tag>tea</my-tag>"),
        line("system", "c", 3, subtype="local_command", content="<command-name>/skills</command-name>"),
        user("w", 4, [{"type": "text", "text": each} for each in texts]),
    )
    assert said(session) == ["/skills", "Is <my-tag> bold?"]
    assert session.tools["result_preview"].tolist() == ["No pot.", "<my-tag>tea</my-tag>"]


def running(second, call="t", **data):
    return line("progress", f"p{call}{second}", second, data=data, parentToolUseID=call)


def spans(session):
    return session.tools[["wait_ms", "duration_ms"]].fillna(-1).to_numpy().tolist()


@pytest.mark.parametrize(
    ("tool", "between", "ending", "want"),
    [
        ("Bash", [running(58, type="bash_progress", elapsedTimeSeconds=2)], {}, [55_000, 5000]),
        ("Bash", [running(3, type="bash_progress", elapsedTimeSeconds=2)], {}, [-1, 60_000]),
        ("Bash", [], {}, [-1, 60_000]),
        ("mcp__pot__boil", [running(51, type="mcp_progress", status="started")], {}, [50_000, 10_000]),
        ("WebFetch", [], {"toolUseResult": {"durationMs": 1500}}, [58_500, 1500]),
        ("WebSearch", [], {"toolUseResult": {"durationSeconds": 20}}, [40_000, 20_000]),
        ("Edit", [], {}, [60_000, 0]),
        ("Bash", [], {"content": REJECTED, "failed": True}, [60_000, 0]),
        ("Agent", [], {"content": REJECTED, "failed": True}, [-1, 60_000]),
    ],
)
def test_a_wait_for_approval_is_not_the_tools_time(tmp_path, tool, between, ending, want):
    assert spans(read(tmp_path, *called(use("t", tool)), *between, result("r", 61, "t", **ending))) == [want]


@pytest.mark.parametrize(("release", "want"), [("2.1.20", [30_000, 0]), ("2.1.200", [-1, 90_000])])
def test_a_command_without_progress_was_brief_only_in_a_release_that_reports(tmp_path, release, want):
    progress = running(3, type="bash_progress", elapsedTimeSeconds=2) | {"version": "2.1.20"}
    results = result("r", 61, "t"), result("s", 91, "v", version=release)
    session = read(tmp_path, *called(use("t"), use("v")), progress, *results)
    assert spans(session) == [[-1, 60_000], want]


def test_the_time_behind_another_call_is_no_wait_for_a_person(tmp_path):
    progress = running(63, "v", type="bash_progress", elapsedTimeSeconds=2)
    lines = *called(use("t"), use("v")), result("r", 61, "t"), progress, result("s", 66, "v")
    assert spans(read(tmp_path, *lines)) == [[-1, 60_000], [-1, 5000]]


def test_an_edit_in_line_behind_an_approval_does_not_take_its_time(tmp_path):
    lines = *called(use("t", "Edit"), use("v", "Edit")), result("r", 61, "t"), result("s", 64, "v")
    assert spans(read_every_way(tmp_path, *lines)) == [[60_000, 0], [-1, 3000]]


@pytest.mark.parametrize(("leaves", "title"), [("ax", "Of a"), ("xy", "Brew it."), ("ua", "Of a")])
def test_only_a_summary_of_the_sessions_own_lines_names_it(tmp_path, leaves, title):
    summaries = ({"type": "summary", "summary": f"Of {leaf}", "leafUuid": leaf} for leaf in leaves)
    assert read(tmp_path, *summaries, *called()).agents["label"].tolist() == [title]


def test_a_queued_prompt_shows_once_where_the_reply_before_it_is_written_late(tmp_path):
    prompt, asking = called()
    lines = queued(0.5, "enqueue", "Use the pot."), queued(3, "remove", "Use the pot."), asking
    session = read_every_way(
        tmp_path, prompt, *lines, result("r", 2, "t"), attached("q", 0.5, "Use the pot."), reply("b", 4)
    )
    assert said(session) == session.interventions["text"].tolist() == ["Use the pot."]


def test_another_sessions_message_is_not_the_persons(tmp_path):
    text = '<cross-session-message from="other">The pot is mine.</cross-session-message>'
    lines = queued(2, "enqueue", text), queued(3, "remove"), result("r", 3, "t"), reply("b", 4)
    session = read(tmp_path, *called(), *lines)
    assert (said(session), len(session.interventions)) == ([], 0)


@pytest.mark.parametrize("start", ["Your questions have been answered: ", "The user answered: "])
def test_a_written_answer_is_the_persons_in_later_wordings(tmp_path, start):
    told = {"questions": [{"options": [{"label": "Pot"}]}], "answers": {"In what?": "A flask"}}
    answer = result("r", 2, "t", f'{start}"In what?"="A flask". Read the answers.', toolUseResult=told)
    assert said(read(tmp_path, *called(use("t", "AskUserQuestion")), answer)) == ["A flask"]


@pytest.mark.parametrize(
    ("timeout", "seconds", "output", "own"),
    [
        (30_000, 3600, "Command timed out after 30s", 30),
        (30_000, 3600, "Brewed.", 0),
        (30_000, 45, "Brewed.", 45),
        (None, 3600, "Command running in background with ID: b1", 120),
        (None, 900, "Brewed.", 900),
    ],
)
def test_a_command_runs_no_longer_than_its_timeout(tmp_path, timeout, seconds, output, own):
    call = use("t", command='make "timeout": 1', timeout=timeout)
    tools = read(tmp_path, *called(call), result("r", 1 + seconds, "t", output, "timed" in output)).tools
    assert (tools[["duration_ms", "wait_ms"]].fillna(0) / 1000).to_numpy().tolist() == [[own, seconds - own]]


def seconds_of(session):
    return (session.tools[["wait_ms", "duration_ms"]].fillna(0) / 1000).to_numpy().tolist()


def test_a_call_that_is_skipped_after_a_rejection_takes_no_time(tmp_path):
    results = result("r", 6, "t", REJECTED, True), result("q", 6, "v", "[Tool call skipped: stopped.]", True)
    session = read(tmp_path, *called(use("t"), use("v")), *results)
    assert (seconds_of(session), session.interventions["kind"].tolist()) == ([[5, 0], [0, 0]], ["rejection"])


def test_a_call_that_was_stopped_while_running_is_no_rejection(tmp_path):
    text = f"{REJECTED} Correction to the text above: this call was stopped while running, not refused."
    stop = user("i", 6, "[Request interrupted by user for tool use]")
    session = read(tmp_path, *called(), result("r", 6, "t", text, True), stop)
    assert (seconds_of(session), session.interventions["kind"].tolist()) == ([[0, 5]], ["interrupt"])
    assert session.tools["status"].item() == "cancelled"


def test_a_call_waits_until_the_line_that_says_it_started(tmp_path):
    starts = (
        {**queued(at, None), "type": "call-started", "toolUseId": id} for at, id in ((5, "t"), (9, "v"))
    )
    lines = *called(use("t"), use("v")), *starts, result("r", 9, "t"), result("q", 10, "v")
    assert seconds_of(read_every_way(tmp_path, *lines)) == [[4, 4], [0, 1]]
