"""Findings about the work itself: files, tools, tests, edits and corrections."""

import pytest

import trajledger as tl
from tests.every_format import every_fixture, shared
from tests.reports import KEY
from tests.support import Browser
from tests.test_view_findings import exported
from tests.transcript import Transcript
from trajledger._readers.core.lines import LineAgent
from trajledger._readers.work.changes import growth_of

RED, GREEN = "=== 2 failed, 5 passed in 1.20s ===", "=== 7 passed in 1.10s ==="


@pytest.fixture
def log(tmp_path):
    return Transcript(tmp_path)


def found(log):
    return log.opened().findings()[["cause", "count"]].to_numpy().tolist()


def read(log, path="/app/a.py", **lines):
    log.call(None, f"text {lines}", name="Read", file_path=path, **lines)


def edit(log, old="x = 1", new="x = 2", path="/app/a.py"):
    log.call(None, "updated", name="Edit", file_path=path, old_string=old, new_string=new)


def play(log, steps):
    """A failing run of `pytest` gives an exit code unless it is piped."""
    for number, step in enumerate(steps.split()):
        match step:
            case "edit":
                edit(log, f"x = {number}", f"y = {number}")
            case "red":
                log.call("pytest", f"Exit code 1\n{RED}", fails=True)
            case "piped":
                log.call(f"pytest 2>&1 | tail -{number + 5}", RED)
            case "green":
                log.call("pytest", GREEN)
            case "reworded":
                log.call("pytest -q", "All is well.")
            case "lint":
                log.call("ruff check .")
            case "notes":
                edit(log, path="/app/notes.md")
            case "commit":
                log.call("git commit -am Done")
            case "end" | "expected":
                log.reply({"type": "text", "text": "Done." if step == "end" else "It fails as expected."})
                log.prompt("Go on.")
            case "interrupt":
                log.prompt("[Request interrupted by user]")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("red edit red edit red edit green end", []),
        ("piped edit piped edit green end", []),
        ("edit red expected", []),
        ("edit red interrupt", []),
        ("edit red", []),
        ("edit red edit reworded end", []),
        ("edit red edit end", []),
        ("edit red notes lint end", [["failing_tests", 1]]),
        ("edit piped lint commit edit green end", [["hidden_test_failure", 1]]),
        ("edit red end", [["failing_tests", 1]]),
        ("green edit red end edit red end", [["failing_tests", 2]]),
        ("edit piped end", [["hidden_test_failure", 1]]),
        ("edit piped commit edit green end", [["hidden_test_failure", 1]]),
        ("piped piped edit green end", [["hidden_test_failure", 1]]),
        ("red red red end", [["repeated_failure:pytest", 3]]),
        ("red edit " * 6 + "green end", [["repeated_failure:pytest", 6]]),
    ],
)
def test_failing_tests_count_unless_they_were_put_right(log, steps, expected):
    play(log, steps)
    assert found(log) == expected


def test_the_log_of_another_run_is_no_test_run(log):
    log.call("cat test.log | tail", RED)
    log.reply()
    assert found(log) == []


@pytest.mark.parametrize(
    ("offsets", "between", "count"),
    [
        ([1] * 4, lambda log: (log.reply(), log.prompt("More.")), 4),
        ([1] * 5, lambda log: edit(log, "x", f"x{log.now}"), None),
        ([number * 37 % 100 for number in range(21)], lambda log: None, 21),
        (range(0, 2500, 100), lambda log: None, None),
    ],
    ids=["unchanged", "after each edit", "piecemeal", "page by page"],
)
def test_one_file_read_again_and_again(log, offsets, between, count):
    for offset in offsets:
        read(log, offset=offset, limit=50)
        between(log)
    assert found(log) == ([["reread_file:/app/a.py", count]] if count else [])


@pytest.mark.parametrize(
    ("command", "starts", "count"),
    [
        ("sed -n '{},900p' /app/a.py", [number * 37 % 100 for number in range(21)], 21),
        ("nl -ba /app/a.py | sed -n '{},900p'", [number * 37 % 100 for number in range(21)], 21),
        ("sed -n '{},9000p' /app/a.py", range(0, 2500, 100), None),
        ("sed -i '{}d' /app/a.py", [number * 37 % 100 for number in range(21)], None),
        ("cat /app/a.py", [1] * 4, 4),
    ],
)
def test_one_file_read_again_and_again_through_the_shell(log, tmp_path, command, starts, count):
    for start in starts:
        log.call(command.format(start), "text")
        log.reply()
        log.prompt("More.")
    assert found(log) == ([["reread_file:/app/a.py", count]] if count else [])
    told, _ = exported(log.opened().view(), tmp_path)
    assert [each["subject"] for each in told] == ["/app/a.py"] * bool(count)


