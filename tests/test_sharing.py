"""What reports, Markdown and the static fallback hold, and what they must not."""

import base64
import json
import os
import re
import shutil

import pytest

import trajledger as tl
from scripts.logs.large import write_large
from scripts.logs.writer import Attempt, Call, Log
from tests.reports import KEY, elements, everything_in, index_of, planted
from tests.support import FIXTURES, Browser, every_case, fixture, paged
from trajledger._export import report


@pytest.fixture(scope="module", params=[0, 4])
def plant(request, tmp_path_factory):
    return planted(tmp_path_factory.mktemp("planted"), request.param)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def exports(view, path, **options):
    view.to_html(path, **options)
    outputs = [path.read_text(), view.snapshot(**options)._repr_html_(), view.to_markdown(**options)]
    return [everything_in(output) for output in outputs]


def fallback(view):
    return view._repr_mimebundle_()[0]["text/html"]


def test_what_a_range_leaves_out_is_nowhere_and_a_key_inside_it_is_masked(plant, path):
    session, inside = plant
    view = session.view(agent="all", time_range=inside)
    for text in [*exports(view, path), fallback(view)]:
        assert re.findall(r"outside\w+", text) == []
        assert KEY[:9] not in text
        assert {"insideuser", "insidereply", "insideresult", "insidesummary"} <= set(
            re.findall(r"inside\w+", text)
        )
        assert re.search(r'Masked 1 value; free text may still be sensitive|"masked":1', text)


def test_every_planted_word_is_in_a_whole_report(plant, path):
    plant[0].to_html(path)
    places = (
        "prompt user context title label task child argument result thought reply failure discarded again"
    )
    assert set(re.findall(r"outside([a-z]+)", everything_in(path.read_text()))) == set(places.split())


def test_a_reply_keeps_only_the_calls_that_are_kept(plant, path):
    session, inside = plant
    view = session.view(time_range=inside)
    view.show(view.records.query("name.isna() or name != 'read'"))
    assert not any("sibling" in text for text in exports(view, path))


def test_a_request_whose_reply_is_left_out_has_none_of_its_text(plant, path):
    for text in exports(plant[0].view(kinds=["user"]), path):
        assert set(re.findall(r"outside([a-z]+)", text)) <= {"user", "again", "failure"}


@pytest.mark.parametrize("more", ["include_inputs", "include_raw"])
def test_inputs_and_raw_events_come_only_when_asked_for_and_are_redacted(plant, path, more):
    session, inside = plant
    session.view(time_range=inside).to_html(path, **{more: True})
    text, about = everything_in(path.read_text()), index_of(path)["report"]
    assert ("outsideuser" in text) == about["has_inputs"] == (more == "include_inputs")
    assert ("surfaceOp" in text) == (more == "include_raw")
    assert "Zq7Zq7" not in text


def test_a_slice_of_recorded_inputs_and_states_holds_no_earlier_text(path):
    session = tl.open(FIXTURES / "sciencediscovery/session/export.ndjson")
    request = session.requests.query("agent == 'main' and status == 'ok'").iloc[-1]
    view = session.view()
    view.show(request)
    messages = session.model_input(request["key"]).messages
    earlier = [m.text for m in messages if len(m.text) > 15 and (m is not messages[-1] or m.part != "user")]
    assert earlier
    for text in exports(view, path):
        assert [each for each in earlier if json.dumps(each, ensure_ascii=False)[1:-1] in text] == []


def test_redaction_takes_patterns_or_can_be_off(plant, path):
    session, inside = plant
    assert all(KEY in text for text in exports(session.view(), path, redact=False))
    view = session.view(time_range=inside, query="ticket-4711", redact=[r"ticket-\d+"])
    assert not any("4711 " in text or "ticket-" in text for text in [*exports(view, path), fallback(view)])
    result = view.to_html(path, title=f"A {KEY}", note=f"B {KEY}")
    assert KEY[:9] not in everything_in(path.read_text())
    assert (result.masked, os.fspath(result)) == (2, str(path))
    assert "Masked 2 values; free text may still be sensitive" in repr(result)
    assert "Redaction was off" in repr(session.to_html(path, redact=False))


