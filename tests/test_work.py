"""The tables of what a session did: edits, files, interventions, whole text, search and metadata."""

import re

import pandas as pd
import pytest

import trajledger as tl
from scripts.credentials import made_up
from tests import claude_code as cc
from tests.every_format import every_fixture, shared
from tests.reports import everything_in
from trajledger._model import columns
from trajledger._model.entities import ACTIONS

REJECTION = "The user doesn't want to proceed with this tool use. The tool use was rejected."
FAR = "filler " * 100


def call(at, name, result="ok", failed=False, told=None, **arguments):
    return [
        cc.reply(
            f"a{at}", at, cc.use(f"c{at}", name, **arguments), stop="tool_use", gitBranch=f"b{at // 20}"
        ),
        cc.result(f"r{at}", at + 1, f"c{at}", result, failed, **({"toolUseResult": told} if told else {})),
    ]


def rows(frame, *names):
    cells = frame[list(names)].astype(object)
    return [tuple(row) for row in cells.where(cells.notna(), None).to_numpy()]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    question = {"question": "Which tax?", "options": [{"label": "Full"}]}
    return cc.read_every_way(
        tmp_path_factory.mktemp("work"),
        cc.user("u0", 0, "Fix the total.", cwd="/shop", gitBranch="b0", version="2.1.9"),
        *call(2, "Read", f"{FAR}def Total():", file_path="/shop/cart.py"),
        *call(4, "Edit", file_path="cart.py", old_string="a", new_string='b\nsay "龙井"'),
        *call(6, "Edit", "Not found.", True, file_path="/shop/tax.py", old_string="a", new_string="b"),
        *call(8, "Write", "Written.", file_path="/shop/./cart.py", content="c\n"),
        *call(10, "Bash", f"Exit code 2\n{FAR}3 failed", True, command="make test"),
        cc.line("attachment", "q", 12, attachment={"type": "queued_command", "prompt": f"{FAR}Use cents."}),
        *call(14, "Bash", f"{REJECTION} The user said:\nKeep it.", True, command="rm a"),
        *call(
            16,
            "AskUserQuestion",
            'User has answered your questions: "Which tax?"="Full". You can now continue.',
            told={"questions": [question], "answers": {"Which tax?": "Full"}},
            questions=[question],
        ),
        *call(20, "Bash", REJECTION, True, command="rm b"),
        cc.user("i1", 22, "[Request interrupted by user for tool use]"),
        cc.user("u1", 30, "Write the notes."),
        *call(32, "Write", "File created successfully", file_path="/shop/notes.md", content="a\nb\n"),
        cc.user("i2", 34, "[Request interrupted by user]"),
    )


def test_calls_have_actions_targets_and_exit_codes(session):
    assert rows(session.tools, "action", "target", "exit_code")[:5] == [
        ("read", "/shop/cart.py", None),
        ("edit", "cart.py", None),
        ("edit", "/shop/tax.py", None),
        ("edit", "/shop/./cart.py", None),
        ("shell", "make test", 2),
    ]


def test_edits_are_those_that_succeeded_and_a_file_has_one_name(session):
    assert rows(session.edits, "key", "turn", "path", "change", "added", "removed") == [
        ("main/call/c4", 1, "/shop/cart.py", "modify", 2, 1),
        ("main/call/c8", 1, "/shop/cart.py", "modify", 1, None),
        ("main/call/c32", 2, "/shop/notes.md", "create", 2, 0),
    ]
    assert rows(session.files, *columns.FILES) == [
        ("/shop/cart.py", 1, 2, 3, 1, ["main/call/c2", "main/call/c4", "main/call/c8"]),
        ("/shop/notes.md", 0, 1, 2, 0, ["main/call/c32"]),
    ]
    assert session.detail("main/call/c4")["diff"] == '--- cart.py\n+++ cart.py\n@@ @@\n-a\n+b\n+say "龙井"\n'
    assert session.detail("main/call/c2")["diff"] is None


def test_each_time_that_a_person_stepped_in_counts_once(session):
    assert rows(session.interventions, "key", "kind", "text") == [
        ("main/q", "steer", f"{FAR}Use cents."),
        ("main/call/c14", "rejection", "Keep it."),
        ("main/call/c16", "answer", "Full"),
        ("main/call/c20", "rejection", None),
        ("main/i2", "interrupt", None),
    ]


@pytest.mark.parametrize("name", ["dsh/cancelled-v4", "codex/tools", "pi/tree"])
def test_other_agents_have_interrupts(name):
    session = shared(name)
    stopped = session.turns.query("status == 'cancelled'")["turn"].tolist()
    assert session.interventions.query("kind == 'interrupt'")["turn"].tolist() == stopped != []


def test_text_is_whole_and_follows_the_rows_given(session):
    assert session.text()["key"].tolist() == session.records["key"].tolist()
    picked = session.text(session.tools.iloc[[4, 0]])
    assert rows(picked, "name", "arguments", "result") == [
        ("Bash", '{"command":"make test"}', f"Exit code 2\n{FAR}3 failed"),
        ("Read", '{"file_path":"/shop/cart.py"}', f"{FAR}def Total():"),
    ]
    assert session.text(session.requests)["key"].tolist() == session.requests["key"].tolist()
    with pytest.raises(KeyError, match="has no key"):
        session.text(["main/none"])


