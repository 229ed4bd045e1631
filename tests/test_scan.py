"""What a scan takes, and what it gives."""

import gc
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import trajledger as tl
from tests.every_format import ALL_CASES, every_story, shared
from tests.reports import KEY
from tests.scans import (
    ANALYSES,
    LATER_TABLES,
    SCAN_TABLES,
    assert_same_scans,
    checked,
    name_of,
    scan_of_fixtures,
    step,
    transcript,
)
from tests.support import FIXTURES, assert_same_frames

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")


@pytest.fixture
def runs(tmp_path):
    transcript(tmp_path / "runs", 1, step(1), step(2))
    transcript(tmp_path / "runs/[later]", 2, step(3))
    return tmp_path / "runs"


@every_story
def test_a_session_has_the_rows_that_it_has_alone_even_beside_its_export(name, tmp_path):
    session, path = shared(name), FIXTURES / ALL_CASES[name]["open"]
    session.to_ndjson(tmp_path / "export")
    scan = checked(tl.scan([tmp_path / "export", path]))
    sessions = scan.sessions
    assert "ndjson" not in set(sessions["format"])
    (row,) = sessions[sessions["id"] == session._whole.store.log.id].to_dict("records")
    assert ({key: row[key] for key in session.totals()}, row["complete"]) == (
        session.totals(),
        session.complete,
    )
    assert scan.open(row["session"]).totals() == session.totals()
    pairs = [(getattr(scan, each), getattr(session, each)) for each in ("requests", "tools", *LATER_TABLES)]
    pairs += [(getattr(scan, each)(), getattr(session, each)()) for each in ("costs", *ANALYSES)]
    hits, inherited = session.search("e"), session.records.query("inherited")["key"]
    pairs.append((scan.search("e"), hits[~hits["key"].isin(inherited)].reset_index(drop=True)))
    for many, one in pairs:
        own = many[many["session"] == row["session"]].drop(columns="session").reset_index(drop=True)
        assert_same_frames(own.iloc[:, : len(one.columns)], one, str(list(one)))


def test_every_way_to_name_the_logs_gives_the_same(runs, home):
    want, files = checked(tl.scan(runs)), sorted(runs.rglob("*.jsonl"))
    assert want.sessions[["session", "requests", "title", "cwd"]].to_numpy().tolist() == [
        [name_of(1), 2, "Go on", "/shop"],
        [name_of(2), 1, "Go on", "/shop"],
    ]
    (home / "runs").symlink_to(runs)
    for source in (
        f"{runs}/**/*.jsonl",
        runs / "**",
        "~/runs",
        files[::-1],
        runs.rglob("*.jsonl"),
        [runs, *files, str(runs / "[later]")],
        want.sessions,
        want.sessions["path"],
    ):
        assert_same_scans(tl.scan(source), want)


def test_it_takes_what_discover_found(home):
    for number in (1, 2):
        transcript(home / ".claude/projects/-shop", number, step(number))
    (home / ".claude/settings.json").write_text("{}")
    found = tl.discover()
    assert [tl.scan(each).totals()["requests"] for each in (found, found["path"], found[:1], found[:0])] == [
        2,
        2,
        1,
        0,
    ]
    assert tl.scan("~/.claude").problems.empty


def test_rows_choose_among_the_sessions_of_one_file(tmp_path):
    def line(number):
        facts = {
            "gen_ai.operation.name": {"stringValue": "chat"},
            "gen_ai.usage.input_tokens": {"intValue": number},
        }
        span = {"traceId": f"{number:032x}", "spanId": f"{number:016x}", "name": "chat"}
        span |= {"startTimeUnixNano": f"179000000{number}000000000", "endTimeUnixNano": "1790000009000000000"}
        span["attributes"] = [{"key": key, "value": value} for key, value in facts.items()]
        return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}) + "\n"

    (tmp_path / "traces").write_text("".join(map(line, (1, 2, 4))))
    scan = checked(tl.scan(tmp_path))
    assert [scan.open(name).totals()["input_tokens"] for name in scan.sessions["session"]] == [1, 2, 4]
    assert (scan.totals()["input_tokens"], tl.scan(scan.sessions[1:]).totals()["input_tokens"]) == (7, 6)


