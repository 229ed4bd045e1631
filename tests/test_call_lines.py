"""What a call's row says, and what its inspector opens on."""

import json
import re

import pytest

import trajledger as tl
from tests.claude_code import read, reply, result, use, user
from tests.reports import KEY, everything_in
from tests.support import Browser
from trajledger._export.call_text import asked_text, outcome_text
from trajledger._model import builder
from trajledger._model.entities import Record
from trajledger._model.payload import Payload
from trajledger._readers.work.actions import action_and_target
from trajledger._readers.work.changes import changes_of
from trajledger._readers.work.pieces import pieces_of
from trajledger._store import summaries
from trajledger._store.summaries import summary_from

CWD = "/srv/shop"
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
EDIT = {"file_path": f"{CWD}/cart/total.py", "old_string": "a\nb", "new_string": "a\nc\nd"}
TODOS = [{"content": "Pick", "status": "completed"}, {"content": "Dry", "status": "in_progress"}, "Pack"]
QUESTION = {"questions": [{"question": "Which tea?", "options": [{"label": "Green"}, {"label": "Black"}]}]}
ANSWERED = 'User has answered your questions: "Which tea?"="{}". You can now continue.'
CHUNK = "Chunk ID: a1\nWall time: 0.2 seconds\nProcess {}\nOriginal token count: 9\nOutput:\n"
REMINDER = "\n\n<system-reminder>\nBe careful.\n</system-reminder>\n"


def call_of(name, asked, output, **facts):
    arguments = asked if isinstance(asked, str) else json.dumps(asked)
    action, target = action_and_target(name, arguments)
    call = Record(key="k", agent="main", kind="tool", name=name, action=action, target=target, **facts)
    payload = Payload(arguments=arguments, result=output)
    payload.changes = changes_of(call, payload)
    return call, payload


def line(*call, cwd=CWD, **facts):
    summary = summary_from(*call_of(*call, **facts), cwd)
    outcome = ": ".join(filter(None, (outcome_text(summary), summary.result)))
    return asked_text(summary) + f" → {outcome}" * bool(outcome)


def pieces(*call, **facts):
    return pieces_of(*call_of(*call, **facts), str)


