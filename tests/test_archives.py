"""Archives and links give the same sessions as the folder that they stand for."""

import errno
import gc
import gzip
import io
import shutil
import tarfile
import tempfile
import zipfile

import pytest
import zstandard

import trajledger as tl
from tests.scans import name_of, step, transcript
from trajledger._storage import limits, scratch

KINDS = ("tar", "tgz", "tar.xz", "tar.bz2", "tar.zst", "zip")


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    for number in range(1, 6):
        transcript(folder, number, step(100 * number, f"msg_{number}"))
    transcript(folder, 1, step(101, "msg_sub", prompt=7), agent="a1")
    return folder


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def packed(folder, kind):
    path = folder.with_name(f"packed.{kind}")
    if kind == "zip":
        # As Windows PowerShell names them.
        with zipfile.ZipFile(path, "w") as archive:
            for each in sorted(folder.rglob("*")):
                name = str(each.relative_to(folder.parent)).replace("/", "\\")
                archive.writestr(*((f"{name}\\", b"") if each.is_dir() else (name, each.read_bytes())))
        return path
    with tarfile.open(path, {"tgz": "w:gz", "tar.xz": "w:xz", "tar.bz2": "w:bz2"}.get(kind, "w")) as tar:
        tar.add(folder, folder.name)
    if kind == "tar.zst":
        path.write_bytes(zstandard.compress(path.read_bytes()))
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_holds_the_sessions_of_its_folder(project, temporary, kind):
    path, clean = packed(project, kind), tl.scan(project)
    with pytest.raises(tl.TrajledgerError, match="holds 5 sessions"):
        tl.open(path)
    wanted = tl.open(project, session=name_of(1)).totals()
    assert wanted["agents"] == 2
    shutil.rmtree(project)
    for runs in (tl.scan(path), tl.scan(path.parent)):
        assert (runs.totals(), len(runs.sessions), len(runs.problems)) == (clean.totals(), 5, 0)
        assert runs.open(name_of(1)).totals() == wanted
    assert tl.open(path, session=name_of(1)).totals() == wanted
    assert tl.open(path.read_bytes(), session=name_of(1)).totals() == wanted
    with pytest.raises(tl.TrajledgerError, match="no session log"):
        tl.open(path.parent)
    gc.collect()
    assert not list(temporary.iterdir())


def tar_of(path, *members):
    with tarfile.open(path, "w:gz") as tar:
        for name, content, fields in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            for field, value in fields.items():
                setattr(member, field, value)
            tar.addfile(member, io.BytesIO(content))
    return path


def test_no_member_of_a_tar_leaves_its_folder(project, tmp_path, temporary):
    log, other = (project / f"{name_of(number)}.jsonl" for number in (2, 3))
    path = tar_of(
        tmp_path / "odd.tgz",
        ("link.jsonl", b"", {"type": tarfile.SYMTYPE, "linkname": str(other)}),
        ("out", b"", {"type": tarfile.SYMTYPE, "linkname": str(tmp_path)}),
        ("out/through", b"x", {}),
        ("../../../above.jsonl", log.read_bytes(), {}),
        (str(tmp_path / "rooted"), b"x", {}),
    )
    before = set(tmp_path.iterdir())
    assert list(tl.scan(path).sessions["session"]) == [name_of(2)]
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("kind", KINDS[:-1])
def test_a_tar_keeps_the_limit_on_expansion(project, temporary, monkeypatch, kind):
    monkeypatch.setattr(limits, "ALWAYS_ALLOWED_BYTES", 2**16)
    monkeypatch.setattr(limits, "MAX_EXPANSION", 5)
    (project / "large").write_bytes(bytes(2**17))
    for number in range(20):
        (project / f"large-{number}").hardlink_to(project / "large")
    with pytest.raises(tl.TrajledgerError, match="expands to more than"):
        tl.open(packed(project, kind))
    gc.collect()
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("kind", ["tar", "tgz"])
def test_a_tar_that_is_cut_short_is_no_smaller_archive(project, kind):
    path = packed(project, "tar")
    with tarfile.open(path) as tar:
        last = tar.getmembers()[-1]
    content = path.read_bytes()
    for size in (last.offset, last.offset + 100, last.offset_data + 100):
        path.write_bytes(gzip.compress(content[:size]) if kind == "tgz" else content[:size])
        with pytest.raises(tl.TrajledgerError, match="cannot be read as a tar file"):
            tl.open(path, session=name_of(1))


