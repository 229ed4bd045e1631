"""A session among other files, which come and go while it is open."""

import gzip
import os
import shutil
import tempfile
import time

import pytest

import trajledger as tl
from scripts.logs.writer import Log, delegate, home, log_path, save, spawn
from tests.support import CASES, FIXTURES, Browser, content_of, frames, paged, store_of
from trajledger._storage import frames as frame_storage

MORE = b'{"type":"user/message","data":{"content":"one more"}}\n'


def talk(log, turns):
    for _ in range(turns):
        with log.turn("Go on."):
            log.step(say="Done.")
    return log


def family(version=4, background=True, later_turns=5):
    log = Log(version)
    with log.turn("Get help."):
        child = spawn(log, "Helper")
        log.step(delegate(log, child, "Count.", lambda child: child.step(say="3"), background=background))
    log.wait(minutes=5)
    return talk(log, later_turns), child


def saved(folder, log):
    """Each agent's file, uncompressed so that a test can append a line."""
    paths = []
    for each in log.tree():
        paths.append(path := folder / log_path(each).removesuffix(".zstd"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(each.content())
    return paths


def test_a_session_opened_through_its_home_stays_that_session(tmp_path):
    (path,) = saved(tmp_path, log := talk(Log(4), 2))
    session = tl.open(tmp_path)
    save(home(talk(Log(4, seed=2), 1)), tmp_path)
    path.write_bytes(talk(log, 1).content())
    assert session.totals() == log.expected().totals
    shutil.rmtree(path.parent)
    with pytest.raises(FileNotFoundError):
        session.refresh()


def test_an_early_child_is_loaded_once_it_writes_and_picking_it_loads_no_history(tmp_path):
    _, path = saved(tmp_path, family()[0])
    session = paged(tmp_path, 2000)
    browser = Browser(session.view())
    assert len(browser.frame["agents"]) == 1
    path.write_bytes(path.read_bytes() + MORE)
    session.refresh()
    browser.update(agent=browser.frame["agents"][1]["id"])
    assert (browser.rows()[-1]["preview"], browser.frame["history"]["whole"]) == ("one more", False)


def test_true_file_times_show_that_an_early_child_worked_late(tmp_path):
    log, _ = family()
    for path in saved(tmp_path, log):
        os.utime(path, (log.now / 1000, log.now / 1000))
    assert len(store_of(paged(tmp_path, 2000)).loaded().agents) == 2


def test_reading_again_keeps_the_loaded_pages_and_the_selection(tmp_path):
    (path,) = saved(tmp_path, talk(Log(4), 20))
    session = paged(path, 4000)
    browser = Browser(session.view())
    browser.load("older")
    browser.load("older")
    keys = browser.keys()
    browser.update(selected=keys[0])
    os.utime(path, (1, 1))
    assert browser.detail(keys[0])["key"] == keys[0]
    session.refresh()
    assert (browser.keys()[-len(keys) :], browser.view.selected) == (keys, keys[0])
    assert not browser.frame["history"]["whole"]


def test_a_childs_newer_generation_takes_over(tmp_path):
    log, child = family(version=3)
    _, path = saved(tmp_path, log)
    session = tl.open(tmp_path)
    assert session.problems.empty
    path.with_name("session.v4.jsonl").write_bytes(talk(child, 2).content())
    session.refresh()
    assert session.totals() == log.expected().totals
    assert "continues in session.v4.jsonl" in tl.open(path).problems["cause"].item()


@pytest.mark.parametrize(("version", "background"), [(0, False), (0, True), (3, False), (4, True)])
def test_a_child_with_a_damaged_header_is_a_problem(tmp_path, version, background):
    parent, child = saved(tmp_path, family(version, background)[0])
    child.write_bytes(b"?" + child.read_bytes()[1:])
    assert "missing or unreadable" in tl.open(parent).problems["cause"].item()


def test_a_child_that_is_deleted_before_it_is_loaded_costs_only_itself(tmp_path):
    _, child = saved(tmp_path, family()[0])
    session = paged(tmp_path, 2000)
    session.view()
    shutil.rmtree(child.parent)
    assert (session.totals()["agents"], len(session.problems)) == (1, 1)


def test_a_session_folder_opens_like_its_file_or_names_the_cause(tmp_path):
    (tmp_path / "session.v3.jsonl").write_bytes(b"?" + content_of("v3"))
    assert tl.open(tmp_path).totals() == CASES["v3"]["totals"]
    (tmp_path / "session.v4.jsonl").touch()
    with pytest.raises(tl.TrajledgerError, match=r"session\.v4\.jsonl, the folder's newest log, is empty"):
        tl.open(tmp_path)


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("scratch")))
    return folder


def test_neighbours_are_not_unpacked(tmp_path, scratch):
    (path,) = saved(tmp_path, log := talk(Log(4), 1))
    (other,) = saved(tmp_path, talk(Log(4, seed=2), 1))
    other.write_bytes(gzip.compress(other.read_bytes()))
    session = tl.open(path)
    assert (session.totals(), list(scratch.iterdir())) == (log.expected().totals, [])


def test_an_unpacked_copy_goes_when_the_file_is_read_again(tmp_path, scratch):
    shutil.copy(FIXTURES / CASES["zip-export"]["open"], path := tmp_path / "export")
    session = tl.open(path)
    assert len(session.agents) == len(list(scratch.iterdir())) == 2
    for second in range(5):
        os.utime(path, (time.time() + second, time.time() + second))
        session.refresh()
    assert len(session.agents) == len(list(scratch.iterdir())) == 2


def test_a_huge_frame_is_inflated_once_for_all_its_payloads(tmp_path, scratch, monkeypatch):
    monkeypatch.setattr(frame_storage, "_HOLD", 1000)
    header, *lines = content_of("v4").splitlines(keepends=True)
    (tmp_path / "log").write_bytes(b"".join(frames([header, b"".join(lines[:-2]), b"".join(lines[-2:])])))
    session, plain = tl.open(tmp_path / "log"), tl.open(FIXTURES / CASES["v4"]["open"])
    assert all(session.detail(key) == plain.detail(key) for key in plain.records["key"])
    assert len(list(scratch.iterdir())) == 1
