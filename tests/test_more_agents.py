"""What the readers of Gemini CLI, Qwen Code and Copilot CLI all have to do."""

import shutil
from pathlib import Path

import pytest

import trajledger as tl
from tests.every_format import copied, keys_of, logs_of, names_of, opened
from tests.support import FIXTURES, assert_same_tables, paged
from trajledger._readers.walk import walk

# The home, the variable that moves it and the folder below that, and files that are no logs.
HOMES = {
    "gemini-cli": (
        ".gemini",
        "GEMINI_CLI_HOME",
        ".gemini",
        ["tmp/lamp/logs.json", "tmp/other/checkpoint-a.json"],
    ),
    "qwen-code": (".qwen", "QWEN_HOME", "", ["usage_record.jsonl", "projects/-work-lamp/memory/a.jsonl"]),
    "copilot-cli": (
        ".copilot",
        "COPILOT_HOME",
        "",
        ["session-state/lamp-1/files/a.jsonl", "session-state/lamp-1/a.json"],
    ),
}


@pytest.mark.parametrize("is_moved", [False, True])
@pytest.mark.parametrize("form", HOMES)
def test_a_home_is_found_and_only_its_logs_are_opened(form, is_moved, tmp_path, monkeypatch):
    usual, variable, below, others = HOMES[form]
    home = tmp_path / "moved" / below if is_moved else Path.home() / usual
    if is_moved:
        monkeypatch.setenv(variable, str(tmp_path / "moved"))
    shutil.copytree(FIXTURES / form / "home", home)
    for other in (others := [home / name for name in (*others, "oauth_creds.json")]):
        other.parent.mkdir(parents=True, exist_ok=True)
        other.write_text('[{"role": "user", "content": "no log"}]')
    assert tl.discover()[["format", "session", "cwd"]].to_numpy().tolist() == [[form, "lamp-1", "/work/lamp"]]
    assert set(walk(home.parent)).isdisjoint(others)
    runs = tl.scan(home)
    assert (runs.totals(), len(runs.problems)) == (opened(f"{form}/home").totals(), 0)


@pytest.mark.parametrize("name", [name for name in names_of(*HOMES) if name != "gemini-cli/document"])
def test_a_log_that_grows_by_half_lines_keeps_its_keys_and_ends_as_one_read(name, tmp_path):
    main, content = max(logs_of(name).items(), key=lambda each: len(each[1]))
    first, *lines = content.splitlines(keepends=True)
    (path := copied(name, tmp_path) / main).write_bytes(first)
    store = (session := paged(path, 1))._whole.store
    seen = set()
    for piece in (half for line in lines for half in (line[:40], line[40:])):
        with path.open("ab") as file:
            file.write(piece)
        seen.update(entity.key for block in store.refresh().main.blocks for entity in block.entities())
        store.whole()
    assert seen <= set(keys_of(session))
    assert_same_tables(session, opened(name))


def test_a_copied_folder_of_logs_does_not_hide_those_beside_it(tmp_path):
    shutil.copytree(FIXTURES / "copilot-cli/home", tmp_path / "all")
    shutil.copy(FIXTURES / "streams/codex.jsonl", tmp_path / "all")
    assert sorted(tl.scan(tmp_path / "all").sessions["format"]) == ["codex-stream", "copilot-cli"]