@pytest.mark.parametrize(
    ("command", "between", "is_found"),
    [
        ("ssh -p {} box", lambda log: None, True),
        ("ssh -p {} box", lambda log: edit(log, "x", f"x{log.now}"), False),
        ("ssh -p {} box", lambda log: log.call(f"ssh -V {log.now}"), False),
        ("rg word{}", lambda log: None, False),
        ("gh pr checks", lambda log: None, False),
    ],
    ids=["tries", "fixes", "successes", "searches", "polls"],
)
def test_one_job_that_fails_in_several_commands(log, command, between, is_found):
    for number, error in enumerate(("refused", "denied", "no route", "reset")):
        log.call(command.format(number), f"Exit code 1\n{error}", fails=True)
        between(log)
    titles = log.opened().findings()["title"].tolist()
    assert titles == ["One job failed 4 times in several commands: ssh -p 0 box"] * is_found


@pytest.mark.parametrize(
    ("error", "times", "is_found"),
    [("Blocked by a hook.", 5, True), ("Blocked by a hook.", 4, False), ("Exit code 1", 5, False)],
)
def test_one_error_from_calls_that_differ(log, error, times, is_found):
    for program in ("mv", "cp", "node", "tar", "zip")[:times]:
        log.call(f"{program} a", error, fails=True)
        log.call(f"echo {program}")
    assert log.opened().findings()["title"].tolist() == ["The same error came 5 times: Bash mv a"] * is_found


@pytest.mark.parametrize(("times", "is_found"), [(3, False), (5, True)])
def test_a_few_failed_edits_that_cost_seconds_are_left_out(log, times, is_found):
    log.reply(takes=200_000, output=100_000)
    edit(log)
    for _ in range(times):
        log.call(None, "Read it first.", fails=True, name="Edit", file_path="/app/b.py", old_string="x")
    assert (["repeated_failure:Edit", times] in found(log)) == is_found


@pytest.mark.parametrize(
    ("name", "error", "worked", "cause"),
    [
        ("mcp__db__query", "Unauthorized", False, "broken_tool:mcp__db__query"),
        ("mcp__db__query", "Syntax error", True, None),
        ("Grep", "spawn rg ENOENT", True, "broken_tool:Grep"),
        ("Bash", "Exit code 127\nbash: rg: command not found", False, "broken_tool:rg"),
        ("Bash", "Exit code 127\n(eval):1: command not found: rg", False, "broken_tool:rg"),
        ("Bash", "Exit code 1", False, None),
    ],
)
def test_a_tool_that_does_not_work(log, name, error, worked, cause):
    if worked:
        log.call("rg first", name=name)
    for word in ("one", "two", "three"):
        log.call(f"rg {word}", error, fails=True, name=name)
    assert found(log) == ([[cause, 3]] if cause else [])


@pytest.mark.parametrize(
    ("first", "then", "is_found"),
    [
        ("x = 2", lambda log: edit(log, "x = 2\nz = 0", "x = 1\nz = 0"), True),
        ("x = 2", lambda log: log.call("git checkout -- /app/a.py"), True),
        ("x = 2", lambda log: log.call("git restore --staged /app/a.py"), False),
        ("x = 2", lambda log: edit(log, "x = 2", "x = 3"), False),
        ("x = 2", lambda log: edit(log, "x = 2", "x = 1", "/app/b.py"), False),
        ("x = 1\nprint(x)", lambda log: edit(log, "x = 1\nprint(x)", "x = 1"), False),
    ],
)
def test_an_edit_that_is_undone(log, first, then, is_found):
    edit(log, new=first)
    then(log)
    session = log.opened()
    assert session.findings()["keys"].tolist() == [session.tools["key"].tolist()] * is_found


@pytest.mark.parametrize(
    ("first", "second", "keys"),
    [
        ("Don't use tabs for indentation.", "No, do not use tabs for indentation!", 2),
        ("不要修改配置文件", "不要修改配置文件！", 2),
        ("Add a flag.", "I told you to keep the old name.", 1),
        ("Fix the build.", "It is still broken.", 1),
        ("Fix the menu.", "The second link in the menu is still not blue.", 1),
        ("Fix the menu.", "Is the plan still good?", 0),
        ("Don't use tabs.", "Don't push yet.", 0),
        ("Check it again.", "Check it again.", 0),
    ],
)
def test_a_correction_that_is_repeated(log, first, second, keys):
    for words in (first, "Now the docs.", second):
        log.reply()
        log.prompt(words)
    assert log.opened().findings()["keys"].map(len).sum() == keys


@pytest.mark.parametrize(("path", "between"), [("/app/a.py", "pytest"), ("/app/plans/a.md", "ls")])
def test_a_trial_of_a_test_and_a_change_of_plan_are_no_undone_work(log, path, between):
    edit(log, path=path)
    log.call(between)
    edit(log, "x = 2", "x = 1", path)
    assert found(log) == []


def test_a_prompt_that_is_sent_again_after_an_interrupt_is_no_correction(log):
    for words in ("Do not use tabs here.", "[Request interrupted by user]", "Do not use tabs here."):
        log.reply()
        log.prompt(words)
    assert found(log) == []


def test_a_prompt_that_is_sent_again_after_an_empty_reply_is_no_correction(log):
    for _ in range(2):
        log.prompt("Use spaces instead of tabs.")
        log.reply({"type": "text", "text": ""})
    assert found(log) == []


