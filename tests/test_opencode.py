"""OpenCode: what its messages mean, and that its store is only read."""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing

import pytest

import trajledger as tl
from scripts.logs.opencode import (
    CREDENTIAL,
    SCHEMA,
    database_of,
    first_kind,
    insert,
    reply,
    second_kind,
    session,
    text,
    times,
    tool,
    tree_of,
    used,
    user,
)
from scripts.logs.writer import save
from tests.every_format import keys_of
from tests.sqlite_server import running
from tests.support import FIXTURES, assert_same_tables
from trajledger._readers.opencode.stores import TABLES, Database
from trajledger._readers.work.outputs import is_only_a_start
from trajledger._storage.sqlite import tables_of

ROOT = FIXTURES / "opencode"
DATABASE = ROOT / "data/opencode.db"


def small(name, at=0, **facts):
    said = user(at + 1, text(f"Fire {name}.")), reply(at + 2, at + 3, used(10, 1), text("Fired."))
    return session(name, *said, at=at, **facts)


def opened(*messages, **facts):
    return tl.open(json.dumps(session("test", *messages, **facts)).encode())


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def column(frame, name):
    return frame[name].astype(object).where(frame[name].notna(), None).tolist()


@pytest.fixture
def server(tmp_path):
    """OpenCode at work, with everything still in its write-ahead log."""
    (tmp_path / "数据 #1?").mkdir()
    with closing(sqlite3.connect(tmp_path / "数据 #1?/opencode.db", isolation_level=None)) as database:
        database.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {SCHEMA}")
        insert(database, small("cup"))
        yield database


def test_what_the_first_kind_records():
    firing = tl.open(DATABASE, session="ses_firing")
    tools, requests = firing.tools, firing.requests.query("agent == 'main'")
    assert column(tools, "status") == ["ok", "error", "ok", "ok", "cancelled"]
    assert column(tools, "exit_code") == [1, None, None, None, None]
    assert column(tools, "wait_ms") == [None, None, 35_000, None, 8000]
    assert column(tools, "duration_ms") == [2000, 1000, 0, 7000, 0]
    assert column(requests, "duration_ms") == [3000, 1000, 2000, 2000, 2000]
    assert column(requests, "timing") == ["estimated"] * 2 + ["recorded"] * 3
    assert (requests["ttft_ms"].iloc[0], firing.costs()["cost_usd"].iloc[0]) == (1000, 0.25)
    assert column(requests, "purpose")[3] == "compaction"
    assert firing.edits[["change", "added", "removed"]].to_numpy().tolist() == [["modify", 2, 2]]
    people = firing.interventions.sort_values("start")
    assert column(people, "kind") == ["steer", "rejection", "interrupt"]
    assert column(people, "text") == ["Mind the glaze.", "No.", None]
    assert firing.agents.iloc[1][["label", "spawned_by"]].tolist() == ["Glaze", tools["key"][3]]
    said = firing.records.query("agent == 'main' and kind in ('user', 'context')")
    assert column(said, "kind") == ["user", "context", "user", "user", "user"]
    assert column(said, "preview")[-1] == "!ls"
    given = firing.model_input(requests["key"].iloc[-1]).messages
    assert [each.text for each in given] == ["The heat was raised.", "It is hotter.", "Cool it."]
    assert [firing.metadata[name] for name in ("title", "cwd", "agent_version")] == [
        "The firing",
        "/work/kiln",
        "1.19.0",
    ]


def test_what_the_second_kind_records():
    wheel = tl.open(DATABASE, session="ses_wheel")
    assert_same_tables(wheel, tl.open(ROOT / "export-2.json"))
    assert column(wheel.tools, "exit_code") == [2, None]
    assert column(wheel.requests, "status") == ["ok", "cancelled", "ok", "error"]
    assert column(wheel.requests, "duration_ms") == [3000, 2000, None, 1000]
    assert column(wheel.turns, "status") == ["cancelled", "error"]
    assert column(wheel.interventions, "kind") == ["rejection"]
    assert wheel.records["inherited"].sum() == 2