LINES = [
    ("Bash", {"command": f"cd {CWD} && ls {CWD}/src {CWD} {CWD}2"}, "a\nb", f"ls src . {CWD}2 → a b"),
    ("Bash", {"command": "cd /a/b/c/d/e && make"}, "", "cd …/e && make → no output"),
    ("Bash", {"command": "pytest | tail"}, "2 failed, 5 passed in 1s", "pytest | tail → 2 failed"),
    ("Bash", {"command": "pytest"}, "5 passed in 1s", "pytest → 5 passed"),
    ("Bash", {"command": "make"}, "Command running in background with ID: b1", "make → in the background"),
    ("Bash", {"command": "yes"}, "<persisted-output>\nOutput too large (9MB).\n\nPreview (first 2KB):\ny\n"
     "</persisted-output>", "yes → y"),
    ("shell", {"command": ["bash", "-lc", "pwd"]}, '{"output":"/a","metadata":{"exit_code":0}}', "pwd → /a"),
    ("exec_command", {"cmd": "date"}, CHUNK.format("exited with code 0") + "May\n", "date → May"),
    ("bash_command", {"keystrokes": "id\n"}, "New Terminal Output:\n\nme@box:/# id\nroot", "id → root"),
    ("Read", {"file_path": f"{CWD}/README.md"}, f"   7→a\n   8→\n   9→b{REMINDER}", "README.md 7–9"),
    ("read", {"file_path": "a"}, "<path>/a</path>\n<type>file</type>\n<content>\n1: x\n2: y\n\n"
     "(End of file - total 2 lines)\n</content>", "a 1–2"),
    ("Read", {"file_path": "/etc/a"}, "<system-reminder>It is empty.</system-reminder>",
     "/etc/a → It is empty."),
    ("Edit", EDIT, "The file total.py has been updated.", "cart/total.py +2 −1"),
    ("Write", {"file_path": "a.py", "content": "x\ny"}, "File created successfully", "a.py new +2"),
    ("apply_patch", "*** Begin Patch\n*** Add File: a\n+x\n*** Delete File: b", "Done", "a and 1 more +1"),
    ("Grep", {"pattern": "retry", "path": f"{CWD}/src"}, "a.py-1-x\na.py:2:retry\n--\nb.py:9:retry",
     '"retry" in src → 2 matches'),
    ("Grep", {"pattern": "a", "path": CWD, "glob": "*.py"}, "Found 1 file\na.py", '"a" in *.py → 1 file'),
    ("Grep", {"pattern": "a"}, "a:3\nb:4\n\nFound 7 total occurrences across 2 files.", '"a" → 7 matches'),
    ("Grep", {"pattern": "a"}, "No matches found", '"a" → 0 matches'),
    ("Grep", {"pattern": "a"}, "1:a\n2:a\n\n[Showing results with pagination = limit: 2]",
     '"a" → ≥ 2 matches'),
    ("Grep", {"pattern": "a"}, "1:a\n\n[Showing results with pagination = limit: 2]", '"a" → 1 match'),
    ("Grep", {"pattern": "a"}, "1:the rate limit: 5", '"a" → 1 match'),
    ("Grep", {"pattern": "a", "-C": 1}, "x\na\ny", '"a" → x a y'),
    ("Glob", {"pattern": "*"}, "a\nb\n(Results are truncated. Narrow it.)", '"*" → ≥ 2 files'),
    ("WebFetch", {"url": "https://tea.example/a", "prompt": "?"}, "# Tea", "tea.example/a → Tea"),
    ("WebSearch", {"query": "tea"}, 'Web search results for query: "tea"\nLinks: [{"url":"a"},{"url":"b"}]',
     '"tea" → 2 results'),
    ("Task", {"description": "Look", "subagent_type": "Explore", "prompt": "…"},
     "Found.\nagentId: a1 (for resuming)\n<usage>total_tokens: 9</usage>", "Explore: Look → Found."),
    ("TodoWrite", {"todos": TODOS}, "Todos have been modified", "Dry → 1 of 3 done"),
    ("update_plan", {"plan": [{"step": "Pick", "status": "pending"}]}, "Plan updated", "Pick → 0 of 1 done"),
    ("TaskCreate", {"subject": "Pick", "description": "All"}, "Task #1 created successfully", "Pick"),
    ("read_file", {"file_path": "a.py"}, "x\ny\n", "a.py 1–2"),
    ("read_file", {"file_path": "a.py", "start_line": 7},
     "\nIMPORTANT: The file content has been truncated.\n"
     "Status: Showing lines 7-8 of 9 total lines.\nAction: Read.\n\n--- FILE CONTENT (truncated) ---\nx\ny",
     "a.py 7–8"),
    ("read", {"path": "a.py", "offset": 7}, "x\ny\n\n[1 more lines in file. Use offset=9 to continue.]",
     "a.py 7–8"),
    ("read", {"path": "a.py", "offset": 7}, "x\ny", "a.py → x y"),
    ("list_directory", {"dir_path": "src"}, "Directory listing for /srv/shop/src:\na.py", "src → a.py"),
    ("web_search", {"type": "open_page", "url": "https://example.org/a"}, None, "example.org/a"),
    ("skill", {"name": "tax"}, '<skill_content name="tax">\n# Tax\nRound up.', "name=tax → Tax Round up."),
    ("TaskUpdate", {"taskId": "3", "status": "in_progress"}, "Updated task #3", "#3 → in progress"),
    ("TaskList", {}, "#1 [completed] Pick\n#2 [pending] Dry", "#2 Dry → 1 of 2 done"),
    ("AskUserQuestion", QUESTION, ANSWERED.format("Green"), "Which tea? → Green"),
    ("ExitPlanMode", {"plan": "# Dry it\n\nSlowly."}, "User has approved your plan.", "Dry it → approved"),
    ("TaskOutput", {"task_id": "b1", "block": True}, "<task_id>b1</task_id>\n<status>running</status>",
     "task_id=b1 → task_id=b1 status=running"),
    ("mcp__db__query", {"limit": 5, "sql": "select 1", "note": None}, '{"rows": [{"n": 1}, {"n": 2}]}',
     'sql="select 1" limit=5 → rows×2 n=1'),
    ("stock", '{"item": "gea', '[{"id": 1}, {"id": 2}]', "item=gea → 2 items: id=1"),
    ("stock", {"item": "tea"}, "[1, 2]", "item=tea → 1,2"),
]  # fmt: skip