def test_a_zip_is_read_like_its_folder_and_leaves_nothing(runs, tmp_path, monkeypatch):
    (runs / "bad.jsonl").write_text("oops")
    archive = Path(shutil.make_archive(tmp_path / "zips/runs", "zip", runs))
    with zipfile.ZipFile(archive.with_name("photos.zip"), "w") as other:
        other.writestr("cat.png", "")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for source in (archive, archive.parent):
        scan = tl.scan(source)
        assert_same_scans(scan, tl.scan(runs), ("requests", "tools"))
        assert set(scan.sessions["path"]) == {str(archive)}
        assert scan.problems[["file", "cause"]].to_numpy().tolist() == [
            [f"{archive}/bad.jsonl", f"{archive}/bad.jsonl is not UTF-8 JSON"]
        ]
    assert len(list(scratch.iterdir())) == 1
    session = scan.open(name_of(2)[:8])
    del scan
    gc.collect()
    assert session.totals()["requests"] == 1
    assert session.detail(session.tools["key"][0])["result"] == "a.py"
    del session
    gc.collect()
    assert list(scratch.iterdir()) == []


def test_an_archive_is_unpacked_once_for_all_that_a_scan_reads(runs, tmp_path, monkeypatch):
    archive, want = shutil.make_archive(tmp_path / "runs", "gztar", runs), tl.scan(runs)
    scan = tl.scan(archive)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "nowhere"))
    assert_same_frames(scan.search("a.py"), want.search("a.py"))
    assert scan.map(lambda each: len(each.tools))["value"].tolist() == want.sessions["tool_calls"].tolist()
    assert_same_frames(scan.turns, want.turns)


def test_a_session_of_an_archive_names_it_and_keeps_no_other(runs, tmp_path, monkeypatch):
    (log := transcript(tmp_path / "torn", 9, step(900))).write_text(log.read_text() + "oops\n")
    archives = [shutil.make_archive(each, "gztar", each) for each in (log.parent, runs)]
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    scan = tl.scan(archives)
    session = scan.open(name_of(9))
    for read in (scan, tl.open(archives[0]), session):
        assert read.problems["file"].tolist() == [f"{archives[0]}/{log.name}"]
    del scan
    gc.collect()
    assert len(list(scratch.iterdir())) == 1


def test_a_scan_says_when_its_copy_of_an_archive_was_removed(runs, tmp_path, monkeypatch):
    archive = shutil.make_archive(tmp_path / "runs", "zip", runs)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    scan = tl.scan(archive)
    shutil.rmtree(scratch)
    for read in (lambda: scan.search("a.py"), lambda: scan.open(name_of(2))):
        with pytest.raises(tl.TrajledgerError, match=rf"copy of {archive} was removed\. Scan it again\.$"):
            read()


def test_a_named_archive_without_a_log_is_a_problem_and_is_not_kept(runs, tmp_path, monkeypatch):
    with zipfile.ZipFile(archive := tmp_path / "photos.zip", "w") as photos:
        photos.writestr("cat.png", "meow")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for source in (archive, [archive, runs]):
        (cause,) = tl.scan(source).problems["cause"]
        assert cause.startswith(f"{archive} is a ZIP file with no session log in it")
        assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize("pattern", ["*.traj", "opencode*.db"])
def test_a_folders_archive_is_found_whatever_its_logs_are_called(tmp_path, kind, pattern):
    (logs := tmp_path / "logs").mkdir()
    shutil.copy(min(FIXTURES.rglob(pattern)), logs)
    shutil.make_archive(tmp_path / "packed/runs", kind, logs)
    assert tl.scan(tmp_path / "packed").totals() == (totals := tl.scan(logs).totals())
    assert totals["requests"]


def test_a_bad_file_is_a_problem_and_costs_nothing_else(runs):
    want = tl.scan(runs).totals()
    bad = {
        "empty.jsonl": b"",
        "talk.json": b'{"steps": 1}',
        "cut.jsonl.gz": b"\x1f\x8b\x08",
        "cut.zip": b"PK\x03\x04",
    }
    for name, content in {
        **bad,
        "notes.txt": b"hello",
        "metadata.json": b"{}",
        os.fsdecode(b"\xff.jsonl"): b"?",
    }.items():
        (runs / name).write_bytes(content)
    os.mkfifo(runs / "pipe")
    with (runs / f"{name_of(1)}.jsonl").open("a") as log:
        log.write('{"type": "us')
    scan = checked(tl.scan([runs, runs / "gone", runs / "pipe"]))
    assert (scan.totals(), scan.sessions["complete"].tolist()) == (want, [False, True])
    torn, *others = scan.problems.to_dict("records")
    assert (torn["session"], torn["position"]) == (name_of(1), 7)
    assert sorted(Path(each["file"]).name for each in others) == sorted(
        [*bad, "gone", "pipe", "\\udcff.jsonl"]
    )
    assert len(tl.scan(runs / "notes.txt").problems) == 1


