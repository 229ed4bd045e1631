"""A data folder is read without being changed, and without opening what else it holds."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import trajledger as tl
from tests.sqlite_server import running
from tests.support import FIXTURES, TABLES, assert_same_tables, store_of

ROOT = FIXTURES / "sciencediscovery"
LISTED = re.compile(
    r"(catalog|versioning/refs)\.sqlite(-wal)?|(session-runs|mcp-invocations)/[\w-]+\.json"
    r"|run-events/[\w-]+/[\w-]+(\.json|/(main|subagent-[\w-]+|tool-[\w-]+)\.jsonl)"
    r"|versioning/(agent-state|data)/blobs/sha256/\w{64}|cas/sha256/\w\w/\w{64}|trajectories/[\w-]+/[\w-]+\.jsonl"
)
READ_ALL = """
import json, sys
import trajledger as tl

opened = []
sys.addaudithook(lambda event, args: event in ("open", "sqlite3.connect") and opened.append(str(args[0])))
session = tl.open(sys.argv[1])
for key in [*session.records["key"], *session.requests["key"]]:
    session.detail(key)
for key in session.requests["key"]:
    session.model_input(key)
session.refresh()
print(json.dumps(opened))
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "session/data", tmp_path / "数据 #1?" / "data")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def opened_below(root, folder):
    done = subprocess.run(
        [sys.executable, "-c", READ_ALL, folder], capture_output=True, text=True, check=True
    )
    paths = (path.removeprefix("file://").partition("?mode")[0] for path in json.loads(done.stdout))
    return {path.removeprefix(f"{folder}/") for path in paths if path.startswith(str(root))}


def change_catalog(database, change):
    state = json.loads(database.execute("SELECT json FROM catalog_state").fetchone()[0])
    change(state)
    database.execute("UPDATE catalog_state SET json = ?", (json.dumps(state),))
    database.commit()


def stream_with(folder, text):
    return next(path for path in folder.glob("run-events/*/*/main.jsonl") if text in path.read_bytes())


def test_nothing_is_created_and_a_live_wal_is_read(folder):
    def check(live):
        before = contents(folder)
        assert (folder / "catalog.sqlite-wal" in before) is live
        assert store_of(tl.open(folder)).whole().title == "Renamed"
        assert contents(folder) == before

    rename = "UPDATE catalog_state SET json = json_set(json, '$.sessions[0].title', 'Renamed')"
    with running(folder / "catalog.sqlite", rename):
        check(live=True)
    check(live=False)


@pytest.mark.parametrize("name", ["session", "legacy"])
def test_only_the_listed_paths_are_opened(name, tmp_path):
    folder = shutil.copytree(ROOT / name / "data", tmp_path / "data")
    for decoy in ("auth-token", "audit.jsonl", "keys/session.jsonl", "versioning/data/index.json"):
        (folder / decoy).parent.mkdir(exist_ok=True)
        (folder / decoy).write_text("{}\n")
    opened = opened_below(tmp_path, folder)
    assert {"catalog.sqlite", "versioning/refs.sqlite"} < opened
    assert [path for path in opened if not LISTED.fullmatch(path)] == []


def test_ids_refs_and_links_cannot_lead_out(tmp_path):
    folder = shutil.copytree(ROOT / "session/data", tmp_path / "data")
    for name in ("outside.json", "outside.jsonl", "outside"):
        (tmp_path / name).write_text("[]\n")
    (runs,) = folder.glob("session-runs/*")
    runs.write_text(json.dumps([*json.loads(runs.read_bytes()), {"id": "../../../outside"}]))
    stream = stream_with(folder, b"call_frosts")
    data = stream.read_bytes().replace(b"call_frosts", b"/../../../../../outside")
    data = re.sub(rb"sha256:\w{64}", b"sha256:../../../../../outside", data, count=1)
    stream.write_bytes(data.replace(b'"pool":"agent-state"', b'"pool":"../.."'))
    link = stream.with_name("tool-call_plot.jsonl")
    link.unlink()
    link.symlink_to(tmp_path / "outside.jsonl")
    shutil.move(folder / "cas", tmp_path / "cas")
    (folder / "cas").symlink_to(tmp_path / "cas")

    opened = opened_below(tmp_path, folder)
    assert [p for p in opened if not LISTED.fullmatch(p) or p.startswith("cas") or folder / p == link] == []
    causes = " ".join(tl.open(folder).problems["cause"])
    assert all(part in causes for part in ("can name a file", "malformed", "not opened"))


@pytest.mark.parametrize(
    ("name", "cause"), [("lost-blob", "is missing"), ("bad-hash", "does not match its hash")]
)
def test_a_lost_blob_marks_its_record_and_the_rest_loads(name, cause):
    session = tl.open(ROOT / name / "data")
    first, lost = (row for _, row in session.records.query("kind == 'assistant'").iterrows())
    assert (first["preview"], session.detail(lost["key"])["text"]) == ("run_shell", None)
    for said in (
        lost["preview"],
        session.detail(lost["key"])["error"]["message"],
        session.problems["cause"][0],
    ):
        assert cause in said


def test_current_runs_need_neither_database(folder):
    whole = tl.open(ROOT / "session/data").requests.iloc[1:]
    (folder / "catalog.sqlite").write_bytes(b"not a database, but long enough to be taken for one" * 9)
    (folder / "versioning/refs.sqlite").unlink()
    session = tl.open(folder)
    assert session.requests["key"].tolist() == whole["key"].tolist()
    assert "the database cannot be read" in session.problems["cause"][0]


def test_several_sessions_are_listed(folder):
    other = {"id": "other", "title": "Plum yields", "createdAt": "2026-11-01T00:00:00Z"}
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as database:
        change_catalog(database, lambda state: state["sessions"].append(other))
    with pytest.raises(tl.TrajledgerError, match=r"holds 2 sessions.*\n  other  Plum yields\n"):
        tl.open(folder)
    assert tl.open(folder, session="oth").records.empty


def test_refresh_reads_what_was_appended_and_keeps_keys(folder):
    stream = stream_with(folder, b"run.failed")
    data = stream.read_bytes()
    stream.write_bytes(data[: data.index(b"tool.completed")])
    session = tl.open(folder)
    keys, before = set(session.records.dropna(subset="start")["key"]), store_of(session).whole()
    assert session.tools["status"].iloc[-1] == "unfinished"
    assert store_of(session).refresh() is before
    stream.write_bytes(data)
    session.refresh()
    assert_same_tables(session, tl.open(ROOT / "session/data"))
    assert keys < set(session.records["key"])


def test_a_rewritten_stream_gives_no_payloads(folder):
    session = tl.open(folder)
    key, stream = session.tools.query("kind == 'mcp'")["key"].iloc[0], stream_with(folder, b"Elm Farm")
    stream.write_bytes(stream.read_bytes().replace(b"Elm Farm", b"Oak Farm"))
    with pytest.raises(tl.TrajledgerError, match="rewritten"):
        session.detail(key)


def test_an_imported_session(tmp_path):
    export = ROOT / "session/export.ndjson"
    index, *lines, _ = map(json.loads, export.read_bytes().splitlines())
    saved = {"index": index, "details": {line["entry"]["id"]: line for line in lines}, "runIds": []}
    (tmp_path / "research-trajectories").mkdir()
    (tmp_path / f"research-trajectories/{index['sessionId']}.json").write_text(json.dumps(saved))
    session, exported = tl.open(tmp_path), tl.open(export)
    assert_same_tables(session, exported, TABLES)
    key = session.requests["key"].iloc[-1]
    assert session.model_input(key) == exported.model_input(key)