@pytest.mark.parametrize(("name", "asked", "output", "said"), LINES)
def test_a_call_reads_as_a_person_would_say_it(name, asked, output, said):
    assert line(name, asked, output) == said


@pytest.mark.parametrize(
    ("output", "said"),
    [
        ("Exit code 2\n3 failed, 1 passed in 2s", "3 failed"),
        ("Exit code 2\nTraceback (most recent call last):\n  x\nKeyError: 'a'\nbye", "KeyError: 'a'"),
        (f"Exit code 2\nlinting\n{CWD}/a.go:3:1: unused\nERROR task failed", "a.go:3:1: unused"),
        ("Exit code 2\nstarting\nledger is locked", "ledger is locked"),
    ],
)
def test_a_failed_command_says_why(output, said):
    told = line("Bash", {"command": "make test"}, output, status="error", exit_code=2)
    assert re.fullmatch(f"make test → exit 2[,:] {re.escape(said)}", told)


@pytest.mark.parametrize(
    ("status", "output", "said", "roles"),
    [
        ("error", "<tool_use_error>Not found.</tool_use_error>", "Not found.", ["output", "diff"]),
        ("cancelled", f"{REJECTED}Keep b.", "rejected: Keep b.", ["feedback", "diff"]),
        (
            "cancelled",
            "<tool_use_error>Sibling tool call errored</tool_use_error>",
            "skipped",
            ["diff", "output"],
        ),
    ],
)
def test_an_edit_that_was_not_made_counts_no_lines_and_shows_what_it_asked(status, output, said, roles):
    assert line("Edit", EDIT, output, status=status) == f"cart/total.py → {said}"
    shown = pieces("Edit", EDIT, output, status=status)
    assert [each.role for each in shown] == roles
    assert shown[roles.index("diff")].text == "@@ @@\n a\n-b\n+c\n+d"


def test_a_long_path_keeps_its_file_name_and_windows_paths_are_relative_too():
    assert line("Read", {"file_path": "/a" * 300 + "/total.py"}, "1\tx").endswith("/a/total.py 1–1")
    assert line("Read", {"file_path": "C:\\shop\\a\\b.py"}, "1\tx", cwd="C:\\shop") == "a/b.py 1–1"


def test_a_read_is_the_file_itself_at_its_own_lines():
    (code,) = pieces(
        "Read", {"file_path": "a.py"}, f"  9→\tx\n 10→<system-reminder>y</system-reminder>{REMINDER}"
    )
    assert (code.text, code.first_line) == ("\tx\n<system-reminder>y</system-reminder>", 9)
    assert pieces("read", {"path": "a", "offset": 5}, "x")[0].first_line is None


@pytest.mark.parametrize(
    "content", ['{"type": "text", "text": "x"}', "Exit code 1\nx", '"a"', "<file>a</file>"]
)
def test_a_file_that_looks_like_a_harness_s_words_stays_whole(content):
    assert pieces("read_file", {"path": "a"}, content)[0].text == content


def test_a_question_marks_the_option_chosen_or_gives_the_person_s_own_words():
    (question,) = pieces("AskUserQuestion", QUESTION, ANSWERED.format("Black"))
    assert [option.state for option in question.items] == ["open", "done"]
    assert pieces("AskUserQuestion", QUESTION, ANSWERED.format("White"))[1][:2] == ("answer", "White")


@pytest.mark.parametrize(
    "name", ["Bash", "Read", "Edit", "Grep", "WebFetch", "Task", "TaskUpdate", "question", "x"]
)
@pytest.mark.parametrize(
    "value", [None, 3, "", [], [None], {"a": 1}, [{"question": 1, "options": [2]}], "[" * 5000]
)
def test_arguments_of_any_shape_give_a_line(name, value):
    names = ("command", "file_path", "pattern", "todos", "questions", "plan", "taskId", "status", "prompt")
    for asked in (json.dumps(value), dict.fromkeys(names, value)):
        assert len(line(name, asked, json.dumps(value))) < 900
        assert pieces(name, asked, json.dumps(value))


