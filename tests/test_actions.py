"""What a call does, how it ended and what it changed, whichever agent's tool it is."""

import json

import pytest

from trajledger._model.entities import Record
from trajledger._model.payload import Payload
from trajledger._readers.work import endings
from trajledger._readers.work.actions import TARGET_CHARS, action_and_target
from trajledger._readers.work.changes import changes_of

PATCH = """*** Begin Patch
*** Update File: shop/cart.py
@@ def total():
-    return 1
+    return 2
+    # Why.
*** Add File: shop/tax.py
+RATE = 19
*** Delete File: shop/old.py
*** End Patch"""


def text_of(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "action", "target"),
    [
        ("Bash", {"description": "Test", "command": "make test\nmake lint"}, "shell", "make test\nmake lint"),
        ("shell", {"command": ["bash", "-lc", "ls -a"]}, "shell", "ls -a"),
        ("local_shell", {"command": ["grep", "a b"]}, "shell", "grep 'a b'"),
        ("exec_command", {"cmd": "ls"}, "shell", "ls"),
        ("exec_command", "ls tests", "shell", "ls tests"),
        ("bash_command", {"keystrokes": "ls\n"}, "shell", "ls\n"),
        ("sandbox", {"command": "ls"}, "shell", "ls"),
        ("Bash", '{"command": "cut sh', "shell", None),
        ("Bash", {"command": 7}, "shell", None),
        ("Read", {"file_path": "/a/龙井.md", "limit": 5}, "read", "/a/龙井.md"),
        ("str_replace_editor", {"command": "view", "path": "a.py"}, "read", "a.py"),
        ("str_replace_editor", {"command": "create", "path": "a.py"}, "edit", "a.py"),
        ("Write", {"file_path": "a.py", "content": PATCH}, "edit", "a.py"),
        ("edit", {"filePath": "a.py"}, "edit", "a.py"),
        ("amend", {"path": "a.py", "old_string": "a"}, "edit", "a.py"),
        ("apply_patch", PATCH, "edit", "shop/cart.py"),
        ("apply_patch", {"input": PATCH}, "edit", "shop/cart.py"),
        ("shell", {"command": ["apply_patch", PATCH]}, "edit", "shop/cart.py"),
        ("shell", {"command": f"cd x && apply_patch <<'EOF'\n{PATCH}\nEOF"}, "edit", "shop/cart.py"),
        ("Bash", {"command": f"echo '{PATCH}'"}, "shell", f"echo '{PATCH}'"),
        ("Grep", {"path": "src", "pattern": "retry"}, "search", "retry"),
        ("ls", {"path": "src"}, "search", "src"),
        ("WebFetch", {"url": "https://tea.example", "prompt": "Prices"}, "web", "https://tea.example"),
        ("web_search", {"type": "search", "query": "oolong"}, "web", "oolong"),
        ("Task", {"description": "Count", "prompt": "Count the tins."}, "agent", None),
        ("TodoWrite", {"todos": []}, "plan", None),
        ("AskUserQuestion", {"questions": []}, "ask", None),
        ("TaskOutput", {"task_id": "a"}, "wait", None),
        ("submit", "", "finish", None),
        ("mcp__files__read_file", {"path": "a.py"}, "read", "a.py"),
        ("mcp__tracker__task", {"title": "Order tins"}, "other", None),
        ("mcp__tracker__run", {"command": "sync"}, "other", None),
        ("create", {"title": "An order"}, "other", None),
        ("stock", {"item": "gears"}, "other", None),
        (None, "[1]", "other", None),
        ("sql", {"query": "UPDATE todos SET status = 'done'"}, "plan", None),
        ("sql", {"query": "SELECT * FROM orders"}, "other", None),
    ],
)
def test_action_and_target(name, arguments, action, target):
    assert action_and_target(name, text_of(arguments)) == (action, target)


def test_a_long_command_is_cut():
    _, target = action_and_target("Bash", json.dumps({"command": "x" * 10**5}))
    assert target == "x" * (TARGET_CHARS - 1) + "…"


@pytest.mark.parametrize(
    ("name", "result", "status", "code"),
    [
        ("Bash", "Exit code 2\nNo rule.", "error", 2),
        ("Bash", "Exit code 2\nis what the script printed", "ok", None),
        ("Bash", "done\n[exit code: 1]", "ok", None),
        ("bash", "1 failed\n[exit code: 1]\n", "ok", 1),
        ("bash", "[exit code: 1] is in the middle\nof the output", "ok", None),
        ("bash", "no\n\nCommand exited with code 127", "error", 127),
        ("bash", "Exit code: 7", "ok", None),
        ("bash", "<returncode>-1</returncode>\n<output>", "ok", -1),
        (
            "exec_command",
            "Chunk ID: a1\nWall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n",
            "ok",
            0,
        ),
        ("run_shell_command", "Output: no\nExit Code: 3\nProcess Group PGID: 77", "ok", 3),
    ],
)
def test_only_a_harnesss_own_words_give_an_exit_code(name, result, status, code):
    call = Record(key="k", agent="main", kind="tool", name=name, action="shell")
    assert endings.exit_code_of(call, result, status) == code