def test_a_tree_gives_the_tables_of_a_database(tmp_path):
    save(tree_of(*first_kind()), tmp_path)
    for path in (tmp_path, tmp_path / "storage", tmp_path / "storage/session/kiln/ses_firing.json"):
        assert_same_tables(tree := tl.open(path), tl.open(DATABASE, session="ses_firing"))
    part = next(tmp_path.glob("storage/part/msg_firing9995/*01.json"))
    part.write_text("{")
    tree.refresh()
    assert part.name in tree.problems["cause"].item()
    with pytest.raises(tl.TrajledgerError, match="own log"):
        tree.to_ndjson(part)


@pytest.mark.parametrize(
    ("version", "total", "output"),
    [
        ("1.3.15", None, 10),
        ("1.3.16", None, 14),
        ("0.0.0-beta-1", None, 14),
        ("1.1.0", 114, 14),
        ("1.19.0", 110, 10),
    ],
)
def test_reasoning_counts_once_in_every_release(version, total, output):
    usage = used(100, 10, 4)
    usage["tokens"]["total"] = total
    assert opened(reply(1, 2, usage), version=version).totals()["output_tokens"] == output


def test_each_step_of_an_early_reply_is_a_request():
    early = reply(2, 9, used(10, 1), tool("bash", 3, 4, {"command": "ls"}, output="a"), system=["Be brief."])
    early["parts"] += reply(5, 9, used(20, 2), text("One file."))["parts"]
    log = opened(user(1, text("List.")), early)
    assert column(log.requests, "input_tokens") == [10, 20]
    assert log.model_input(log.requests["key"][1]).system == "Be brief."
    assert (column(log.turns, "status"), len(log.problems)) == (["ok"], 0)


def test_a_pruned_result_leaves_later_inputs():
    read = tool("read", 3, 4, {"filePath": "a"}, output="Long.")
    read["state"] |= times(start=3, end=4, compacted=7)
    log = opened(
        user(1, text("Go.")), reply(2, 4, used(1, 1), read), reply(5, 6, used(2, 1)), reply(8, 9, used(3, 1))
    )
    seen = [log.model_input(key).messages[2].text for key in log.requests["key"][1:]]
    assert seen == ["Long.", "[Old tool result content cleared]"]


def test_a_failed_compaction_keeps_the_context_and_a_task_of_the_users_is_no_request():
    task = tool("task", 2, 3, {"prompt": "Review."}, output="Good.")
    failed = reply(5, 6, used(0, 0), summary=True, error={"name": "APIError", "data": {"message": "Busy"}})
    log = opened(
        user(1, {"type": "subtask", "prompt": "Review."}),
        reply(2, 3, used(0, 0)) | {"parts": [task]},
        user(4, {"type": "compaction", "auto": True}),
        failed,
        reply(7, 8, used(1, 1)),
    )
    assert column(log.requests, "status") == ["error", "ok"]
    assert column(log.records.query("kind == 'compaction'"), "status") == ["error"]
    assert log.model_input(log.requests["key"][1]).messages[0].text == "Review."


def test_the_messages_of_an_export_may_come_first():
    reordered = json.dumps(dict(reversed(second_kind().items())), indent=2).encode()
    assert_same_tables(tl.open(reordered), tl.open(ROOT / "export-2.json"))


def test_messages_whose_ids_were_scrubbed_all_count():
    export = small("kiln")
    export["messages"] += small("pots", at=10)["messages"]
    export["info"] |= {"id": "REDACTED", "projectID": "p"}
    for message in export["messages"]:
        message["info"] |= {"id": "REDACTED", "sessionID": "REDACTED"}
    found = tl.open(json.dumps(export).encode())
    assert (len(found.turns), found.totals()["input_tokens"], len(found.problems)) == (2, 20, 0)


def test_an_export_that_is_cut_short_gives_its_whole_messages():
    whole = (ROOT / "export-1.json").read_bytes()
    log = tl.open(b"Exporting session: ses_firing\n" + whole[: whole.index(b"It is hotter")])
    assert (log.totals()["requests"], log.complete) == (2, False)