def test_a_report_says_what_it_is_part_of_and_is_small(path):
    session = tl.demo()
    view = session.view(time_range=("2026-10-01 09:16:30", "2026-10-01 09:18:30"))
    view.selected = view.records["key"].iloc[2]
    view.to_html(path, title="The <b>loop</b>", note="Look here.")
    index = index_of(path)
    assert (index["records"]["key"], index["selected"]) == (view.records["key"].tolist(), view.selected)
    assert index["requests"]["number"] == view.requests["number"].tolist()
    about = index["report"]
    assert (about["note"], about["records"]) == ("Look here.", len(view.records))
    assert about["of_records"] == len(session.records.query("kind != 'event'"))
    assert about["filters"]["time_range"] == [time.value / 1e6 for time in view.time_range]
    assert "<title>The &lt;b&gt;loop&lt;/b&gt;</title>" in path.read_text()
    assert path.stat().st_size < 700_000


@every_case
def test_every_fixture_exports_with_nothing_cut(name, path):
    session = fixture(name)
    session.to_html(path, include_inputs=True, include_raw=True, redact=False)
    chunks = [json.loads(text) for name, text in elements(path.read_text()).items() if name != "index"]
    entries = {key: value for chunk in chunks if isinstance(chunk, dict) for key, value in chunk.items()}
    assert set(session.records.query("kind != 'event'")["key"]) | set(session.requests["key"]) <= set(entries)
    for key in session.tools["key"]:
        result = entries[key]["detail"]["call"]["result"]
        assert (result and result["$"]) == session.detail(key)["result"]


def test_inputs_do_not_grow_with_the_square_of_the_session(tmp_path, path):
    def size(records):
        write_large(tmp_path / "log", records=records)
        tl.open(tmp_path / "log").to_html(path, include_inputs=True)
        return sum(map(len, elements(path.read_text()).values()))

    assert size(600) < 4.4 * size(150)


def test_the_fallback_has_totals_a_picture_and_rows_of_the_loaded_pages_only(tmp_path):
    write_large(tmp_path / "log", megabytes=1)
    view = paged(tmp_path / "log", 2**16).view()
    shown, frame = fallback(view), Browser(view).frame
    assert f"{frame['totals']['requests']} requests" in shown
    assert ("in the loaded pages" in shown, frame["history"]["whole"], shown.count("<tr>")) == (
        True,
        False,
        12,
    )
    svg = base64.b64decode(re.search(r"svg\+xml;base64,([^\"]+)", shown)[1]).decode()
    assert len(re.findall(r'<path d="M\d', svg)) >= 2
    assert set(re.findall(r"<(\w+)", fallback(fixture("hostile-markup").view()))) <= {
        *("div", "p", "b", "br", "code", "img", "span", "table", "tr", "td")
    }
    assert "<img" not in fallback(fixture("edited").view())


def test_a_failed_export_leaves_the_old_file(path, monkeypatch):
    path.write_text("old")
    monkeypatch.setattr(report.document, "_about", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fixture("v4").to_html(path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("source", "pattern"),
    [
        ("dsh/subagents-background", "**/session*.jsonl*"),
        ("dsh/generations", "**/session*.jsonl*"),
        ("dsh/images", "attachments/**/objects/*/*"),
        ("dsh/zip-export/dsh-session.zip", "*.zip"),
        ("sciencediscovery/session/data", "run-events/**/*.jsonl"),
    ],
)
def test_no_export_is_written_over_a_source(tmp_path, source, pattern):
    is_file = (FIXTURES / source).is_file()
    folder = shutil.copytree((FIXTURES / source).parent if is_file else FIXTURES / source, tmp_path / "logs")
    session = tl.open(next(folder.glob(pattern)) if is_file else folder)
    targets = [each for each in folder.glob(pattern) if each.suffix != ".tmp"]
    (tmp_path / "link").symlink_to(targets[0])
    for target in (*targets, tmp_path / "link"):
        for export in (session.to_html, session.to_ndjson):
            with pytest.raises(tl.TrajledgerError, match="own log"):
                export(target)


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("missing/report.html", {}, "cannot be written"),
        (".", {}, "not a regular file"),
        ("report.html", {"include_raw": "no"}, "include_raw must be True or False"),
        ("report.html", {"title": 3}, "title must be a string"),
        ("report.html", {"redact": ["("]}, "redact"),
    ],
)
def test_a_wrong_path_or_option_says_so(tmp_path, target, options, cause):
    with pytest.raises(tl.TrajledgerError, match=cause):
        fixture("v4").to_html(tmp_path / target, **options)
    assert list(tmp_path.iterdir()) == []


