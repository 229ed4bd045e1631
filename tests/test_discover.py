"""Sessions in the usual folders, and in any folder or ZIP."""

import builtins
import io
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest

import trajledger as tl
from tests.every_format import ALL_CASES, logs_of, opened
from tests.support import FIXTURES, store_of
from trajledger._model import columns
from trajledger._readers import built_in, registry, walk

HOMES = {
    "dsh/subagents-background": (".dsh", "DSH_HOME", ".credentials.yaml"),
    "claude-code/story": (".claude", "CLAUDE_CONFIG_DIR", "history.jsonl"),
    "codex/family": (".codex", "CODEX_HOME", "auth.json"),
}


def home_of(name):
    log = next(iter(logs_of(name)))
    return FIXTURES / next(folder for folder in log.parents if folder.name in ("sessions", "projects")).parent


@pytest.fixture
def homes(home):
    for age, (name, (folder, _, secret)) in enumerate(HOMES.items()):
        shutil.copytree(home_of(name), home / folder)
        (home / folder / secret).write_text('{"key": "secret"}')
        for path in (home / folder).rglob("*"):
            os.utime(path, (2e9 - age, 2e9 - age))
    return home


@pytest.fixture
def files_opened(monkeypatch):
    paths, real = [], io.open

    def noting(path, *arguments, **options):
        paths.append(path)
        return real(path, *arguments, **options)

    monkeypatch.setattr(io, "open", noting)
    monkeypatch.setattr(builtins, "open", noting)
    return paths


def test_an_empty_home_gives_an_empty_table_with_its_columns(home):
    with pytest.warns(UserWarning, match="No session is in the usual folders") as said:
        found = tl.discover()
    assert f"\n  {home / '.claude' / 'projects'}\n" in str(said[0].message)
    assert (len(found), found.dtypes.astype(str).to_dict()) == (0, columns.DISCOVERED)


def test_sessions_come_newest_first_without_their_sub_agents_and_open(homes):
    found = tl.discover()
    assert found["format"].tolist() == ["dsh", "claude-code", "codex"]
    assert found[["cwd", "start", "size_bytes"]].notna().all(axis=None)
    for name, row in zip(HOMES, found.itertuples(), strict=True):
        assert row.session == store_of(opened(name)).log.id
        assert tl.open(row.path).totals() == ALL_CASES[name]["totals"]


def test_each_programs_variable_moves_its_home(homes, tmp_path, monkeypatch):
    for folder, variable, _ in HOMES.values():
        monkeypatch.setenv(variable, str(shutil.move(homes / folder, tmp_path / variable)))
    assert [Path(path).is_relative_to(tmp_path) for path in tl.discover()["path"]] == [True] * 3


def test_nothing_but_logs_is_opened_in_a_home(homes, files_opened):
    tl.discover()
    for folder, _, _ in HOMES.values():
        tl.open(homes / folder).totals()
    names = {Path(path).name for path in files_opened if not isinstance(path, int)}
    assert any(name.startswith("rollout") for name in names)
    assert not names & {secret for _, _, secret in HOMES.values()}


@pytest.mark.parametrize("name", HOMES)
def test_logs_that_were_copied_beside_those_of_a_home_are_found(tmp_path, name):
    shutil.copytree(home_of(name), logs := tmp_path / "logs")
    alone = set(tl.scan(logs).sessions["format"])
    (logs / "traces/monday").mkdir(parents=True)
    shutil.copy(FIXTURES / "otlp/story.jsonl", logs / "traces/monday")
    runs = tl.scan(logs)
    assert (set(runs.sessions["format"]), len(runs.problems)) == (alone | {"otlp"}, 0)
    (logs / HOMES[name][2]).write_text("{}")
    assert set(tl.scan(logs).sessions["format"]) == alone


@pytest.mark.parametrize(
    ("name", "secret"), [("dsh/subagents-background", ".credentials.yaml"), ("codex/family", "auth.json")]
)
def test_an_archive_of_a_home_leaves_no_credential_behind(tmp_path, monkeypatch, name, secret):
    shutil.copytree(home_of(name), tmp_path / "copy")
    (tmp_path / "copy" / secret).write_text("key: hunter2")
    archive = shutil.make_archive(tmp_path / "copy", "gztar", tmp_path / "copy")
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    session = tl.open(archive)
    assert session.totals() == ALL_CASES[name]["totals"]
    assert [each.read_bytes() for each in scratch.rglob(secret)] == [b""]


