"""A log that is no file: a pipe, a file object, bytes, an upload, or values in memory."""

import gc
import gzip
import io
import json
import os
import sys
import tarfile
import tempfile
import threading
import zipfile
from datetime import UTC, datetime
from types import SimpleNamespace

import ipywidgets
import pandas as pd
import pytest

import trajledger as tl
from tests.every_format import ONE_OF_EACH, plain
from tests.scans import name_of, step, transcript
from tests.support import FIXTURES, assert_same_tables
from trajledger._cli.main import main

TABLES = ("records", "requests", "tools", "turns")
LOG = FIXTURES / ONE_OF_EACH[0]


def uploaded(**files):
    widget, now = ipywidgets.FileUpload(), datetime.now(UTC)
    widget.value = [
        {"name": name, "type": "", "size": len(data), "content": memoryview(data), "last_modified": now}
        for name, data in files.items()
    ]
    return widget


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_content_reads_like_its_file(tmp_path, name):
    content = plain(FIXTURES / name)
    (tmp_path / "log").write_bytes(content)
    clean, upload = tl.open(tmp_path / "log"), uploaded(log=content)
    # As marimo's ui.file has it.
    in_marimo = SimpleNamespace(value=(SimpleNamespace(name="log", contents=content),))
    in_colab = SimpleNamespace(value={"log": {"metadata": {"name": "log"}, "content": content}})
    files = (
        io.BytesIO(content),
        io.StringIO(content.decode()),
        gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(content))),
    )
    uploads = (upload, upload.value, upload.value[0], in_marimo, in_marimo.value[0], in_colab, in_colab.value)
    for given in (content, content.decode(), *files, *uploads):
        assert_same_tables(tl.open(given), clean, TABLES)


def test_an_open_file_and_an_upload_of_several_keep_the_sub_agents(tmp_path):
    transcript(tmp_path, 1, step(0, "msg_1"))
    transcript(tmp_path, 1, step(1, "msg_2"), agent="a1")
    with (tmp_path / f"{name_of(1)}.jsonl").open() as file:
        assert tl.open(file).totals()["agents"] == 2
    upload = uploaded(**{path.name: path.read_bytes() for path in tmp_path.rglob("*.jsonl")})
    assert tl.open(upload).totals()["agents"] == 2


def test_content_with_several_sessions_is_scanned(tmp_path):
    paths = [transcript(tmp_path, number, step(number)) for number in (1, 2)]
    (torn := tmp_path / "torn.jsonl").write_text("{")
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for path in (*paths, torn):
            archive.add(path, path.name)
    content = packed.getvalue()
    upload = uploaded(**{path.name: path.read_bytes() for path in (*paths, torn)})
    for given in (content, io.BytesIO(content), upload, upload.value):
        runs = tl.scan(given)
        gc.collect()
        assert runs.open(name_of(2)).totals()["requests"] == 1
        assert runs.problems["file"].item().endswith("torn.jsonl")
        assert tempfile.gettempdir() not in runs.problems.to_csv()
    talks = [[{"role": "user", "content": text}] for text in ("Weigh it", "Dry it")]
    assert tl.scan(talks).sessions["title"].tolist() == ["Weigh it", "Dry it"]


def test_values_in_memory_are_read_as_their_json():
    class Model:
        def __init__(self, fields):
            self.model_dump = lambda: fields

    entries = [json.loads(line) for line in plain(LOG).splitlines()]
    clean = tl.open(plain(LOG)).totals()
    assert tl.open(entries).totals() == tl.open(tuple(map(Model, entries))).totals() == clean
    document = json.loads((path := FIXTURES / "atif/v1.0.json").read_bytes())
    assert tl.open(document).totals() == tl.open(Model(document)).totals() == tl.open(path).totals()


def test_the_messages_of_an_agent_in_the_making_open():
    call = {"id": "1", "type": "function", "function": {"name": "weigh", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "Weigh the tea"},
        SimpleNamespace(model_dump=lambda: {"role": "assistant", "content": None, "tool_calls": [call]}),
        {"role": "tool", "tool_call_id": "1", "content": "4 kg"},
    ]
    for given in (messages, {"messages": messages}):
        session = tl.open(given)
        assert session.detail(session.tools["key"].item())["result"] == "4 kg"
    assert list(tl.open(messages[:1]).records["preview"]) == ["Weigh the tea"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ([LOG, str(LOG)], "takes one path"),
        (pd.DataFrame({"path": [LOG]}), "takes one path"),
        ([], "nothing to open yet"),
        (ipywidgets.FileUpload(), "upload a file first"),
        ([{"role": "user", "content": object()}], "object is no dict"),
        (b"a,b", "^The data is not UTF-8 JSON"),
        (io.BytesIO(), "^The file object is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_opened_says_why(given, said):
    with pytest.raises(tl.TrajledgerError, match=said):
        tl.open(given)


def test_the_copy_lasts_as_long_as_the_session(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    session = tl.open(plain(LOG))
    gc.collect()
    assert session.detail(session.records["key"].iloc[-1])["raw"]
    del session
    gc.collect()
    assert not list(tmp_path.iterdir())


def test_a_named_pipe_is_read_to_its_end(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[plain(LOG)], daemon=True).start()
    assert tl.open(pipe).totals() == tl.open(plain(LOG)).totals()


@pytest.mark.parametrize("sessions", [1, 2])
def test_the_command_reads_standard_input(tmp_path, monkeypatch, capsys, sessions):
    for number in range(1, sessions + 1):
        transcript(tmp_path / "runs", number, step(100 * number, f"msg_{number}"))
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        tar.add(tmp_path / "runs", "runs")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.getvalue())))
    assert main(["summary", "-", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["totals"] == tl.scan(tmp_path / "runs").totals()


def test_a_scan_takes_pipes_files_and_bytes_in_a_list_with_paths(tmp_path, monkeypatch):
    logs = [transcript(tmp_path, number, step(number)) for number in range(1, 5)]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(logs[1].read_bytes())))
    with logs[2].open("rb") as file:
        runs = tl.scan([logs[0].read_bytes(), "-", file, logs[3], b"oops"])
    assert runs.sessions["path"].fillna("").tolist() == ["", "", str(logs[2]), str(logs[3])]
    assert runs.search("a.py")["session"].tolist() == [name_of(number) for number in range(1, 5)]
    assert runs.problems["cause"].tolist() == ["item 4 of the list is not UTF-8 JSON"]


def test_each_damaged_log_of_a_list_has_its_own_problem(tmp_path):
    logs = [transcript(tmp_path, number, step(number)).read_bytes() + b"oops\n" for number in (1, 2)]
    problems = tl.scan(logs).problems[["session", "file", "position"]]
    assert problems.to_numpy().tolist() == [[name_of(1), "log", 4], [name_of(2), "log", 4]]
    assert tl.open(logs[0]).problems["file"].tolist() == ["log"]


def test_a_file_object_that_gives_no_log_says_what_to_do(tmp_path):
    (written := io.BytesIO()).write(plain(LOG))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for given, said in ((written, "seek"), (archive, "Pass its path"), ([written], "tl.scan")):
            with pytest.raises(tl.TrajledgerError, match=said):
                tl.open(given)


def test_messages_may_hold_half_a_pair_and_pandas_times():
    messages = [{"role": "user", "content": "Hi \ud83d", "timestamp": pd.Timestamp("2026-10-01T09:16Z")}]
    session = tl.open([*messages, {"role": "assistant", "content": "Hello", "weight": float("nan")}])
    assert session.records["preview"].tolist() == ["Hi \ufffd", "Hello"]
    assert session.records["start"][0] == messages[0]["timestamp"]