@pytest.mark.parametrize(
    ("output", "run"),
    [
        ("==== 3 failed, 41 passed, 2 warnings in 3.12s ====", (True, 3, 41)),
        ("\x1b[32m43 passed\x1b[0m in 3.31s", (False, 0, 43)),
        ("Test Suites: 1 failed, 1 total\nTests:       2 failed, 8 passed, 10 total", (True, 2, 8)),
        (" Test Files  1 failed (1)\n      Tests  1 failed | 4 passed (5)", (True, 1, 4)),
        ("test result: FAILED. 7 passed; 2 failed; 0 ignored; 0 measured; 0 filtered out", (True, 2, 7)),
        ("  5 passing (20ms)\n  1 failing", (True, 1, 5)),
        ("Ran 4 tests\n\nFAILED (failures=1, errors=2)", (True, 3, None)),
        ("--- FAIL: TestA (0.0s)\n    --- FAIL: TestA/b\nFAIL\nFAIL\tshop/cart\t0.4s", (True, 1, None)),
        ("FAIL\tshop/cart [build failed]", (True, None, None)),
        ("--- PASS: TestLast (0.0s)\nPASS\nok  \tshop/cart\t0.4s", (False, None, None)),
        ("ok  \tshop/cart\t(cached)", (False, None, None)),
        ("2 errors, 1 warning", None),
        ("We saw that 3 failed in May.", None),
    ],
)
def test_what_a_test_runner_reports(output, run):
    assert endings.tests_in(output) == run


def changes(name, arguments, result="", meta=None, status="ok"):
    action, target = action_and_target(name, text_of(arguments))
    call = Record(key="k", agent="main", kind="tool", name=name, action=action, target=target, status=status)
    return changes_of(call, Payload(arguments=text_of(arguments), result=result, meta=meta))


EDIT = {"file_path": "a.py", "old_string": "a\nb\nc", "new_string": "a\nB\nB\nc"}
HUNK = {"oldStart": 7, "oldLines": 2, "newStart": 7, "newLines": 1, "lines": [" a", "--- b"]}
WRITE = {"file_path": "a.py", "content": "a\nb\n"}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("Edit", EDIT), [("a.py", "modify", 2, 1)]),
        (("Edit", EDIT | {"replace_all": True}), [("a.py", "modify", None, None)]),
        (
            ("Edit", EDIT | {"replace_all": True}, "", {"structuredPatch": [HUNK] * 3}),
            [("a.py", "modify", 0, 3)],
        ),
        (
            ("Edit", EDIT, f"Done.\n\n[metadata] {json.dumps({'structuredPatch': [HUNK]})}"),
            [("a.py", "modify", 0, 1)],
        ),
        (("Edit", EDIT | {"new_string": PATCH}), [("a.py", "modify", 10, 3)]),
        (
            ("edit", {"path": "a.py", "edits": [{"oldText": "a", "newText": "b"}] * 2}),
            [("a.py", "modify", 2, 2)],
        ),
        (
            ("edit", EDIT, "", {"diffs": [{"oldText": "x\ny\n", "newText": "x\n"}]}),
            [("a.py", "modify", 0, 1)],
        ),
        (("Write", WRITE, "File created successfully at: a.py"), [("a.py", "create", 2, 0)]),
        (("Write", WRITE, "The file a.py has been updated."), [("a.py", "modify", 2, None)]),
        (("Write", WRITE, "", {"type": "update", "structuredPatch": [HUNK]}), [("a.py", "modify", 0, 1)]),
        (("write", WRITE, "Wrote 4 bytes"), [("a.py", None, 2, None)]),
        (("text_editor", {"command": "insert", "path": "a.py", "new_str": "x"}), [("a.py", "modify", 1, 0)]),
        (("delete_file", {"path": "a.py"}), [("a.py", "delete", None, None)]),
        (
            ("apply_patch", PATCH),
            [
                ("shop/cart.py", "modify", 2, 1),
                ("shop/tax.py", "create", 1, 0),
                ("shop/old.py", "delete", None, None),
            ],
        ),
        (
            ("apply_patch", "*** Begin Patch\n*** Update File: a\n*** Move to: b\n-x\n+y\n*** End Patch"),
            [("a", "delete", None, None), ("b", "modify", 1, 1)],
        ),
        (
            (
                "apply_patch",
                {
                    "a": {"type": "add", "content": "x\n"},
                    "b": {"update": {"unified_diff": "@@ -1 +1 @@\n-x\n+y\n"}},
                },
            ),
            [("a", "create", 1, 0), ("b", "modify", 1, 1)],
        ),
        (("file_change", {"changes": [{"path": "a", "kind": "delete"}]}), [("a", "delete", None, None)]),
        (("Read", {"file_path": "a.py"}), []),
    ],
)
def test_changes(call, expected):
    assert [(each.path, each.kind, each.added, each.removed) for each in changes(*call)] == expected


def test_a_diff_has_line_numbers_only_where_the_log_does():
    assert Payload(changes=changes("Edit", EDIT)).diff == "--- a.py\n+++ a.py\n@@ @@\n a\n-b\n+B\n+B\n c\n"
    placed = changes("Edit", EDIT, meta={"structuredPatch": [HUNK]})
    assert Payload(changes=placed).diff == "--- a.py\n+++ a.py\n@@ -7,2 +7,1 @@\n a\n--- b\n"
    created = changes("Write", WRITE, "File created")
    assert Payload(changes=created).diff == "--- /dev/null\n+++ a.py\n@@ -0,0 +1,2 @@\n+a\n+b\n"
