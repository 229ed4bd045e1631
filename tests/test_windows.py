"""Rules of Windows, tried on any system. `make lint` checks for calls that it lacks."""

import json
import ntpath
import os
import subprocess
import sys
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

import trajledger as tl
from tests.every_format import ONE_OF_EACH
from tests.support import FIXTURES
from trajledger._storage import paths, scratch
from trajledger._storage.sqlite import uri_of
from trajledger._store.cache.database import cache_for


def open_files():
    return {Path(each.path) for each in psutil.Process().open_files()}


def test_no_file_is_replaced_or_removed_while_open_and_none_stays_open(tmp_path, monkeypatch):
    before, touched, refused = open_files(), [], []

    def checked(call):
        def stand_in(*names, **options):
            touched.extend(names)
            refused.extend(open_files() & {Path(name).resolve() for name in names})
            return call(*names, **options)

        return stand_in

    for name in ("replace", "rename", "unlink", "remove"):
        monkeypatch.setattr(os, name, checked(getattr(os, name)))
    logs = [FIXTURES / name for name in ONE_OF_EACH]
    logs += [next(FIXTURES.glob(f"**/*.{ending}")) for ending in ("zip", "zstd", "db", "parquet", "eval")]
    runs = tl.scan(logs, annotations=tmp_path / "notes.jsonl")
    sessions = [runs.open(name) for name in runs.sessions.drop_duplicates("path")["session"]]
    views = [session.view() for session in sessions]
    for session in sessions:
        session.annotate(session.records["key"].iloc[-1], label="seen")
        session.to_ndjson(tmp_path / "same.ndjson")
    sessions[0].to_html(tmp_path / "same.html")
    # An agent could not replace or remove its own log.
    assert open_files() <= before
    for view in views:
        view.close()
    cache_for(True).clear()
    assert len(touched) > len(logs)
    assert refused == []


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("C:\\a\\..\\b?.jsonl", "C_/a/b_.jsonl"),
        ("aux/NUL.json", "_aux/_NUL.json"),
        ("console. /x|y", "console/x_y"),
    ],
)
def test_an_archives_names_become_ones_that_windows_takes(name, written, monkeypatch):
    monkeypatch.setattr(scratch, "sys", SimpleNamespace(platform="win32"))
    assert scratch.inner_path(name) == written


def test_logs_may_be_on_two_drives(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(path=ntpath, fspath=os.fspath))
    assert paths.common_path(["C:\\logs\\a", "C:\\logs\\b"]) == "C:\\logs"
    assert paths.common_path(["C:\\logs\\a", "D:\\logs\\b"]) == ""


def test_a_database_may_be_on_a_network_drive():
    assert uri_of(PureWindowsPath(r"\\wsl$\Ubuntu\a b.db")) == "file:////wsl%24/Ubuntu/a%20b.db"
    assert uri_of(PureWindowsPath(r"C:\logs\#1.db")) == "file:///C%3A/logs/%231.db"
    assert uri_of(PurePosixPath("/logs/?.db")) == "file:///logs/%3F.db"


def test_piped_json_is_utf_8_whatever_the_systems_encoding(tmp_path):
    (log := tmp_path / "chat.json").write_text(json.dumps([{"role": "user", "content": "é 茶 🍵"}]))
    environ = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    environ |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    command = [sys.executable, "-m", "trajledger", "summary", "--json", log]
    assert json.loads(subprocess.check_output(command, env=environ))["title"] == "é 茶 🍵"
