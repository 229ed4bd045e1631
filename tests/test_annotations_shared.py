"""Annotations in views and in exports."""

import getpass
import html
import json
import re

import pandas as pd
import pytest
from markdown_it import MarkdownIt

import trajledger as tl
from tests.reports import KEY, everything_in, index_of, planted
from tests.support import FIXTURES, Browser, paged
from trajledger._cli.main import main

MARKUP = "<img src=x onerror=alert(1)> ![](https://example.org/x) </script>\n```\n# $x$"
CLAUDE = next(FIXTURES.glob("claude-code/split-lines/*.jsonl"))


def pushed(view):
    return json.loads(view._display.pushed["notes"])


def save(browser, key, label, note="", replaces=None):
    args = {"keys": [key], "until": None, "label": label, "note": note, "replaces": replaces}
    return browser.call("annotate", args)


@pytest.fixture
def noted(tmp_path):
    session, inside = planted(tmp_path / "log")
    keys = list(session.records.query("kind == 'user' and agent == 'main'")["key"])
    session.annotate(keys[0], "outsidelabel2", "outsidenote", author="outsideauthor")
    session.annotate(label="outsideverdict")
    session.annotate(keys[-1], f"label {KEY}", f"insidenote {KEY} {MARKUP}", author=KEY)
    session.annotate(keys[1], "straddles", until=keys[-1])
    return session, inside


def test_a_view_shows_a_change_from_python_at_once_and_stores_none_of_it():
    session, other = tl.open(CLAUDE), tl.open(FIXTURES / "chat/anthropic.jsonl")
    view, request = session.view(), session.requests["key"][0]
    other.annotate("main/0", "elsewhere")
    tl.open(CLAUDE).annotate(request, "slow", "private words")
    (note,), writing = pushed(view).values()
    assert (note["label"], note["kind"], len(note["marks"])) == ("slow", "request", 1)
    assert note["target"]["rows"] == [request, session.detail(request)["result"]]
    assert sorted(writing["labels"]) == ["elsewhere", "slow"]
    assert "private words" not in json.dumps([view.get_state(), view.state], default=str)
    view.close()


def test_the_browser_saves_once_however_often_it_asks_and_overwrites_nothing_that_it_has_not_seen():
    session = paged(CLAUDE, 2000)
    browser = Browser(session.view())
    key = browser.keys()[-1]
    first = save(browser, key, "a", "one")
    assert save(browser, key, "a", "one") == first
    tl.open(CLAUDE).annotate(key, note="from another notebook")
    second = save(browser, key, "a", "two", first)
    assert list(session.annotations["note"]) == ["from another notebook", "two"]
    assert save(browser, key, "", "", second) is None
    assert [each["note"] for each in pushed(browser.view)["notes"]] == ["from another notebook"]
    browser.view.close()


def test_the_browser_gets_ranges_and_damage(tmp_path):
    (team := tmp_path / "review.jsonl").write_text("torn\n")
    browser = Browser(tl.open(CLAUDE, annotations=team).view())
    keys = browser.keys()
    assert browser.call("target", {"ends": [keys[4], keys[1]]}) == {
        "keys": [keys[1]],
        "until": keys[4],
        "rows": keys[1:5],
    }
    browser.call("show", {"keys": [keys[0], keys[2]]})
    assert browser.call("target", {"ends": None})["keys"] == browser.keys() == [keys[0], keys[2]]
    assert (browser.frame["problems"], browser.call("problems")[0]["file"]) == (1, str(team))
    browser.view.close()