def test_the_menu_fetches_a_file_in_parts_or_cancels():
    browser = Browser(tl.demo().view(failures_only=True))
    done = browser.call("export", {"id": "a", "format": "markdown", "also": []})
    content = base64.b64decode(browser.call("export_part", {"id": "a", "offset": 0}))
    assert (content.decode(), done["bytes"]) == (browser.view.to_markdown(), len(content))
    file = browser.view._answers._downloads["a"].path
    browser.call("export_end", {"id": "a"})
    assert not file.exists()
    browser.call("export_end", {"id": "b"})
    assert browser.call("export", {"id": "b", "format": "ndjson", "also": []}) is None


def all_outputs(log, folder):
    (folder / "log").write_bytes(log.content())
    session = tl.open(folder / "log")
    session.to_html(folder / "raw.html", include_raw=True, include_inputs=True)
    files = [(folder / "raw.html").read_text(), session.to_ndjson(folder / "out").path.read_text()]
    return [*map(everything_in, files), session.view().to_markdown(), fallback(session.view())]


@pytest.mark.parametrize("version", [0, 4])
@pytest.mark.parametrize("between", ["\0", "\x07", "\x1b[2J", "\u202e"])
def test_a_key_with_invisible_characters_in_it_is_not_put_together_again(tmp_path, version, between):
    log = Log(version)
    with log.turn("Show it."):
        log.step(Call("bash", {"command": "cat .env"}, between.join(f"key {KEY}")))
    for text in all_outputs(log, tmp_path):
        assert "Zq7Zq7" not in re.sub(r"(\\+u\w{4}|[\0\x07\x1b\u202e])(\[2J)?", "", text)


@pytest.mark.parametrize("version", [0, 4])
def test_a_key_that_is_both_streamed_and_in_an_error_leaves_no_start(tmp_path, version):
    log = Log(version)
    with log.turn("Go."):
        log.step(say="Done.", retries=[Attempt("SERVER", f"bad key {KEY}", 500, say=f"k {KEY}")])
    assert not any(KEY[:12] in text for text in all_outputs(log, tmp_path))


def test_a_title_that_the_log_cut_inside_a_secret_is_masked(tmp_path):
    log, prompt = Log(4), "db is postgres://admin:" + "Zq7Xw9hunter2@db.internal/prod"
    with log.turn(prompt):
        log.title(prompt[:33] + "…")
        log.step(say="Noted.")
    for text in all_outputs(log, tmp_path):
        assert "Zq7X" not in text
        assert "db is postgres" in text


def test_a_slice_keeps_a_prompt_that_only_an_input_record_holds(path):
    session = tl.open(FIXTURES / "sciencediscovery/session/export.ndjson")
    prompt = session.turns["prompt"].dropna().iloc[0]
    for text in exports(session.view(kinds=["input"]), path):
        assert prompt in text
        assert "Left out: this input" in text


@pytest.mark.parametrize(("count", "held"), [(0, "0 records"), (1, "1 record"), (3, "3 records")])
def test_a_report_says_how_many_records_it_holds(tmp_path, count, held):
    session, path = tl.demo(), tmp_path / "r.html"
    view = session.view()
    view.show(session.tools.head(count))
    assert repr(view.to_html(path)).startswith(f"Wrote {path} with {held}. Masked")