def test_numbered_sessions_make_no_home(tmp_path):
    (tmp_path / "sessions/001").mkdir(parents=True)
    (tmp_path / "config.json").write_text("{}")
    shutil.copy(FIXTURES / "otlp/story.jsonl", tmp_path)
    assert tl.scan(tmp_path).sessions["format"].tolist() == ["otlp"]


@pytest.mark.parametrize("name", [".openclaw", "copy"])
def test_only_the_sessions_of_an_openclaw_home_are_opened(tmp_path, files_opened, name):
    (sessions := tmp_path / name / "agents/main/sessions").mkdir(parents=True)
    shutil.copy(FIXTURES / "pi/tree.jsonl", sessions)
    (tmp_path / name / "credentials").mkdir()
    for secret in ("openclaw.json", "credentials/oauth.json"):
        (tmp_path / name / secret).write_text("{}")
    files_opened.clear()
    assert tl.scan(tmp_path, cache=False).sessions["format"].tolist() == ["pi"]
    assert not {Path(path).name for path in files_opened} & {"openclaw.json", "oauth.json"}


def test_a_home_inside_a_home_is_read(homes):
    shutil.move(homes / ".codex", homes / ".claude/codex")
    assert set(tl.scan(homes / ".claude").sessions["format"]) == {"claude-code", "codex"}


def test_only_the_start_of_a_log_is_read(homes, monkeypatch):
    from trajledger._storage import plain

    log = Path(tl.discover().query("format == 'claude-code'")["path"].item())
    log.write_bytes(log.read_bytes() * (2**25 // log.stat().st_size))
    sizes, real = [], plain.open_bytes

    def counting(path):
        file = real(path)
        read = file.read
        file.read = lambda size: sizes.append(len(data := read(size))) or data
        return file

    monkeypatch.setattr(plain, "open_bytes", counting)
    assert len(tl.discover()) == 3
    assert 0 < sum(sizes) < 2**22


def test_junk_is_left_out_and_a_linked_log_is_listed(homes, tmp_path):
    project = next((homes / ".claude/projects").iterdir())
    (project / "empty.jsonl").touch()
    (project / "binary.jsonl").write_bytes(b"\xff\0" * 99)
    os.mkfifo(project / "pipe.jsonl")
    (project / "loop").symlink_to(project)
    (project / "outside.jsonl").symlink_to(shutil.copy(FIXTURES / "otlp/story.jsonl", tmp_path))
    assert len(tl.discover()) == 4


def test_a_folder_of_mixed_formats_lists_them_and_opens_one(tmp_path):
    for name in ("otlp/story.jsonl", "atif/v1.0.json", "dsh/v4/session.v4.jsonl"):
        shutil.copy(FIXTURES / name, tmp_path / name.replace("/", "-"))
    with pytest.raises(tl.TrajledgerError, match="holds 3 sessions"):
        tl.open(tmp_path)
    wanted = tl.open(FIXTURES / "otlp/story.jsonl")
    assert tl.open(tmp_path, session=store_of(wanted).log.id).totals() == wanted.totals()


def test_a_folder_of_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "MOST_FILES_SEARCHED", 3)
    for number in range(4):
        (tmp_path / f"{number}.json").touch()
    with pytest.raises(tl.TrajledgerError, match="more than 3 files"):
        tl.open(tmp_path)


def test_no_member_of_a_zip_is_written_outside_its_private_folder(tmp_path, monkeypatch):
    (scratch := tmp_path / "a/scratch").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.write(FIXTURES / "otlp/story.jsonl", "trace.jsonl")
        for name in ("../../../up.txt", str(tmp_path / "absolute.txt")):
            archive.writestr(zipfile.ZipInfo(name), "text")
    session = tl.open(tmp_path / "logs.zip")
    assert session.totals() == tl.open(FIXTURES / "otlp/story.jsonl").totals()
    (private,) = scratch.iterdir()
    assert [path.is_relative_to(private) for path in tmp_path.rglob("*.txt")] == [True, True]


def test_a_walk_loses_nothing_by_asking_only_some_readers(monkeypatch):
    assert [each.format for each in built_in.BUILT_IN] == list(built_in._CLASSES)
    want = list(walk.walk(FIXTURES))
    monkeypatch.setattr(walk, "readers_with", lambda _: list(built_in.BUILT_IN))
    assert list(walk.walk(FIXTURES)) == want