@pytest.mark.parametrize("beside", [(), ("-wal",), ("-wal", "-shm"), ("a torn -wal",), ("-shm",)])
def test_nothing_is_written_or_copied_and_a_write_ahead_log_is_read(server, tmp_path, monkeypatch, beside):
    server.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    server.execute("UPDATE session SET title = 'Renamed'")
    (folder := tmp_path / "copy").mkdir()
    for end in ("", *beside):
        name = f"opencode.db{end[-4:]}"
        content = next(tmp_path.glob(f"数据*/{name}")).read_bytes()
        (folder / name).write_bytes(content[:-1] + bytes([content[-1] ^ 1]) if "torn" in end else content)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    before = contents(folder)
    assert tl.open(folder).metadata["title"] == ("Renamed" if "-wal" in beside else "The cup")
    assert contents(folder) == before
    for path in (*before, folder):
        path.chmod(0o555)
    assert len(tl.scan(folder, cache=False).sessions) == 1
    assert contents(folder) == before
    folder.chmod(0o755)


def test_the_files_of_a_running_program_stay_as_they_are(tmp_path):
    with running(path := shutil.copy(DATABASE, tmp_path), "UPDATE session SET title = 'Renamed'"):
        before = contents(tmp_path)
        assert tl.open(path, session="ses_firing").metadata["title"] == "Renamed"
        assert (contents(tmp_path), len(before)) == (before, 3)


def test_only_the_tables_of_sessions_can_be_read():
    with tables_of(DATABASE, TABLES) as (database, _):
        for query in (
            "SELECT * FROM credential",
            "SELECT count(*) FROM credential",
            "ATTACH ':memory:' AS a",
        ):
            with pytest.raises(sqlite3.DatabaseError, match=r"prohibited|not authorized"):
                database.execute(query)


def test_no_credential_is_read_or_kept(home, tmp_path, monkeypatch):
    data = home / ".local/share/opencode"
    save(
        {"opencode.db": DATABASE.read_bytes(), "auth.json": b"{}", "storage/session_share/a.json": b"{}"},
        data,
    )
    read, files, is_on = set(), set(), [True]

    class Watched(sqlite3.Connection):
        def set_authorizer(self, authorize):
            def watched(action, table, *rest):
                read.update([table] * (action == sqlite3.SQLITE_READ))
                return authorize(action, table, *rest)

            super().set_authorizer(watched)

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Watched))
    sys.addaudithook(lambda event, args: is_on and event == "open" and files.add(str(args[0])))
    assert len(tl.discover()) == len(tl.scan().sessions) == len(tl.scan(home).sessions) == 2
    assert len(tl.scan(data).sessions) == 2
    firing = tl.open(data, session="ses_firing")
    firing.to_ndjson(tmp_path / "export", redact=False)
    shown = repr([firing.detail(key) for key in keys_of(firing)])
    is_on.clear()
    assert read == set(TABLES)
    assert {each for each in files if each.startswith(str(data))} == {str(data / "opencode.db")}
    kept = [
        content
        for path, (content, _) in (contents(home) | contents(tmp_path)).items()
        if data not in path.parents
    ]
    assert len(kept) > 1
    assert not any(CREDENTIAL.encode() in each for each in [*kept, shown.encode()])


def test_following_and_the_cache_see_a_write_ahead_log(server, tmp_path, monkeypatch):
    path, reads, family = next(tmp_path.glob("*/opencode.db")), [], Database.family
    monkeypatch.setattr(Database, "family", lambda self, name: reads.append(name) or family(self, name))
    live, grown = tl.open(path), small("cup")
    assert live.totals()["requests"] == tl.scan(path).totals()["requests"] == 1
    live.refresh()
    tl.scan(path)
    assert len(reads) == 2
    busy = reply(5, 6, used(20, 1), tool("bash", 6, 6, {"command": "make"}, status="running"))
    grown = session("cup", *grown["messages"], user(4, text("Again.")), busy)
    insert(server, grown)
    live.refresh()
    keys = keys_of(live)
    assert (column(live.tools, "status"), column(live.turns, "status")) == (
        ["unfinished"],
        ["ok", "unfinished"],
    )
    busy["parts"][1]["state"] |= {"status": "completed", "output": "Made."}
    insert(server, grown)
    insert(server, small("lid", 6, parentID="ses_cup"))
    live.refresh()
    assert (column(live.tools, "status"), set(keys) < set(keys_of(live))) == (["ok"], True)
    assert live.totals()["requests"] == tl.scan(path).totals()["requests"] == 3
    for name in ("opencode.db", "opencode.db-wal", "opencode.db-shm"):
        with pytest.raises(tl.TrajledgerError, match="own log"):
            live.to_html(path.with_name(name))