@pytest.mark.parametrize("kind", ["tar", "tgz", "zip", "gz", "bytes"])
def test_a_full_temporary_folder_is_named(project, temporary, monkeypatch, kind):
    log = project / f"{name_of(2)}.jsonl"
    given = log.read_bytes() if kind == "bytes" else log if kind == "gz" else packed(project, kind)
    log.write_bytes(gzip.compress(log.read_bytes()))

    class Full(io.BytesIO):
        def write(self, *_):
            raise OSError(errno.ENOSPC, "No space left on device")

        writelines = write

    real_open, real_fdopen = scratch.Path.open, scratch.os.fdopen
    monkeypatch.setattr(scratch.os, "fdopen", lambda *how: real_fdopen(*how).close() or Full())
    monkeypatch.setattr(
        scratch.Path,
        "open",
        lambda path, mode, **how: Full() if mode == "wb" else real_open(path, mode, **how),
    )
    with pytest.raises(tl.TrajledgerError, match=f"temporary folder {temporary} is full.*TMPDIR"):
        tl.open(given)
    assert not list(temporary.iterdir())


def test_links_that_the_user_made_lead_to_their_logs(project, tmp_path):
    clean = tl.scan(project).totals()
    for name in ("home/.claude", "folders", "files"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "home/.claude/projects").symlink_to(project)
    for name in ("once", "twice"):
        (tmp_path / "folders" / name).symlink_to(project)
    for log in project.glob("*.jsonl"):
        (tmp_path / "files" / log.name).symlink_to(log)
    for name in ("home", "folders", "files"):
        runs = tl.scan(tmp_path / name)
        assert (runs.totals(), len(runs.sessions), len(runs.problems)) == (clean, 5, 0), name
        assert tl.open(tmp_path / name, session=name_of(1)).totals()["agents"] == 2


def test_a_broken_link_is_a_problem_and_one_that_leads_up_is_passed_over(project, tmp_path):
    (folder := tmp_path / "picked").mkdir()
    (folder / "gone.jsonl").symlink_to(tmp_path / "gone")
    (folder / "round.jsonl").symlink_to(folder / "round.jsonl")
    (folder / "up").symlink_to(tmp_path)
    runs = tl.scan(folder)
    assert runs.sessions.empty
    assert list(runs.problems["file"]) == [str(folder / "gone.jsonl"), str(folder / "round.jsonl")]


def test_links_into_a_download_cache_keep_their_names(project, tmp_path):
    clean = tl.scan(project).totals()
    (project / "junk.jsonl").write_text("no log")
    (tmp_path / "blobs").mkdir()
    for number, log in enumerate(list(project.iterdir())):
        log.symlink_to(log.rename(tmp_path / "blobs" / str(number)))
    runs = tl.scan(project)
    assert runs.totals() == clean
    assert list(runs.problems["file"]) == [str(project / "junk.jsonl")]


@pytest.mark.parametrize("kind", KINDS)
def test_a_scan_unpacks_no_archive_that_it_only_came_upon_and_that_has_no_log(tmp_path, monkeypatch, kind):
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights/model.bin").write_bytes(bytes(2**21))
    packed(tmp_path / "weights", kind)
    monkeypatch.setattr(scratch, "needing_room", None)
    runs = tl.scan(tmp_path)
    assert runs.sessions.empty
    assert runs.problems.empty


def test_a_sessions_own_folder_may_be_a_link(tmp_path):
    log = transcript(tmp_path / "project", 1, step(0))
    transcript(tmp_path / "disk/moved/subagents", 1, step(9), agent="a1")
    log.with_suffix("").symlink_to(tmp_path / "disk/moved")
    assert tl.open(log).totals()["agents"] == 2
    assert list(tl.scan(log.parent).sessions["agents"]) == [2]
