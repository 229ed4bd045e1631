"""What the Changes mode is given, by a kernel and by a report."""

import json

import pytest

import trajledger as tl
from tests.edited import CWD, Edited, Reviewer, shop
from tests.reports import KEY, everything_in, index_of
from tests.support import Browser, paged, store_of
from trajledger._view import changes


def facts(touches):
    return [(each["file"], each["kind"], each["added"], each["removed"]) for each in touches]


def many(edits):
    log = Edited().prompt("Go")
    for number in range(edits):
        log.edit(f"f{number % 7}.py")
    return log


def test_the_reads_and_edits_that_succeeded_are_named_from_the_working_folder(tmp_path):
    assert facts(Reviewer(tl.open(shop(tmp_path)).view(agent="all")).touches()) == [
        ("README.md", "read", None, None),
        ("src/cart/total.py", "read", None, None),
        ("src/cart/total.py", "modify", 1, 0),
        ("tests/unit/cart/test_total.py", "create", 2, 0),
        ("src/cart/total.py", "modify", None, None),
        ("src/app.py", "modify", 1, 1),
        ("/tmp/notes.md", "create", 900, 0),
        ("docs/guide.md", "modify", 1, 1),
        ("src/cart/total.py", "modify", 1, 1),
    ]


def test_the_demos_edits_are_those_of_its_table():
    session = tl.demo()
    edits = [
        each for each in Reviewer(session.view(agent="all", branch="all")).touches() if each["kind"] != "read"
    ]
    assert sorted(each["key"] for each in edits) == sorted(session.edits["key"]) != []
    assert sum(each["added"] or 0 for each in edits) == session.edits["added"].sum()


def test_filters_apply_and_the_edits_that_only_the_agent_hides_are_counted(tmp_path):
    reviewer = Reviewer(tl.open(shop(tmp_path)).view())
    for change, files, hidden in [
        ({}, 7, 2),
        ({"query": "total.py"}, 4, 1),
        ({"query": "app.py"}, 1, 0),
        ({"query": "", "agent": "all"}, 9, 0),
        ({"kinds": ["user"], "agent": "main"}, 0, 0),
    ]:
        reviewer.update(**change)
        assert (len(reviewer.touches()), reviewer.answers[-1]["hidden_edits"]) == (files, hidden), change


def test_an_edit_leads_to_the_prompt_of_its_turn_however_far_back(tmp_path):
    session = tl.open(many(1200).prompt("Again").edit("last.py").save(tmp_path))
    keys, browser = session.edits["key"].tolist(), Browser(session.view())
    prompts = [browser.detail(key)["links"]["prompt"]["preview"] for key in (keys[0], *keys[-2:])]
    assert prompts == ["Go", "Go", "Again"]


def test_a_long_pass_comes_in_pieces_and_nothing_is_read_or_sent_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(changes, "_MOST_SECONDS", 0)
    log = many(1600)
    session = tl.open(log.save(tmp_path))
    session.totals()
    source, read = store_of(session).loaded().main.source, []
    original = type(source).payload
    monkeypatch.setattr(
        type(source), "payload", lambda self, each: read.append(each.key) or original(self, each)
    )
    reviewer = Reviewer(session.view())
    read.clear()
    assert len(reviewer.touches()) == len(read) == 1600
    shares = [answer["share"] for answer in reviewer.answers]
    assert len(shares) > 2
    assert shares == sorted(set(shares))

    reviewer.update(kinds=["tool"])
    read.clear()
    assert len(reviewer.touches()) == 1600
    assert (read, [answer["groups"] for answer in reviewer.answers]) == ([], [[]])

    log.edit("new.py").save(tmp_path)
    session.refresh()
    read.clear()
    assert reviewer.touches()[-1]["file"] == "new.py"
    assert len(read) <= 1
    assert sum(len(answer["groups"]) for answer in reviewer.answers) == 1


def test_a_view_of_the_tail_gains_the_earlier_edits_when_they_load(tmp_path):
    path = many(60).save(tmp_path)
    reviewer = Reviewer(paged(path, 4000).view())
    assert 0 < len(reviewer.touches()) < 60
    reviewer.load("all")
    assert reviewer.touches() == Reviewer(tl.open(path).view()).touches()


def test_a_report_holds_no_path_or_prompt_that_its_filters_left_out(tmp_path):
    session, path = tl.open(shop(tmp_path)), tmp_path / "report.html"
    session.view(query="app.py", mode="changes").to_html(path)
    assert facts(index_of(path)["touches"]) == [("src/app.py", "modify", 1, 1)]
    text = everything_in(path.read_text(encoding="utf-8"))
    assert [each for each in ("total.py", "guide.md", "Rename the price") if each in text] == []


@pytest.mark.parametrize("tool", ["Read", "Edit"])
def test_a_reports_paths_are_redacted(tmp_path, tool):
    log, path = Edited().prompt("Go"), tmp_path / "report.html"
    for name in (f"keys/{KEY}.txt", "plain.py", "clients/acme/a.py", "/home/dana/.profile"):
        log.call(tool, name, old_string="a", new_string="b")
    # A rule that needs the part of the path that the tree leaves out.
    tl.open(log.save(tmp_path)).to_html(path, redact=[tl.HOME_FOLDERS, r"shop/clients/\w+"])
    names = [each["file"] for each in index_of(path)["touches"]]
    assert (len(names), names[1]) == (4, "plain.py")
    assert [each for each in (KEY, "acme", "dana", CWD) if each in str(names)] == []


def test_each_file_of_one_patch_finds_its_own_diff():
    patch = "*** Begin Patch\n*** Delete File: old.py\n*** Add File: new.py\n+fresh\n*** End Patch"
    call = {
        "id": "c",
        "type": "function",
        "function": {"name": "apply_patch", "arguments": json.dumps({"input": patch})},
    }
    messages = [
        {"role": "user", "content": "Go"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "Done"},
    ]
    reviewer = Reviewer(tl.open(messages).view())
    touches = reviewer.touches()
    assert facts(touches) == [("old.py", "delete", None, None), ("new.py", "create", 1, 0)]
    diffs = [
        each["text"]
        for each in reviewer.detail(touches[0]["key"])["call"]["pieces"]
        if each["role"] == "diff"
    ]
    deleted, created = (diffs[touch["nth"]] for touch in touches)
    assert (deleted, created["text"]) == (None, "@@ -0,0 +1 @@\n+fresh")