def test_the_newest_copy_of_a_session_counts_once(home, tmp_path, monkeypatch):
    upgraded = second_kind()
    old = [small("wheel"), small("cup", 10), small("jug", 20)]
    save({"opencode.db": database_of(*old[:2], upgraded), **tree_of(*old)}, home / ".local/share/opencode")
    save({"other.db": database_of(small("pot", 30))}, tmp_path)
    monkeypatch.setenv("OPENCODE_DB", str(tmp_path / "other.db"))
    found = tl.discover()
    assert column(found, "session") == ["ses_wheel", "ses_pot", "ses_jug", "ses_cup"]
    for runs in (tl.scan(), tl.scan(found)):
        assert (column(runs.sessions, "requests"), len(runs.problems)) == ([1, 1, 1, 4], 0)
        assert runs.open("ses_jug").totals()["requests"] == 1


def test_one_session_costs_the_same_however_many_there_are(tmp_path, monkeypatch):
    steps, connect = [], sqlite3.connect

    def counting(*args, **options):
        (database := connect(*args, **options)).set_progress_handler(lambda: steps.append(1), 1)
        return database

    for count in (3, 300):
        save({f"{count}.db": database_of(*(small(f"n{n}x") for n in range(count)))}, tmp_path)
    monkeypatch.setattr(sqlite3, "connect", counting)
    assert tl.open(tmp_path / "3.db", session="ses_n1x", cache=False).totals()["requests"] == 1
    few = len(steps)
    assert tl.open(tmp_path / "300.db", session="ses_n1x", cache=False).totals()["requests"] == 1
    assert len(steps) - few < 1.1 * few


def test_damage_is_named(tmp_path):
    path = shutil.copy(DATABASE, tmp_path / "opencode.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE part SET data = x'ff' WHERE id = 'prt_firing999501'")
        database.execute("UPDATE session SET parent_id = 'ses_glaze' WHERE id = 'ses_firing'")
        log = tl.open(path, session="ses_firing")
        assert ("prt_firing999501" in log.problems["cause"].item(), log.totals()["requests"]) == (True, 6)
        database.executescript("DROP TABLE message; DROP TABLE session_v2")
    with pytest.raises(tl.TrajledgerError, match="SQLite database of an unknown format"):
        tl.open(path)
    path.write_bytes(DATABASE.read_bytes()[:3000])
    with pytest.raises(tl.TrajledgerError, match="database that cannot be read"):
        tl.open(path)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_leaves_no_credential_in_the_temporary_folder(kind, server, tmp_path, monkeypatch):
    server.execute("CREATE TABLE account (token)")
    server.execute("INSERT INTO account VALUES (?)", [CREDENTIAL])
    data = next(tmp_path.glob("*/opencode.db")).parent
    (data / "auth.json").write_text(json.dumps({"key": CREDENTIAL}))
    archive = shutil.make_archive(tmp_path / "home", kind, data)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for cup in (tl.open(archive), tl.scan(archive).open("ses_cup")):
        assert cup.totals()["requests"] == 1
        assert {CREDENTIAL.encode() in content for content, _ in contents(scratch).values()} == {False}


