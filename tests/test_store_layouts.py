"""A folder whose files were each compressed or rewritten reads like the clean one, or says why not."""

import gzip
import json
import lzma
import os
import shutil
import tarfile
from contextlib import suppress

import pytest

import trajledger as tl
from scripts.logs.codex.thread import Thread
from scripts.logs.opencode import first_kind, tree_of
from scripts.logs.writer import save
from tests.support import FIXTURES, assert_same_tables

TREE, DATA = "opencode tree", "sciencediscovery/session/data"
FOLDERS = [TREE, DATA, "claude-code/nested-agents", "atif/summarised", "atif/continued", "qwen-code/home"]


def compressing(compress, suffix):
    def change(file):
        if file.suffix != ".sqlite":
            file.with_name(file.name + suffix).write_bytes(compress(file.read_bytes()))
            file.unlink()

    return change


def to_utf16(file):
    if file.suffix in (".json", ".jsonl"):
        file.write_bytes(file.read_bytes().decode().encode("utf-16"))


def indent(file):
    if file.suffix in (".json", ".jsonl"):
        with suppress(ValueError):
            entries = [json.loads(line) for line in file.read_bytes().splitlines()]
            file.write_bytes("".join(json.dumps(each, indent=2) + "\n" for each in entries).encode())


def add_apple_double(file):
    file.with_name(f"._{file.name}").write_bytes(b"\0\5\x16\7\0\2\0\0Mac OS X        " + bytes(150))


CHANGES = {
    "gzip": compressing(gzip.compress, ".gz"),
    "xz": compressing(lambda data: lzma.compress(data, preset=0), ".xz"),
    "UTF-16": to_utf16,
    "jq": indent,
    "macOS": add_apple_double,
}


def changed(name, folder, change=None):
    if name == TREE:
        save(tree_of(*first_kind()), folder)
    else:
        shutil.copytree(FIXTURES / name, folder)
    for file in [each for each in folder.rglob("*") if each.is_file()] if change else ():
        change(file)
    return folder


def assert_same_sessions(source, clean):
    got, want = tl.scan(source, cache=False), tl.scan(clean, cache=False)
    assert list(got.sessions["id"]) == list(want.sessions["id"]) != []
    assert list(got.problems["cause"]) == list(want.problems["cause"])
    for name in want.sessions["session"]:
        session, expected = got.open(name), want.open(name)
        assert_same_tables(session, expected, ("records", "requests", "tools", "turns"))
        assert list(session.agents["label"]) == list(expected.agents["label"])
        assert session.text().equals(expected.text())


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", FOLDERS)
def test_a_change_to_each_file_changes_no_table(name, change, tmp_path):
    assert_same_sessions(changed(name, tmp_path / "new", CHANGES[change]), changed(name, tmp_path / "clean"))


def test_a_compressed_home_of_codex_keeps_its_threads_names(tmp_path):
    (thread := Thread("named")).ask("Brew it.")
    save({thread.path: thread.content()}, tmp_path)
    (tmp_path / "session_index.jsonl").write_text(json.dumps({"id": thread.id, "thread_name": "Teas"}) + "\n")
    for file in list(tmp_path.rglob("*.jsonl")):
        CHANGES["gzip"](file)
    assert tl.open(tmp_path).metadata["title"] == tl.scan(tmp_path).sessions["title"].item() == "Teas"


def test_a_compressed_run_of_swe_bench_keeps_its_scores(tmp_path):
    shutil.copy(FIXTURES / "swe-agent/mini.traj.json", tmp_path / "tea__shop-3.traj.json")
    (tmp_path / "results.json").write_text(json.dumps({"no_generation": [], "resolved": ["tea__shop-3"]}))
    for file in list(tmp_path.iterdir()):
        CHANGES["gzip"](file)
    assert tl.scan(tmp_path).sessions["score"].tolist() == [1]


def test_a_tar_made_on_macos_has_no_further_sessions(tmp_path):
    with tarfile.open(tmp_path / "logs.tar", "w") as tar:
        tar.add(changed(TREE, tmp_path / "new", add_apple_double), "logs")
    assert_same_sessions(tmp_path / "logs.tar", changed(TREE, tmp_path / "clean"))


@pytest.mark.parametrize("name", [TREE, DATA])
def test_links_in_place_of_a_stores_files_are_named_once_for_each_session(name, tmp_path):
    folder = shutil.copytree(changed(name, tmp_path / "real"), tmp_path / "new", copy_function=os.symlink)
    runs = tl.scan(folder)
    assert list(runs.sessions["requests"]) == [0] * len(runs.sessions) != []
    for session in map(runs.open, runs.sessions["session"]):
        (cause,) = session.problems["cause"]
        assert "links" in cause
        assert "not opened" in cause


def test_a_linked_folder_of_parts_is_not_lost_in_silence(tmp_path):
    folder = changed(TREE, tmp_path / "new")
    (parts := folder / "storage/part").symlink_to(parts.rename(tmp_path / "elsewhere"))
    assert tl.scan(folder).problems["cause"].str.contains("symbolic links").any()


def test_a_compressed_database_of_a_data_folder_is_named(tmp_path):
    catalog = changed(DATA, tmp_path / "new") / "catalog.sqlite"
    catalog.with_name("catalog.sqlite.gz").write_bytes(gzip.compress(catalog.read_bytes()))
    catalog.unlink()
    assert "the database is compressed" in tl.open(catalog.parent).problems["cause"][0]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["pi/tree.jsonl", "atif/flattened.json"])
def test_utf16_without_a_mark_is_named(name, encoding, tmp_path):
    (path := tmp_path / "log.jsonl").write_bytes((FIXTURES / name).read_bytes().decode().encode(encoding))
    with pytest.raises(tl.TrajledgerError, match="is UTF-16 without a byte order mark"):
        tl.open(path)
    assert "is UTF-16 without a byte order mark" in tl.scan(tmp_path).problems["cause"][0]