def logged(folder, *calls):
    lines = [user("u", 0, cwd=CWD)]
    for i, (name, asked, output) in enumerate(calls):
        lines += reply(f"a{i}", 1, use(f"c{i}", name, **asked)), result(f"r{i}", 2, f"c{i}", output)
    return read(folder, *lines)


def test_only_the_calls_in_a_window_are_read_and_only_once(tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr(summaries, "summary_from", lambda *a: made.append(a[0].key) or summary_from(*a))
    session = logged(tmp_path, *[("Bash", {"command": "ls"}, "a")] * 400)
    assert (len(session.tools), made) == (400, [])
    view = session.view()
    view.kinds = ["tool"]
    view.kinds = None
    assert 0 < len(made) == len(set(made)) < 200


def test_links_have_the_line_of_their_call(tmp_path):
    browser = Browser(logged(tmp_path, ("Edit", EDIT, "ok")).view())
    _, asking, call = browser.rows()
    assert call["summary"]["path"] == "cart/total.py"
    assert (
        browser.call("detail", {"key": asking["key"]})["message"]["calls"][0]["link"]["summary"]
        == call["summary"]
    )


@pytest.mark.parametrize("block_records", [1, 1000])
def test_an_update_has_its_task_s_title_but_not_in_a_report_without_that(
    tmp_path, monkeypatch, block_records
):
    monkeypatch.setattr(builder, "BLOCK_RECORDS", block_records)
    update = ("TaskUpdate", {"taskId": "1", "status": "completed"}, "Updated task #1")
    first, second = (
        ("TaskCreate", {"subject": title}, f"Task #1 created successfully: {title}")
        for title in ("Pick leaves", f"Dry with {KEY}")
    )
    session = logged(tmp_path, update, first, update, second, update)
    updates = session.tools.query("name == 'TaskUpdate'")
    view = session.view()
    assert "#1 Pick leaves" in (
        whole := everything_in(view.to_html(tmp_path / "r.html").path.read_text("utf-8"))
    )
    assert "#1 Dry with" in whole
    assert KEY[:14] not in whole
    assert "`#1 Pick leaves` → completed" in view.to_markdown()
    view.show(updates)
    subjects = [row["summary"]["subject"] for row in Browser(view).rows()]
    assert subjects == ["#1", "#1 Pick leaves", f"#1 Dry with {KEY}"]
    assert "Pick leaves" not in everything_in(view.to_html(tmp_path / "r.html").path.read_text("utf-8"))


def test_rows_outlast_their_file(tmp_path):
    browser = Browser(logged(tmp_path, *[("Bash", {"command": "ls"}, "a")] * 200).view())
    (tmp_path / "s.jsonl").write_text("")
    assert {row["summary"]["subject"] for row in browser.rows() if row["kind"] == "tool"} == {"ls"}


def test_no_cut_in_an_export_shows_a_part_of_a_secret(tmp_path):
    calls = [
        (name, {field: f"{'x' * pad} {KEY}", "n": 1}, f"{'y' * pad} {KEY}")
        for name, field in (("Bash", "command"), ("stock", "item"))
        for pad in (42, 82, 182)
    ]
    session = logged(tmp_path, *calls, ("Edit", EDIT, "ok"))
    html = session.to_html(tmp_path / "r.html").path.read_text()
    for text in (everything_in(html), html.partition("<noscript>")[2], session.view().to_markdown()):
        assert KEY[:14] not in text
        assert re.search(r'cart/total.py( \+2 −1|","extent)', text)


def test_no_row_of_the_demo_is_json_or_has_a_tag():
    rows = Browser(tl.demo().view(agent="all")).rows()
    lines = [row["summary"] for row in rows if row["kind"] in ("tool", "mcp", "subtool")]
    assert len(lines) > 100
    assert all(each["subject"] or each["path"] for each in lines)
    assert not [
        each for each in lines for name in ("subject", "result") if each[name].startswith(('{"', "<"))
    ]
