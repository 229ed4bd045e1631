"""Paths, and what is said about those that cannot be opened."""

import gzip
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

import trajledger as tl
from tests.support import CASES, FIXTURES, TABLES, assert_same_tables, content_of, fixture, write_events
from trajledger._model import columns
from trajledger._storage import limits


def test_a_missing_path_is_also_a_file_not_found_error(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nothing\.jsonl does not exist") as caught:
        tl.open(tmp_path / "nothing.jsonl")
    assert isinstance(caught.value, tl.TrajledgerError)


def test_a_tilde_that_names_no_user_is_part_of_the_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(FIXTURES / "dsh/v0/session.jsonl", tmp_path / "~run.jsonl")
    session = tl.open("~run.jsonl")
    assert session.totals()["requests"] == 5
    session.to_html("~draft.html")
    tl.scan("~run.jsonl").to_parquet("~tables")
    assert (tmp_path / "~draft.html").is_file()
    assert (tmp_path / "~tables/requests.parquet").is_file()
    for variable in ("DSH_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(variable, "~nobody-at-all")
    with pytest.warns(UserWarning, match="No session is in the usual folders") as said:
        assert tl.discover().empty
    assert f"\n  {tmp_path / '~nobody-at-all' / 'projects'}\n" in str(said[0].message)


@pytest.mark.parametrize("name", ["*.jsonl", "run?.jsonl", "[ab].jsonl"])
def test_a_pattern_is_pointed_to_scan_unless_it_is_a_files_name(tmp_path, name):
    with pytest.raises(FileNotFoundError, match=r"all that match with tl\.scan"):
        tl.open(tmp_path / name)
    shutil.copy(FIXTURES / "dsh/v0/session.jsonl", tmp_path / name)
    assert tl.open(tmp_path / name).totals()["requests"] == 5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\r\n \n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b"a,b\n1,2\n", "is not UTF-8 JSON"),
        (b"\x89PNG\r\n\x1a\n\x00\xff", "is not UTF-8 JSON"),
        ('{"type": "session"}'.encode("utf-16"), "unknown format"),
        (b'{"hello": "world"}\n', "unknown format"),
        (
            b'{"type": "session", "version": 3, "id": "another program", "timestamp": "now"}\n',
            "unknown format",
        ),
        (b'{"type":"session","vers', "cut short"),
        (b"\x28\xb5\x2f\xfd\x04", "zstd frame at byte 0 is cut short"),
        (b"\x1f\x8b\x08broken", "cut short or corrupt"),
        (b"PK\x03\x04broken", "cannot be read as a ZIP"),
        (gzip.compress(b"PK\x03\x04"), "ZIP file that was compressed again"),
        (b"[" * 100_000, "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_names_itself_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "odd.jsonl"
    path.write_bytes(content)
    with pytest.raises(tl.TrajledgerError, match=cause) as caught:
        tl.open(path)
    assert str(path) in str(caught.value)


def test_folders_and_archives_without_a_log_say_so(tmp_path):
    with pytest.raises(tl.TrajledgerError, match=r"folder with no session log.*DeepSeek Harness"):
        tl.open(tmp_path)
    with zipfile.ZipFile(tmp_path / "notes.zip", "w") as archive:
        archive.writestr("notes.txt", "hello")
    with pytest.raises(tl.TrajledgerError, match="ZIP file with no session log"):
        tl.open(tmp_path / "notes.zip")
    with pytest.raises(tl.TrajledgerError, match="not a regular file"):
        tl.open(os.devnull)


@pytest.mark.parametrize("path", [None, 3, "", "nul\0byte"])
def test_what_is_no_path_is_refused(path):
    with pytest.raises(tl.TrajledgerError, match="Pass the path"):
        tl.open(path)


def test_several_sessions_are_listed_and_chosen_by_the_start_of_an_id():
    folder, wanted = FIXTURES / CASES["fork-v0"]["open"], CASES["fork-v0"]["session"]
    with pytest.raises(
        tl.TrajledgerError, match=r"holds 2 sessions, which tl\.scan reads together\. Pass session="
    ) as caught:
        tl.open(folder)
    assert wanted in str(caught.value)
    assert tl.open(folder, session=wanted.removeprefix("session-")[:8]).totals() == CASES["fork-v0"]["totals"]
    with pytest.raises(tl.TrajledgerError, match="holds no session 'other'"):
        tl.open(folder, session="other")


def test_every_way_to_name_a_session_finds_its_children(home, monkeypatch):
    shutil.copytree(FIXTURES / CASES["subagents-background"]["open"], home / ".dsh")
    (log,) = (home / ".dsh").glob("sessions/*/session-*/session*")
    (home / "link").symlink_to(log)
    monkeypatch.chdir(log.parent)
    for path in (
        log,
        log.parent,
        log.parent.parent,
        home / ".dsh/sessions",
        "~/.dsh",
        log.name,
        ".",
        "~/link",
    ):
        assert tl.open(path).totals() == CASES["subagents-background"]["totals"], path


def test_an_unpacked_export_reads_like_the_zip(tmp_path):
    with zipfile.ZipFile(FIXTURES / CASES["zip-export"]["open"]) as archive:
        archive.extractall(tmp_path)
    assert_same_tables(tl.open(tmp_path), fixture("zip-export"))


def test_a_link_out_of_the_store_is_not_followed(tmp_path):
    home = shutil.copytree(FIXTURES / CASES["subagents-forked"]["open"], tmp_path / "home")
    (child,) = (
        log for log in home.glob("sessions/*/*/session*") if not log.parent.name.startswith("session-")
    )
    child.symlink_to(child.rename(tmp_path / "outside"))
    session = tl.open(home)
    assert (len(session.agents), len(session.problems)) == (1, 1)


def test_a_file_that_expands_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_BYTES", 2**20)
    (tmp_path / "log").write_bytes(gzip.compress(content_of("v4") + b"\n" * 2**24))
    with pytest.raises(tl.TrajledgerError, match="expands to more than 500 times"):
        tl.open(tmp_path / "log")


def test_nothing_is_written_beside_a_log_or_left_behind(tmp_path):
    logs, scratch = tmp_path / "logs", tmp_path / "scratch"
    shutil.copytree(FIXTURES / "dsh/zip-export", logs)
    scratch.mkdir()
    before = sorted(logs.rglob("*"))
    code = f"import trajledger as tl; tl.open({str(before[0])!r}).records"
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | {"TMPDIR": str(scratch)})
    assert (sorted(logs.rglob("*")), list(scratch.iterdir())) == (before, [])


def test_a_log_with_only_a_header_has_empty_tables_with_all_their_columns(tmp_path):
    session = tl.open(write_events(tmp_path / "log"))
    for table in TABLES:
        frame = getattr(session, table)
        assert {name: str(dtype) for name, dtype in frame.dtypes.items()} == getattr(columns, table.upper())
        assert len(frame) == (table == "agents")
    assert (session.totals()["requests"], session.totals()["input_tokens"]) == (0, None)
    assert session.view().records.empty


def test_changing_a_table_changes_nothing_else():
    session = fixture("v4")
    requests = session.requests
    requests.loc[:, "input_tokens"] = 0
    assert session.requests["input_tokens"].sum() == CASES["v4"]["totals"]["input_tokens"]


def test_an_unknown_key_is_also_a_key_error():
    with pytest.raises(KeyError, match="has no key 'nothing'") as caught:
        fixture("v4").detail("nothing")
    assert isinstance(caught.value, tl.TrajledgerError)


def test_tables_need_no_widget_or_later_reader_and_the_first_rows_no_altair_or_prices():
    code = """
import json, sys, trajledger as tl
session = tl.open(sys.argv[1])
session.records
assert not {"anywidget", "trajledger._readers.otlp", "trajledger._readers.plugins"} & set(sys.modules)
session.view()
frame = json.loads(tl.demo().view()._display.pushed["frame"])
assert frame["window"]["rows"] and frame["cost"] is None
assert not {"genai_prices", "altair"} & set(sys.modules)
tl.demo().charts
assert "altair" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code, FIXTURES / "dsh/v0/session.jsonl"], check=True)


@pytest.mark.filterwarnings("ignore:No session is in")
def test_a_table_of_sessions_is_answered_with_how_to_pick_one():
    for several in (tl.discover(), tl.discover()["path"], ["a", "b"]):
        with pytest.raises(ValueError, match=r"one path, such as tl\.discover.*tl\.scan reads several"):
            tl.open(several)
