"""Slices and growing copies of one session are one session."""

import gzip
import shutil
from unittest.mock import Mock

import pytest

import trajledger as tl
from tests.every_format import ONE_OF_EACH, plain
from tests.scans import checked, name_of, step, transcript
from tests.support import FIXTURES, assert_same_tables
from trajledger._readers import slices

TABLES = ("records", "requests", "tools", "turns")
CUTS = {
    "growing": [(0, 2), (0, 9), (0, None), (0, None)],
    "consecutive": [(0, 5), (5, 11), (11, None)],
    "overlapping": [(0, 7), (4, 12), (9, None)],
    "contained": [(0, None), (5, 9)],
    "mixed": [(12, None), (0, 4), (0, 8), (8, 16), (9, 13)],
}


def saved(folder, lines, cuts):
    for number, (start, stop) in enumerate(cuts):
        (folder / str(number)).mkdir(parents=True)
        (folder / str(number) / "full.jsonl").write_bytes(b"".join(lines[start:stop]))
    return folder


@pytest.fixture
def log(tmp_path):
    steps = [step(10 * at, f"msg_{at}", call=f"call_{at}", ask=f"Ask {at}") for at in range(6)]
    transcript(tmp_path / "clean", 1, *steps)
    return tmp_path / "clean" / f"{name_of(1)}.jsonl"


def lines_of(path):
    return plain(path).splitlines(keepends=True)


@pytest.mark.parametrize("cuts", CUTS)
def test_a_folder_of_checkpoints_is_the_whole_session(tmp_path, log, cuts):
    folder, clean = saved(tmp_path / "saved", lines_of(log), CUTS[cuts]), tl.open(log)
    archive = shutil.make_archive(tmp_path / "saved", "gztar", folder)
    for source in (folder, archive):
        runs = checked(tl.scan(source))
        assert runs.sessions.drop(columns="path").equals(tl.scan(log).sessions.drop(columns="path"))
        assert runs.problems.empty
        for session in (tl.open(source), runs.open(name_of(1)), tl.open(runs.sessions["path"].item())):
            assert_same_tables(session, clean, TABLES)
        assert "Ask 0" in runs._repr_html_()


@pytest.mark.parametrize("name", ONE_OF_EACH[:3])
def test_growing_copies_of_any_format_open_as_the_fullest(tmp_path, name):
    lines = lines_of(FIXTURES / name)
    folder = saved(tmp_path, lines, [(0, len(lines) // 2), (0, None), (0, -1)])
    torn = folder / "0/full.jsonl"
    torn.write_bytes(gzip.compress(torn.read_bytes()[:-9]))
    assert_same_tables(tl.open(folder), tl.open(folder / "1/full.jsonl"))
    assert list(tl.scan(folder).sessions["path"]) == [str(folder / "1/full.jsonl")]


def test_copies_that_begin_the_largest_are_not_split_into_lines(tmp_path, log, monkeypatch):
    folder = saved(tmp_path / "saved", lines_of(log), [(0, 2), (0, None), (0, 9)])
    monkeypatch.setattr(slices, "_read", Mock(side_effect=AssertionError))
    assert tl.scan(folder).sessions["path"].tolist() == [str(folder / "1/full.jsonl")]


def test_slices_with_a_gap_keep_all_that_was_saved(tmp_path, log):
    folder = saved(tmp_path / "saved", lines_of(log), [(0, 6), (12, None)])
    runs = checked(tl.scan(folder))
    assert (len(runs.sessions), runs.totals()["requests"], tl.open(folder).totals()["requests"]) == (1, 4, 4)


def test_the_rows_of_a_scan_name_their_own_sessions(tmp_path, log):
    folder = saved(tmp_path / "saved", lines_of(log), CUTS["consecutive"])
    transcript(folder, 2, step(500, "msg_other"))
    runs = tl.scan(folder)
    assert tl.scan(runs.sessions).totals() == runs.totals()
    assert tl.scan(runs.sessions[:1]).totals() == tl.open(log).totals()


def test_the_last_slice_is_followed_and_none_is_written_over(tmp_path, log):
    lines = lines_of(log)
    session = tl.open(folder := saved(tmp_path / "saved", lines, [(0, 6), (6, 12)]))
    assert session.totals()["requests"] == 4
    with (folder / "1/full.jsonl").open("ab") as file:
        file.writelines(lines[12:])
    session.refresh()
    assert_same_tables(session, tl.open(log), TABLES)
    with pytest.raises(tl.TrajledgerError, match="part of the session's own log"):
        session.to_ndjson(folder / "0/full.jsonl")


def test_trials_that_share_an_id_and_a_beginning_stay_apart(tmp_path):
    for trial in ("a", "b"):
        transcript(tmp_path / trial, 1, step(0, "msg_0"), step(10, f"msg_{trial}", ask=trial))
    with pytest.raises(tl.TrajledgerError, match="holds 2 sessions"):
        tl.open(tmp_path)


def test_copies_joined_with_cat_count_once(tmp_path, log):
    lines = lines_of(log)
    (path := tmp_path / "joined.jsonl").write_bytes(b"".join(lines[:7]).rstrip() + b"".join(lines[3:]))
    assert_same_tables(tl.open(path), tl.open(log), TABLES)


def test_each_slice_brings_its_sub_agents(tmp_path, log):
    folder = saved(tmp_path / "saved", lines_of(log), CUTS["consecutive"])
    for number, agent, steps in ((0, "a1", 1), (1, "a1", 2), (1, "a2", 1), (2, "a3", 1)):
        work = [step(100 * int(agent[1]) + at) for at in range(steps)]
        for root in (folder / str(number), log.parent):
            transcript(root / name_of(1) / "subagents", 1, *work, agent=agent)
    clean, runs = tl.open(log), checked(tl.scan(folder))
    assert clean.totals()["agents"] == 4
    assert_same_tables(tl.open(folder), clean, TABLES)
    assert (len(runs.sessions), runs.totals()) == (1, clean.totals())


@pytest.mark.parametrize("cuts", [[(0, 5), (0, None)], [(5, 9), (0, None)], [(0, None), (0, None)]])
def test_a_copy_that_adds_no_line_still_brings_its_sub_agents(tmp_path, log, cuts):
    folder = saved(tmp_path / "saved", lines_of(log), cuts)
    for number in range(2):
        for root in (folder / str(number), log.parent):
            transcript(root / name_of(1) / "subagents", 1, step(100 + number), agent=f"a{number}")
    clean, runs = tl.open(log), checked(tl.scan(folder))
    assert clean.totals()["agents"] == 3
    assert_same_tables(tl.open(folder), clean, TABLES)
    assert (len(runs.sessions), runs.totals()) == (1, clean.totals())


def test_of_equal_copies_the_one_with_sub_agents_is_opened(tmp_path, log):
    folder = saved(tmp_path / "saved", lines_of(log), [(0, None)] * 3)
    transcript(folder / "1", 1, step(100), agent="a1")
    assert tl.open(folder).totals()["agents"] == 2