def test_no_session_gives_empty_tables(runs, tmp_path):
    (tmp_path / "empty").mkdir()
    for source in (tmp_path / "empty", []):
        scan = checked(tl.scan(source))
        for table in SCAN_TABLES:
            pd.testing.assert_frame_equal(getattr(scan, table), getattr(tl.scan(runs), table)[:0])
        assert (scan.totals()["requests"], scan.totals()["input_tokens"]) == (0, None)
        assert "No session" in scan._repr_html_()


@pytest.mark.parametrize(
    ("source", "options", "error", "cause"),
    [
        ("nothing", {}, FileNotFoundError, "does not exist"),
        (["nothing", "~nobody-at-all/x"], {}, FileNotFoundError, "does not exist"),
        ("nothing/*.jsonl", {}, FileNotFoundError, "No file matches"),
        ([None], {}, ValueError, "not None"),
        ([""], {}, ValueError, "Pass a folder"),
        (pd.DataFrame({"a": [1]}), {}, ValueError, "without a path column"),
        ("http://127.0.0.1/log", {}, ValueError, "tl.open"),
        ([], {"executor": 4}, ValueError, "get_executor"),
    ],
)
def test_a_wrong_argument_is_refused(source, options, error, cause):
    with pytest.raises(tl.TrajledgerError, match=cause) as raised:
        tl.scan(source, **options)
    assert isinstance(raised.value, error)


def test_open_points_to_scan_and_a_scan_opens_only_its_own(runs):
    with pytest.raises(tl.TrajledgerError, match=r"2 sessions.*tl\.scan"):
        tl.open(runs)
    with pytest.raises(KeyError, match="no session 'zzz'"):
        tl.scan(runs).open("zzz")


def test_prices_can_be_given(runs):
    costs = tl.scan(runs).costs(prices={"claude-sonnet-4-5": {"input": 1e6, "output": 2e6}})
    assert costs.groupby("session")["cost_usd"].sum().to_dict() == {name_of(1): 240, name_of(2): 120}


def test_log_text_stays_text_in_a_notebook(tmp_path):
    transcript(tmp_path, 1, step(1, ask=f'"><img src=x> $a$ {KEY}'))
    scan = tl.scan(tmp_path)
    html = scan._repr_html_()
    assert ("&quot;&gt;&lt;img src=x&gt;" in html, "<img" in html, KEY[:12] in html) == (True, False, False)
    assert repr(scan) == "<trajledger.Scan: 1 session, 1 request, 0 problems>"


def test_duckdb_reads_the_parquet_files(tmp_path):
    scan = checked(scan_of_fixtures())
    folder = Path(scan.to_parquet(tmp_path / "new/out"))
    assert {path.name for path in folder.iterdir()} == {f"{name}.parquet" for name in (*SCAN_TABLES, "costs")}
    joined = f"'{folder}/requests.parquet' full join '{folder}/costs.parquet' using (session, key)"
    assert duckdb.sql(f"select count(key), sum(input_tokens), sum(cost_usd) from {joined}").fetchall()[0] == (
        scan.totals()["requests"],
        scan.requests["input_tokens"].sum(),
        pytest.approx(scan.sessions["cost_usd"].sum()),
    )
    with pytest.raises(tl.TrajledgerError, match="cannot be written"):
        scan.to_parquet(folder / "tools.parquet")


def test_parquet_names_its_extra(runs, monkeypatch):
    scan = tl.scan(runs)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(tl.TrajledgerError, match=r"trajledger\[parquet\]"):
        scan.to_parquet(runs / "out")


def test_every_member_and_column_is_documented(runs):
    text = (FIXTURES.parent / "docs/scan.md").read_text(encoding="utf-8")
    scan = tl.scan(runs)
    names = {name for name in vars(tl.Scan) if not name.startswith("_")} | {*scan.sessions} - {*scan.totals()}
    assert names <= set(re.findall(r"`(\w+)", text))


def test_a_log_of_any_format_may_be_named_like_metadata(tmp_path):
    for number, path in enumerate(sorted(FIXTURES.rglob("*.json"))):
        for name in ("metadata", "other"):
            (folder := tmp_path / name / str(number)).mkdir(parents=True)
            (folder / f"{name}.json").write_bytes(path.read_bytes())
    named, other = (tl.scan(tmp_path / name).sessions for name in ("metadata", "other"))
    assert other["format"].nunique() >= 6
    found = [
        sorted(Path(path.partition("#")[0]).parent.name for path in each["path"]) for each in (named, other)
    ]
    assert found[0] == found[1]