@pytest.mark.parametrize(
    ("pattern", "options", "hits"),
    [
        ("total", {}, [("main/u0", "text"), ("main/call/c2", "result")]),
        ("Total", {"case": True}, [("main/call/c2", "result")]),
        ('say "龙井"', {}, [("main/call/c4", "arguments")]),
        (r"\d FAILED$", {"regex": True}, [("main/call/c10", "result")]),
        (r"\d FAILED$", {"regex": True, "case": True}, []),
        ("t.tal", {}, []),
        (
            "q*",
            {"regex": True, "case": True},
            [("main/call/c16", "arguments"), ("main/i1", "text"), ("main/i2", "text")],
        ),
    ],
)
def test_search(session, pattern, options, hits):
    found = session.search(pattern, **options)
    assert (rows(found, "key", "field"), list(found)) == (hits, list(columns.HITS))
    regex = pattern if options.get("regex") else re.escape(pattern)
    assert all(re.search(regex, snippet, re.IGNORECASE) for snippet in found["snippet"])


@pytest.mark.parametrize(("pattern", "cause"), [("(", "no regular expression"), ("", "not empty")])
def test_a_bad_pattern_is_refused(session, pattern, cause):
    with pytest.raises(ValueError, match=cause):
        session.search(pattern, regex=True)


def test_metadata_branches_and_turns(session):
    assert session.metadata == {
        "format": "claude-code", "id": "s", "title": "Fix the total.", "cwd": "/shop", "repo": None,
        "git_branch": "b0", "agent_name": "Claude Code", "agent_version": "2.1.9",
        "task": None, "scores": None,
    }  # fmt: skip
    assert session.requests["git_branch"].tolist() == ["b0"] * 7 + ["b1"] * 2
    assert session.turns["keys"][1] == ["main/u1", "main/reply/msg_a32", "main/call/c32", "main/i2"]
    demo = tl.demo()
    paid = demo.costs().dropna(subset="turn")["cost_usd"].sum()
    assert demo.turns["cost_usd"].sum() == pytest.approx(paid)


def test_a_lower_bound_has_an_estimate_that_is_no_lower(tmp_path):
    replies = [("茶" * 300, None), ("Yes.", None), ("word " * 300, "end_turn")]
    lines = (cc.reply(f"a{at}", at + 1, text, stop=stop) for at, (text, stop) in enumerate(replies))
    session = cc.read_every_way(tmp_path, cc.user("u", 0), *lines)
    assert session.requests["output_tokens_estimate"].tolist() == [300, 7, 7]


@pytest.mark.parametrize("table", ["turns", "agents", "edits", "files", "interventions"])
def test_a_row_of_any_table_shows_its_records(session, table):
    frame, view = getattr(session, table), session.view()
    row = frame.iloc[-1]
    named = session.records["key"] if table == "agents" else row["keys"] if "keys" in row else [row["key"]]
    for form in (frame.tail(1), row, row.to_dict(), list(frame.itertuples())[-1]):
        view.show(None)
        view.show(form)
        assert view.records["key"].tolist() == list(named)


@pytest.mark.parametrize("export", ["to_ndjson", "to_atif"])
def test_exports_carry_the_work(session, export, tmp_path):
    again = tl.open(getattr(session, export)(tmp_path / "export"))
    assert rows(again.tools, "action", "target", "exit_code") == rows(
        session.tools, "action", "target", "exit_code"
    )
    assert rows(again.edits, "path", "change", "added") == rows(session.edits, "path", "change", "added")
    assert rows(again.interventions, "kind", "text") == rows(session.interventions, "kind", "text")
    assert again.metadata | {"format": "claude-code"} == session.metadata


def test_targets_diffs_and_metadata_are_redacted(tmp_path):
    late, edited, in_url = (made_up(name) for name in ("late", "edited", "url"))
    hunk = {"lines": [f"+db.example:5432:shop:ann:{edited}"]}
    session = cc.read(
        tmp_path,
        cc.user("u", 0, cwd="/shop"),
        *call(2, "Bash", command=f"echo {'x' * 4065}; mysql -u ann -p{late}"),
        *call(
            4,
            "Edit",
            told={"structuredPatch": [hunk]},
            file_path=".pgpass",
            old_string="",
            new_string=hunk["lines"][0][1:],
        ),
        cc.line("pr-link", None, 6, prRepository=f"https://ann:{in_url}@git.example/shop"),
    )
    assert late[:5] in session.tools["target"][0]
    assert edited in session.detail("main/call/c4")["diff"]
    assert in_url in session.metadata["repo"]
    exports = [getattr(session, name)(tmp_path / name) for name in ("to_html", "to_ndjson", "to_atif")]
    texts = [everything_in(each.path.read_text()) for each in exports]
    texts += [
        tl.redact(each).to_csv() for each in (session.tools, session.text(), session.search(edited[3:9]))
    ]
    assert [secret for secret in (late, edited, in_url) for text in texts if secret[:5] in text] == []


@every_fixture
def test_every_format_has_the_tables(name):
    session = shared(name)
    tools, keys = session.tools, set(session.records["key"])
    assert set(tools["action"]) <= set(ACTIONS)
    tables = {"EDITS": session.edits, "FILES": session.files, "INTERVENTIONS": session.interventions}
    for declared, frame in (tables | {"TEXTS": session.text()}).items():
        assert {name: str(dtype) for name, dtype in frame.dtypes.items()} == getattr(columns, declared)
        assert set(frame["key"] if "key" in frame else frame["keys"].explode()) <= keys
    assert session.files["edits"].sum() == len(session.edits)
    assert session.metadata["format"] is not None
    estimate, counted = session.requests["output_tokens_estimate"], session.requests["output_tokens"]
    assert (estimate >= counted).all()
    assert pd.isna(estimate).equals(pd.isna(counted))
