"""Annotations from Python: what they are about, and what comes back."""

import getpass
import shutil

import pandas as pd
import pytest

import trajledger as tl
from tests.support import FIXTURES

STORY = FIXTURES / "claude-code/story"


def said(holder, *columns):
    table = holder.annotations[list(columns or ("key", "label", "note"))].astype(object)
    return [tuple(row) for row in table.where(table.notna(), None).to_numpy().tolist()]


@pytest.fixture
def session():
    return tl.open(STORY)


def test_a_key_takes_a_label_and_a_note_that_another_session_object_sees(session):
    key, before = session.tools["key"][0], pd.Timestamp.now("UTC").floor("ms")
    assert list(session.annotations.columns[:5]) == ["key", "label", "note", "author", "time"]
    session.annotate(key, label=" wrong\nfix ", note="A *note*\u2028中文 \ud83d")
    assert said(tl.open(STORY)) == [(key, "wrong fix", "A *note*\u2028中文 ?")]
    row = session.annotations.iloc[0]
    assert (row["author"], row["keys"], row["found"]) == (getpass.getuser(), [key], True)
    assert before <= row["time"] <= pd.Timestamp.now("UTC")


def test_what_is_left_out_stays_and_none_removes(session):
    key = session.requests["key"][0]
    session.annotate(key, "a", "words")
    session.annotate(key, label="b")
    assert said(session) == [(key, "b", "words")]
    session.annotate(key, label=None)
    assert said(session) == [(key, None, "words")]
    session.annotate(key, label=None, note=None)
    assert said(session) == []
    session.annotate(key, "again")
    assert said(session) == [(key, "again", None)]


def test_each_author_has_their_own(session, monkeypatch):
    key = session.tools["key"][0]
    session.annotate(key, "a", author="first")
    monkeypatch.setenv("TRAJLEDGER_AUTHOR", "second")
    session.annotate(key, "b")
    assert said(session, "author", "label") == [("first", "a"), ("second", "b")]
    session.annotate(key, None, None)
    assert said(session, "author") == [("first",)]


def test_ranges_rows_and_the_session_all_lead_back(session):
    records = session.records.query("agent == 'main' and kind != 'event' and branch.isna()")
    keys, tools = list(records["key"]), list(session.tools["key"])
    session.annotate(keys[6], "range", until=keys[3])
    session.annotate({"keys": [tools[0], tools[-1]]}, "scattered")
    session.annotate(label="whole")
    table, view = session.annotations.set_index("label", drop=False), session.view()
    assert said(session, "label")[0] == ("whole",)
    assert list(table.loc["range", ["key", "until", "keys"]]) == [keys[3], keys[6], keys[3:7]]
    for label, shown in {"range": keys[3:7], "scattered": [tools[0], tools[-1]]}.items():
        view.show(table.loc[label])
        assert list(view.records["key"]) == shown
    view.show(table.loc["whole"])
    assert set(keys) <= set(view.records["key"])
    view.close()
    session.annotate(session.annotations, label=None, note=None)
    assert said(session) == []


def test_a_table_gives_each_row_its_own_and_a_null_erases_nothing(session):
    tools = session.tools.query("agent == 'main'").head(3)
    a, b, c = tools["key"]
    session.annotate(a, note="mine")
    session.annotate(tools.assign(label=[1, 2, None], note=[None, "two", None]).astype({"label": "Int64"}))
    assert said(session) == [(a, "1", "mine"), (b, "2", "two")]
    before = session.annotations
    session.annotate(before)
    pd.testing.assert_frame_equal(session.annotations, before)
    session.annotate(tools.set_index("key"), "all")
    session.annotate(next(tools.itertuples()), note="")
    assert said(session) == [(a, "all", None), (b, "all", "two"), (c, "all", None)]


def test_a_turn_or_an_agent_is_one_annotation(session):
    session.annotate(session.turns.iloc[0], "turn")
    session.annotate(session.agents.iloc[1], note="agent")
    assert said(session, "label", "note") == [("turn", None), (None, "agent")]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda s: s.annotate([s.tools["key"][0], "main/absent"], "a"), "has no key"),
        (lambda s: s.annotate(s.tools, s.tools["name"]), "add a column"),
        (lambda s: s.annotate(pd.DataFrame({"a": [1]}), "a"), "`key` or `keys`"),
        (lambda s: s.annotate(s.tools.assign(session="another"), "a"), "other sessions"),
        (lambda s: s.annotate(label="a", until=s.tools["key"][0]), "first record"),
        (lambda s: s.annotate(s.tools["key"][0], "a", until=s.requests["key"][0]), "same agent"),
        (lambda s: tl.open(STORY, annotations=FIXTURES), "must be a file"),
        (lambda s: tl.scan(STORY).annotate(s.tools, "a"), "`session` column"),
    ],
)
def test_a_mistake_says_what_to_pass_and_saves_nothing(session, mistake, message):
    with pytest.raises(tl.TrajledgerError, match=message):
        mistake(session)
    assert said(session) == []


def test_a_scan_lists_takes_and_opens_them(tmp_path):
    shutil.copytree(STORY, tmp_path / "story")
    shutil.copy(FIXTURES / "chat/rows.jsonl", tmp_path)
    team = tmp_path / "review.jsonl"
    runs = tl.scan(tmp_path, annotations=team)
    assert list(runs.annotations.columns[:3]) == ["session", "key", "label"]
    calls = runs.tools.groupby("session").head(1)
    runs.annotate(calls, "first")
    runs.annotate(runs.sessions.assign(label=runs.sessions["format"]))
    runs.open("rows.jsonl#1").annotate("main/1", note="from the session")
    want = {
        *((row.session, row.key, "first") for row in calls.itertuples()),
        *((row.session, None, row.format) for row in runs.sessions.itertuples()),
        ("rows.jsonl#1", "main/1", None),
    }
    again = tl.scan(tmp_path, annotations=team)
    for each in (runs, again):
        assert sorted(said(each, "session", "key", "label"), key=str) == sorted(want, key=str)
    assert again.problems.empty
    assert len(runs.map(lambda each: each.annotations)) == len(want)
    assert tl.scan(tmp_path).annotations.empty
    for row in runs.annotations.head(2).itertuples():
        view = runs.view(row)
        assert view.selected == (None if pd.isna(row.key) else row.key)
        view.close()
    with pytest.raises(KeyError):
        runs.annotate(calls.assign(key=[*calls["key"][:-1], "main/absent"]), "none of these")
    runs.annotate(runs.annotations.query("label == 'first'"), None, None)
    assert len(runs.annotations) == len(want) - len(calls)
    assert "none of these" not in team.read_text(encoding="utf-8")