def test_a_scan_reads_only_the_sessions_that_have_changed(server, tmp_path, monkeypatch):
    path, reads, family = next(tmp_path.glob("*/opencode.db")), [], Database.family
    monkeypatch.setattr(Database, "family", lambda self, name: reads.append(name) or family(self, name))
    for each in (small("jug", 10), small("lid", 12, parentID="ses_jug")):
        insert(server, each)
    assert tl.scan(path).totals()["input_tokens"] == 30
    reads.clear()
    server.execute("UPDATE message SET data = replace(data, ' 10,', ' 17,') WHERE session_id = 'ses_lid'")
    insert(server, small("pot", 20))
    assert column(tl.scan(path).sessions, "input_tokens") == [10, 27, 10]
    assert sorted(reads) == ["ses_jug", "ses_pot"]


def row(kind, at, **more):
    return {"type": kind} | times(created=at) | more


@pytest.mark.parametrize(("ended", "status"), [({"rawFinish": "tool_calls"}, "ok"), ({}, "cancelled")])
def test_a_whole_reply_is_ok_though_its_call_was_stopped(ended, status):
    aborted = {"type": "aborted", "message": "Tool execution interrupted"}
    call = {"type": "tool", "id": "c", "name": "shell", "state": {"status": "error", "error": aborted}}
    log = opened(row("user", 1, text="Spin."), row("assistant", 2, content=[call], error=aborted, **ended))
    assert column(log.requests, "status") == [status]
    assert column(log.tools, "status") == column(log.turns, "status") == ["cancelled"]


@pytest.mark.parametrize("closed", [{}, times(created=2, completed=900)])
def test_a_request_that_is_stopped_between_retries_is_cancelled(closed):
    asked, stopped = row("user", 1, text="Spin."), row("idle", 3, outcome="interrupted")
    requests = opened(asked, row("assistant", 2, content=[]) | closed, stopped).requests
    assert requests[["status", "duration_ms"]].to_numpy().tolist() == [["cancelled", 1000]]


def test_a_compaction_of_the_second_kind_keeps_its_recent_messages():
    log = opened(
        row("user", 1, text="Centre."),
        row("user", 2, text="Spin.", id="msg_kept"),
        row("compaction", 3, status="completed", summary="Centred.", metadata={"keepID": "msg_kept"})
        | times(created=3, completed=4),
        row("assistant", 5, content=[text("On.")], finish="stop"),
    )
    assert [each.text for each in log.model_input(log.requests["key"][0]).messages] == ["Centred.", "Spin."]


def test_previews_leave_out_the_programs_wrapping():
    listed = "<path>a</path>\n<type>file</type>\n<content>\n1: clay\n</content>"
    log = opened(
        row("user", 1, text="You are a subagent spawned by another session.\nLook."),
        reply(2, 4, used(10, 1), tool("read", 2, 3, {"filePath": "a"}, output=listed)),
        row("synthetic", 5, text='<subagent sessionID="ses_a" state="completed">\nDry.\n</subagent>'),
    )
    assert column(log.records.query("kind in ('user', 'context')"), "preview") == ["Look.", "Dry."]
    assert column(log.tools, "result_preview") == ["1: clay"]
    assert log.detail(log.tools["key"][0])["result"] == listed


@pytest.mark.parametrize(
    "said",
    [
        "The subagent is working in the background (sessionID: ses_a).",
        "Background agent launched successfully.",
    ],
)
def test_the_start_of_a_sub_agent_in_the_background_is_not_its_answer(said):
    assert is_only_a_start(said)


def test_previews_leave_out_the_programs_tags():
    ran = 'It was executed:\n<shell id="sh_1" command="ls">\nclay\n</shell>'
    stopped = "<b>clay</b>\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>"
    calls = (
        tool("skill", 2, 3, {"name": "glaze"}, output='<skill_content name="glaze">\nDip.\n</skill_content>'),
        tool("bash", 3, 4, {"command": "cat"}, output=stopped),
    )
    read = opened(user(1, text("Fire."), text(ran, synthetic=True)), reply(2, 5, used(10, 1), *calls))
    assert column(read.records.query("kind == 'context'"), "preview") == ["It was executed: clay"]
    assert column(read.tools, "result_preview") == ["Dip.", "<b>clay</b> User aborted the command"]