def test_every_export_holds_them_masked(noted, tmp_path):
    session, _ = noted
    view, folder = session.view(), tl.scan(tmp_path / "log").to_parquet(tmp_path / "tables").path
    files = [session.to_html(tmp_path / "a.html"), session.to_ndjson(tmp_path / "a.ndjson")]
    files.append(session.to_atif(tmp_path / "a.json"))
    texts = [each.path.read_text(encoding="utf-8") for each in files]
    texts += [view.to_markdown(), view.snapshot()._repr_html_(), view._repr_mimebundle_()[0]["text/html"]]
    texts += [
        pd.read_parquet(folder / "annotations.parquet").to_csv(),
        tl.redact(session.annotations).to_csv(),
    ]
    for text in map(everything_in, texts):
        assert all(word in text for word in ("outsideverdict", "outsidenote", "insidenote", "straddles"))
        assert "Zq7Zq7" not in text
    notes = json.loads(texts[2])["extra"]["annotations"]
    assert [len(each.get("step_ids", ())) > 0 for each in notes] == [False, True, True, True]
    view.close()


def test_an_excerpt_holds_only_those_of_its_own_records_and_as_text(noted, tmp_path):
    session, inside = noted
    view = session.view(time_range=inside)
    report = view.to_html(tmp_path / "a.html").path
    page, summary = report.read_text(encoding="utf-8"), view._repr_mimebundle_()[0]["text/html"]
    for text in map(
        everything_in, (page, summary, view.to_markdown(), view.to_markdown(max_total_chars=4000))
    ):
        assert "insidenote" in text
        assert "outside" not in text
    kept = set(view.records["key"])
    for note in index_of(report)["notes"]:
        assert {*note["target"]["rows"], *note["target"]["keys"]} <= kept
    for text in (
        re.search("<noscript>.*", page, re.DOTALL)[0],
        summary,
        MarkdownIt().render(view.to_markdown()),
    ):
        assert "<img src=x" in html.unescape(text)
        assert not re.search('<img src=x|<img src="http|</script> ', text)
    view.close()


def test_a_secret_that_only_a_note_gives_away_is_masked_in_the_log_and_a_login_goes_with_home_folders(
    tmp_path,
):
    session = tl.open([{"role": "user", "content": "try Vq8xLm2Rt5Yw please"}])
    session.annotate("main/0", note="That is DB_PASSWORD=Vq8xLm2Rt5Yw")
    plain, private = (
        session.to_ndjson(tmp_path / f"{name}.ndjson", redact=redact).path.read_text()
        for name, redact in (("plain", True), ("private", tl.HOME_FOLDERS))
    )
    assert "Vq8xLm2Rt5Yw" not in plain
    assert f'"author":"{getpass.getuser()}"' in plain
    assert '"author"' not in private


def test_ndjson_gives_them_back_and_they_can_be_changed_there(tmp_path):
    session, theirs = tl.open(CLAUDE), tmp_path / "theirs.jsonl"
    keys = list(session.records["key"])
    session.annotate(keys[1], "range", "中文", until=keys[3])
    session.annotate(label="whole")
    export = session.to_ndjson(tmp_path / "a.ndjson")
    for holder in (tl.open(export), tl.open(export, annotations=theirs), tl.scan(export, annotations=theirs)):
        pd.testing.assert_frame_equal(
            holder.annotations.drop(columns="session", errors="ignore"), session.annotations
        )
    received = tl.open(export, annotations=theirs)
    received.annotate(label=None, note=None)
    received.annotate(keys[1], "changed", until=keys[3])
    again = tl.open(received.to_ndjson(tmp_path / "b.ndjson"), annotations=tmp_path / "none")
    assert again.annotations[["label", "note"]].to_numpy().tolist() == [["changed", "中文"]]


def test_the_frozen_export_gives_its_annotations():
    table = tl.open(FIXTURES / "annotations/export-v1.ndjson").annotations
    want = json.loads((FIXTURES / "annotations/expected.json").read_text())["claude-code/split-lines"]
    assert json.loads(table.to_json(orient="records", date_format="iso")) == want


def test_the_command_line_takes_a_teams_file(tmp_path):
    out, team = tmp_path / "a.md", FIXTURES / "annotations/v1.jsonl"
    assert not main(["report", str(CLAUDE), "-o", str(out), "--annotations", str(team)])
    assert "`wrong-fix`" in out.read_text(encoding="utf-8")
