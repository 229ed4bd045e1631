"""Tail-first pages: cheap, never wrong, and in the end the same as one whole read."""

from random import Random

import pytest
from msgspec.structs import replace

import trajledger as tl
from scripts.logs.large import write_large
from tests import claude_code
from tests.support import (
    Browser,
    assert_same_tables,
    content_of,
    every_case,
    fixture,
    frames,
    paged,
    store_of,
)
from trajledger._storage import frames as frame_storage
from trajledger._storage import plain as plain_storage
from trajledger._storage.lines import open_bytes
from trajledger._view import windows

PAGE = 2**17


def work_in(snapshot):
    """All but the system rows, which only earlier pages can tell from a repeated header."""
    records = (record for record in snapshot.main.records() if record.kind not in ("event", "system"))
    return [
        replace(record, note=None, request=None if record.inherited else record.request) for record in records
    ]


@every_case
def test_pages_of_any_size_agree_with_a_whole_read(tmp_path, name):
    path, data, random = tmp_path / "log", content_of(name), Random(name)
    page_bytes, frame_bytes = round(8000 ** random.random()), random.choice([None, random.randint(50, 900)])
    if frame_bytes:
        header, _, rest = data.partition(b"\n")
        pieces = (rest[i : i + frame_bytes] for i in range(0, len(rest), frame_bytes))
        data = b"".join(frames([header + b"\n", *pieces]))
    path.write_bytes(data)
    session, whole = paged(path, page_bytes), tl.open(path)
    store, everything = store_of(session), work_in(store_of(whole).whole())
    while not (snapshot := store.loaded()).whole:
        loaded = work_in(snapshot)
        assert loaded == everything[len(everything) - len(loaded) :]
        store.older()
    assert_same_tables(session, whole)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # Each of its steps has a header of its own.
        ("prompt-v0", {"recorded"}),
        *((name, {"recorded", "not_loaded"}) for name in ("compaction-v0", "prompt-v4", "tool-added")),
    ],
)
def test_a_setup_from_earlier_pages_is_right_or_not_loaded(name, expected):
    store, whole = store_of(fixture(name, page_bytes=1)), store_of(fixture(name)).whole()
    states = set()
    while not (snapshot := store.loaded()).whole:
        for request in (request for block in snapshot.main.blocks for request in block.requests):
            got, want = (each.locate(request.key).payload().setup for each in (snapshot, whole))
            for part in ("system", "tools"):
                states.add(state := getattr(got, f"{part}_state"))
                assert state == "not_loaded" or getattr(got, part) == getattr(want, part)
        store.older()
    assert states == expected


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "zstd"])
def large(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "log"
    return path, write_large(path, megabytes=12, compress=request.param)


@pytest.fixture
def bytes_read(monkeypatch):
    """For paging. A call's line in a window reads that call again, which has a bound of its own."""
    sizes, summary_of = [], windows.summary_of

    def summary_apart(snapshot, record):
        before = len(sizes)
        summary = summary_of(snapshot, record)
        assert sum(sizes[before:]) <= 2**16 + 3 * (record.result_chars or 0)
        del sizes[before:]
        return summary

    monkeypatch.setattr(windows, "summary_of", summary_apart)

    def counting(path):
        file = open_bytes(path)
        read = file.read
        file.read = lambda size: sizes.append(len(data := read(size))) or data
        return file

    for module in (plain_storage, frame_storage):
        monkeypatch.setattr(module, "open_bytes", counting)
    return sizes


def test_the_tail_costs_a_header_and_a_page(large, bytes_read):
    session = paged(large[0], PAGE)
    assert sum(bytes_read) <= 2**15
    frame = Browser(session.view()).frame
    assert sum(bytes_read) <= 3 * PAGE < large[0].stat().st_size / 5
    window = frame["window"]
    assert window["start"] + len(window["rows"]) == window["total"]
    assert window["rows"][-1]["key"] == session.records.query("kind != 'event'")["key"].iloc[-1]
    assert not frame["history"]["whole"]


def test_progress_rises_to_the_end_and_is_not_reported_for_every_frame(large):
    shares = []
    tl.open(large[0])._whole.store.whole(shares.append)
    assert shares == sorted(shares)
    assert shares[0] < 0.1 < 0.9 < shares[-1]
    assert 10 <= len(shares) <= 60


def test_progress_is_reported_for_a_log_of_few_long_lines(tmp_path):
    lines = [claude_code.user(f"u{at}", at, "word " * 80_000) for at in range(40)]
    claude_code.write(tmp_path / "log", *lines)
    shares = []
    store_of(tl.open(tmp_path / "log")).whole(shares.append)
    assert len(shares) >= 10
    assert shares[-1] > 0.9


def test_an_older_page_costs_a_page_and_moves_the_anchor_by_its_rows(large, bytes_read):
    browser = Browser(paged(large[0], PAGE).view())
    before, requests = browser.keys(), browser.frame["totals"]["requests"]
    bytes_read.clear()
    browser.load("older")
    assert sum(bytes_read) <= 3 * PAGE
    added = len(browser.keys()) - len(before)
    assert browser.keys()[added:] == before
    assert browser.window(0, 5, anchor=before[0])["shift"] == added > 0
    numbers = [point["number"] for row in browser.rows() for point in row["points"]]
    assert numbers == list(range(1, browser.frame["totals"]["requests"] + 1))
    assert len(numbers) > requests


def test_tables_and_python_filters_cover_the_whole_session(large):
    path, expected = large
    assert paged(path, PAGE).totals() == expected.totals
    assert Browser(paged(path, PAGE).view(query=expected.needle)).frame["totals"]["records"] == 1
    view = paged(path, PAGE).view()
    assert len(view.requests) == expected.totals["requests"]
    assert Browser(view).frame["history"]["whole"]


def test_a_search_in_the_browser_covers_history_once_that_is_loaded(large):
    browser = Browser(paged(large[0], PAGE).view())
    browser.update(query=large[1].needle.upper())
    assert (browser.rows(), browser.frame["history"]["whole"]) == ([], False)
    browser.load("all")
    (row,) = browser.rows()
    assert large[1].needle in row["hit"]


def test_selecting_an_unloaded_key_loads_it(large):
    key = tl.open(large[0]).tools["key"][0]
    view = paged(large[0], PAGE).view()
    view.selected = key
    assert key in [row["key"] for row in Browser(view).frame["window"]["rows"]]


def test_a_child_loads_when_the_pages_reach_it():
    store = store_of(fixture("subagents-background", page_bytes=1))
    assert len(store.loaded().agents) == 1
    while not store.older().whole:
        assert not store.loaded().problems
    assert len(store.loaded().agents) == 3