@pytest.mark.parametrize(("is_edited", "expected"), [(False, []), (True, [["same_correction", 1]])])
def test_a_prompt_that_is_reworded_before_any_edit_is_no_correction(log, is_edited, expected):
    log.prompt("No, keep the old parser.")
    edit(log) if is_edited else log.reply()
    log.prompt("No, keep the old parser module.")
    assert found(log) == expected


def test_a_call_that_a_person_stopped_and_left_behind_is_not_unfinished(log):
    log.call("make", None)
    log.prompt("Try the other one.")
    log.call("make other")
    log.hang()
    assert found(log) == []


def test_a_slip_of_the_model_is_no_broken_tool(log):
    log.call("ls")
    for word in ("one", "two", "three"):
        log.call(f"ls {word}", "No such tool available: bash", fails=True, name="bash")
        log.call(None, f"Not found: {word}", fails=True, name="Edit", file_path="/app/a.py", old_string=word)
    assert found(log) == []


def test_one_file_that_cannot_be_read_is_no_broken_tool(log):
    for offset in range(3):
        log.call(None, "Too large.", fails=True, name="Read", file_path="/app/a.json", offset=offset)
    assert found(log) == []


def test_a_call_that_cannot_hang_is_not_unfinished(log):
    log.call("git status", None)
    log.call("make", None, timeout=60_000)
    log.call(None, None, name="Read", file_path="/app/a.py")
    log.hang()
    assert found(log) == []


def test_a_call_that_a_compaction_dropped_is_not_unfinished(log):
    log.call("make", None)
    log.compact()
    log.reply()
    log.hang()
    assert found(log) == []


@pytest.mark.parametrize("name", ["Edit", "Bash"])
@pytest.mark.parametrize("is_same", [True, False])
def test_calls_that_differ_only_in_spaces_are_not_the_same(log, name, is_same):
    for number in range(1, 5):
        text = f"if a:{' ' * (2 if is_same else number)}b"
        asked = {"file_path": "/app/a.py", "old_string": text} if name == "Edit" else {"input": text}
        log.call(None if name == "Edit" else "cat", f"No {'abcde'[number]}", fails=True, name=name, **asked)
    calls = log.opened().tools
    log.call(None if name == "Edit" else "ls", name=name, file_path="/app/b.py")
    assert calls["preview"].nunique() == 1
    assert [count for _, count in found(log)] == [4] * is_same


def test_a_healthy_session_is_judged_without_reading_its_log_again(log, monkeypatch):
    for number in range(20):
        read(log, f"/app/{number}.py")
        edit(log, path=f"/app/{number}.py")
        edit(log, "y = 1", "y = 100", path=f"/app/{number}.py")
        log.call("make all", "Exit code 2", fails=number % 5 == 0, description=f"Build it {number}")
        log.call("git status", "clean")
        log.reply()
        log.prompt("And the next one.")
    session, read_again = log.opened(), []
    session.totals()
    monkeypatch.setattr(LineAgent, "units", lambda _, positions, **__: read_again.extend(positions) or {})
    assert (session.findings().empty, read_again) == (True, [])


def test_scattered_evidence_opens_place_by_place_and_is_redacted(log, tmp_path):
    for _ in range(2):
        log.reply()
        log.prompt(f"Do not print, as I said, {'x' * 148} {KEY} in the logs.")
    session = log.opened()
    (row,) = Browser(session.view()).appraise()["worst"]
    assert row["places"] == [{"key": key, "range": None} for key in session.findings()["keys"][0]]
    (told,), text = exported(session.view(), tmp_path)
    assert told["subject"].startswith("Do not print")
    assert "sk-ant" not in text


@every_fixture
def test_the_quick_ways_to_a_calls_texts_agree_with_its_payload(name):
    tables = shared(name)._whole.tables()
    for call in tables.call_rows:
        source = tables.snapshot.by_id[call.agent].source
        payload = source.payload(call)
        assert call.growth in (None, growth_of(payload.arguments))
        for part in ("arguments", "result"):
            if quickly := getattr(source, part, None):
                assert (quickly(call) or "") == (getattr(payload, part) or "")


@pytest.mark.parametrize("is_exported", [False, True])
@pytest.mark.parametrize(("everywhere", "undone"), [((0, 0), 3), ((1, 1), 3), ((1, 0), 0)])
def test_an_edit_is_undone_by_one_of_its_own_kind(log, tmp_path, everywhere, undone, is_exported):
    """An export does not keep what the first pass notes of an edit."""
    for path in "abc":
        for (old, new), is_all in zip((("x", "longer"), ("longer", "x")), everywhere, strict=True):
            asked = {"file_path": path, "old_string": old, "new_string": new, "replace_all": bool(is_all)}
            log.call(None, "updated", name="Edit", **asked)
    session = log.opened()
    if is_exported:
        session.to_ndjson(tmp_path / "export.ndjson")
        session = tl.open(tmp_path / "export.ndjson")
    assert session.findings()["count"].sum() == undone
