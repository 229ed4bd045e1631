"""The cache changes no table, and whatever goes wrong with it costs only time."""

import gzip
import json
import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

import trajledger as tl
from tests.scans import LATER_TABLES, SCAN_TABLES, assert_same_scans, name_of, step, transcript
from tests.support import FIXTURES, TABLES, assert_same_frames, assert_same_tables
from trajledger._readers.claude_code.parser import TranscriptParser
from trajledger._scan import batches, pipeline
from trajledger._store.cache import database, readings
from trajledger._store.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")


@pytest.fixture(autouse=True)
def small_logs_too(monkeypatch):
    monkeypatch.setattr(readings, "LEAST_BYTES", 0)


@pytest.fixture
def kept(tmp_path, monkeypatch):
    monkeypatch.setenv("TRAJLEDGER_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "trajledger-cache.sqlite"


@pytest.fixture
def logs(home, kept):
    folder = home / ".claude/projects/-shop"
    for number in range(1, 4):
        transcript(folder, number, step(number, ask=f"Task {number}"), step(10 + number))
    return folder


@pytest.fixture
def lines_read(monkeypatch):
    """Gives the count since it was last asked."""
    feed, count = TranscriptParser.feed, Mock()
    monkeypatch.setattr(TranscriptParser, "feed", lambda *args: (count(), feed(*args))[1])
    return lambda: (count.call_count, count.reset_mock())[0]


def assert_as_without(source):
    assert_same_scans(tl.scan(source), tl.scan(source, cache=False), (*SCAN_TABLES, *LATER_TABLES))


def test_every_format_is_the_same_cold_warm_and_without(kept):
    want = tl.scan(FIXTURES, cache=False)
    assert not kept.parent.exists()
    findings = want.findings()
    for _ in ("cold", "warm"):
        scan = tl.scan(FIXTURES)
        assert_same_scans(scan, want, (*SCAN_TABLES, *LATER_TABLES))
        assert_same_frames(scan.findings(), findings)


def test_joined_slices_are_remembered_without_their_temporary_files(logs, tmp_path, lines_read):
    lines = (logs / f"{name_of(1)}.jsonl").read_bytes().splitlines(keepends=True)
    for number, part in enumerate((lines[:3], lines[3:])):
        (folder := tmp_path / "saved" / str(number)).mkdir(parents=True)
        (folder / "full.jsonl").write_bytes(b"".join(part))
        transcript(folder / name_of(1) / "subagents", 1, step(100 + number), agent=f"a{number}")
    assert (tl.scan(tmp_path / "saved").totals()["agents"], lines_read() > 0) == (3, True)
    assert (tl.scan(tmp_path / "saved").totals()["agents"], lines_read()) == (3, 0)


def test_a_second_scan_reads_only_what_changed(logs, lines_read):
    assert (len(tl.scan(logs).turns), lines_read()) == (6, 18)
    assert (len(tl.scan(logs).turns), lines_read()) == (6, 0)
    transcript(logs, 4, step(4))
    assert (tl.scan(logs).totals()["requests"], lines_read()) == (7, 3)
    transcript(logs, 1, step(1, ask="Task 1"), step(11), step(21))
    assert (tl.scan(logs).totals()["requests"], lines_read()) == (8, 3)
    assert (tl.open(logs / f"{name_of(1)}.jsonl").totals()["requests"], lines_read()) == (3, 0)
    assert_as_without(logs)


def test_compressed_logs_and_slices_are_not_read_again(logs, lines_read):
    whole = transcript(logs / "one", 5, step(5), step(6), step(7))
    lines = whole.read_text().splitlines(keepends=True)
    whole.write_text("".join(lines[:6]))
    (logs / "one" / "rest.jsonl").write_text("".join(lines[6:]))
    (packed := logs / f"{name_of(1)}.jsonl").with_suffix(".jsonl.gz").write_bytes(
        gzip.compress(packed.read_bytes())
    )
    packed.unlink()
    assert (tl.scan(logs).sessions["requests"].tolist(), lines_read() > 0) == ([2, 2, 2, 3], True)
    assert (tl.scan(logs).sessions["requests"].tolist(), lines_read()) == ([2, 2, 2, 3], 0)


@pytest.mark.parametrize("more", [0, 1], ids=["same size", "longer"])
def test_a_rewritten_log_is_read_anew_even_with_its_old_time(logs, more):
    before = (path := logs / f"{name_of(1)}.jsonl").stat()
    assert (tl.scan(logs).sessions["output_tokens"][0], len(tl.discover())) == (20, 3)
    transcript(logs, 1, step(1, ask="Task 9", output=90), step(11), *[step(21)] * more)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert more or path.stat().st_size == before.st_size
    assert tl.scan(logs).sessions.loc[0, ["title", "output_tokens"]].tolist() == ["Task 9", 100 + 10 * more]
    assert tl.discover().set_index("session")["title"][name_of(1)] == "Task 9"


def test_a_new_sub_agent_is_seen(logs):
    tl.scan(logs)
    transcript(logs / name_of(1) / "subagents", 1, step(30), agent="a1")
    assert tl.scan(logs).sessions["agents"].tolist() == [2, 1, 1]
    assert tl.open(logs / f"{name_of(1)}.jsonl").totals()["agents"] == 2


@pytest.mark.parametrize("at_first", ["missing", "short"])
@pytest.mark.parametrize(
    "name", ["codex/fork", "copilot-cli/home", "qwen-code/home", "claude-code/nested-agents"]
)
def test_a_file_beside_a_log_is_seen_once_it_is_whole(name, at_first, tmp_path, kept):
    def agents(runs):
        return runs.map(lambda session: session.agents)

    folder = shutil.copytree(FIXTURES / name, tmp_path / "logs")
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        whole = path.read_bytes()
        path.unlink()
        if at_first == "short":
            path.write_bytes(whole[: len(whole) // 2])
        tl.scan(folder)
        with path.open("ab") as file:
            file.write(whole[file.tell() :])
        assert_as_without(folder)
        assert_same_frames(agents(tl.scan(folder)), agents(tl.scan(folder, cache=False)))


GROWING = sorted(
    path.relative_to(FIXTURES).as_posix()
    for folder in ("claude-code", "codex", "pi", "qwen-code", "copilot-cli", "gemini-cli")
    for path in sorted((FIXTURES / folder).rglob("*.jsonl"), key=lambda each: -each.stat().st_size)[:4]
)


@pytest.mark.parametrize("name", GROWING)
def test_a_log_that_grows_reads_as_it_does_whole(name, tmp_path, kept):
    content, path = (FIXTURES / name).read_bytes(), tmp_path / (FIXTURES / name).name
    # The cuts fall inside lines.
    for size in (len(content) * 2 // 3, len(content) * 5 // 6, len(content)):
        with path.open("ab") as file:
            file.write(content[file.tell() : size])
        got, want = tl.open(path), tl.open(path, cache=False)
        assert_same_tables(got, want, (*TABLES, "edits", "interventions"))
        assert_same_frames(got.text(), want.text())
    assert kept.exists()


MAIN_TABLES = ("records", "requests", "tools")


@pytest.mark.parametrize("name", ["dsh", "claude-code", "codex", "atif", "otlp", "pi"])
def test_the_main_tables_of_an_unchanged_file_need_no_reading(name, kept, monkeypatch):
    paths = tl.scan(FIXTURES / name, cache=False).sessions["path"].drop_duplicates(keep=False)
    assert len(paths)
    for path in paths[:3]:
        assert_same_tables(tl.open(path), want := tl.open(path, cache=False), MAIN_TABLES)
        with monkeypatch.context() as patch:
            patch.setattr(Store, "_new_loader", Mock(side_effect=AssertionError))
            for table in MAIN_TABLES:
                assert_same_frames(getattr(tl.open(path), table), getattr(want, table), check_exact=True)
        assert_same_tables(tl.open(path), want)


def test_kept_tables_are_the_users_own_and_follow_every_change(logs):
    path = logs / f"{name_of(1)}.jsonl"
    assert len(tl.open(path).requests) == 2
    session = tl.open(path)
    changed = session.requests
    changed.loc[0, ["input_tokens", "model", "start"]] = None
    assert session.requests.loc[0, ["input_tokens", "model", "start"]].notna().all()
    transcript(logs / name_of(1) / "subagents", 1, step(30), agent="a1")
    assert (len(session.requests), len(tl.open(path).requests)) == (2, 3)
    session.refresh()
    assert len(session.requests) == 3
    transcript(logs / name_of(1) / "subagents", 1, step(30), step(31), agent="a1")
    assert len(tl.open(path).requests) == 4


def test_another_process_uses_it(logs, kept, tmp_path):
    tl.scan(logs).sessions.to_json(tmp_path / "want.json", date_format="iso")
    before = kept.read_bytes()
    script = "import sys, trajledger as tl; print(tl.scan(sys.argv[1]).sessions.to_json(date_format='iso'))"
    environ = os.environ | {"PYTHONHASHSEED": "7"}
    done = subprocess.run([sys.executable, "-c", script, logs], env=environ, capture_output=True, check=True)
    assert json.loads(done.stdout) == json.loads((tmp_path / "want.json").read_text())
    assert kept.read_bytes() == before


def test_another_release_reads_anew(logs, lines_read, monkeypatch):
    assert (tl.scan(logs).totals()["requests"], lines_read()) == (6, 18)
    monkeypatch.setattr(database, "_release", lambda: b"another")
    assert (tl.scan(logs).totals()["requests"], lines_read()) == (6, 18)


def test_a_model_without_a_price_leaves_with_its_log(logs, recwarn):
    odd = transcript(logs, 4, step(4))
    odd.write_text(odd.read_text().replace("claude-sonnet-4-5", "home-made"))
    with pytest.warns(UserWarning, match="home-made"):
        tl.scan(logs).costs()
    odd.unlink()
    recwarn.clear()
    assert (len(tl.scan(logs).costs()), len(recwarn)) == (6, 0)


def test_other_prices_give_other_rows(logs):
    def carried(dollars):
        prices = {"claude-sonnet-4-5": {"input": dollars, "output": dollars}}
        scan = tl.scan(logs)
        return scan.costs(prices=prices)["cost_usd"].sum(), scan.tool_costs(prices=prices)["cost_usd"].sum()

    assert carried(2) == pytest.approx(tuple(2 * each for each in carried(1)))


@pytest.mark.parametrize("damage", ["noise", "cut", "flipped", "foreign", "folder"])
def test_damage_costs_only_time(logs, kept, damage):
    tl.scan(logs)
    content = kept.read_bytes()
    kept.unlink()
    if damage == "foreign":
        (db := sqlite3.connect(kept)).execute("CREATE TABLE entries (other)")
        db.close()
    elif damage == "folder":
        kept.mkdir()
    else:
        flipped = content.replace(b"Task", b"Mask")
        kept.write_bytes(
            {"noise": b"?" * 5000, "cut": content[: len(content) // 2], "flipped": flipped}[damage]
        )
    assert_as_without(logs)


def test_it_works_where_nothing_can_be_written(logs, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TRAJLEDGER_CACHE", str(tmp_path / "file" / "cache"))
    assert_as_without(logs)


def test_it_works_on_a_full_disk(logs, monkeypatch, lines_read):
    monkeypatch.setattr(database, "_SETUP", database._SETUP + "PRAGMA max_page_count = 1;")
    transcript(logs, 4, *map(step, range(100, 200)))
    assert_as_without(logs)
    assert (lines_read() > 0, tl.scan(logs).totals()["requests"], lines_read() > 0) == (True, 106, True)


def test_two_can_scan_at_once(logs):
    with ThreadPoolExecutor(4) as threads:
        for scan in threads.map(tl.scan, [logs] * 4):
            assert_same_scans(scan, tl.scan(logs, cache=False))


def test_it_is_private_and_forgets_deleted_logs(logs, kept):
    tl.scan(logs)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (kept.parent, kept)] == [0o700, 0o600]
    assert b"Task 2" in kept.read_bytes()
    (logs / f"{name_of(2)}.jsonl").unlink()
    tl.scan(logs / f"{name_of(1)}.jsonl")
    assert (b"Task 2" in kept.read_bytes(), b"Task 3" in kept.read_bytes()) == (False, True)


def test_its_size_is_bounded(logs, kept, monkeypatch):
    for number in range(4, 12):
        transcript(logs, number, *map(step, range(100 * number, 100 * number + 30)))
    tl.scan(logs)
    monkeypatch.setattr(database, "MOST_BYTES", limit := kept.stat().st_size // 2)
    assert_as_without(logs)
    assert kept.stat().st_size <= limit


def test_the_bound_holds_for_entries_that_are_smaller_than_their_bookkeeping(tmp_path, monkeypatch):
    cache, names = database.Cache(tmp_path / "cache"), list(map(str, range(5000)))
    monkeypatch.setattr(database, "MOST_BYTES", 2**18)
    cache.put(database.Entry(name, tmp_path, [b"row"]) for name in names)
    assert cache.path.stat().st_size <= 2**18
    assert 0 < len(cache.get(names)) < len(names)


def test_an_interrupt_keeps_what_was_read(logs, monkeypatch, lines_read):
    with monkeypatch.context() as patch:
        patch.setattr(batches, "_LARGEST_BATCH", 1)
        read, interrupt = pipeline.read_jobs, Mock(side_effect=[None, None, KeyboardInterrupt])
        patch.setattr(pipeline, "read_jobs", lambda *job: interrupt() or read(*job))
        with pytest.raises(KeyboardInterrupt):
            tl.scan(logs)
    assert (lines_read(), tl.scan(logs).totals()["requests"], lines_read()) == (12, 6, 6)


def test_its_folder_is_the_users_cache_folder_or_the_one_given(logs, home, tmp_path, monkeypatch):
    monkeypatch.delenv("TRAJLEDGER_CACHE")
    tl.scan(logs, cache=tmp_path / "other")
    assert (len(list((tmp_path / "other").iterdir())), list(home.iterdir())) == (1, [home / ".claude"])
    tl.scan(logs)
    assert [each.parent.name for each in home.rglob("*.sqlite")] == ["trajledger"]
    with pytest.raises(ValueError, match="True, False or a folder"):
        tl.scan(logs, cache=1)


def test_only_the_latest_logs_keep_their_readers_state(logs, lines_read, monkeypatch):
    monkeypatch.setattr(pipeline, "_LATEST_LOGS", 1)
    for number in (1, 2, 3):
        os.utime(logs / f"{name_of(number)}.jsonl", (number, number))
    assert (tl.scan(logs).totals()["requests"], lines_read()) == (6, 18)
    for number, lines in ((3, [3, 3]), (1, [9, 3])):
        for more, count in enumerate(lines, 1):
            added = [step(100 * number + at) for at in range(more)]
            path = transcript(logs, number, step(number, ask=f"Task {number}"), step(10 + number), *added)
            os.utime(path, (10 - number, 10 - number))
            tl.scan(logs)
            assert lines_read() == count
    assert_as_without(logs)
