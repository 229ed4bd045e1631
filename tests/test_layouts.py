"""A log that a tool rewrote, compressed or ran together reads like the clean one, in every format."""

import bz2
import codecs
import gzip
import json
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

import trajledger as tl
from tests.every_format import ONE_OF_EACH, keys_of, plain
from tests.support import FIXTURES, assert_same_tables, frames, paged
from trajledger._storage.glued import split_entries
from trajledger._storage.layouts import one_entry_a_line
from trajledger._storage.lines import Damage

TABLES = ("records", "requests", "tools", "turns")
each_format = pytest.mark.parametrize("name", ONE_OF_EACH)


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def indented(value):
    return json.dumps(value, indent=2, ensure_ascii=False).encode() + b"\n"


def as_lines(entries):
    return b"".join(compact(entry) + b"\n" for entry in entries)


def in_pairs(entries, between=b""):
    return [between.join(map(compact, entries[at : at + 2])) + b"\n" for at in range(0, len(entries), 2)]


LAYOUTS = {
    "jq": lambda entries: b"".join(map(indented, entries)),
    "jq -s": indented,
    "jq -sc": compact,
    "jq, gzip": lambda entries: gzip.compress(b"".join(map(indented, entries))),
    "pairs": lambda entries: b"".join(in_pairs(entries)),
    "pairs, zstd": lambda entries: b"".join(frames(in_pairs(entries))),
    "one line": lambda entries: b"".join(map(compact, entries)),
    "cat with marks": lambda entries: b"".join(codecs.BOM_UTF8 + compact(each) + b"\n" for each in entries),
    "xz": lambda entries: lzma.compress(as_lines(entries)),
    "bz2": lambda entries: bz2.compress(as_lines(entries)),
    "PowerShell": lambda entries: as_lines(entries).decode().replace("\n", "\r\n").encode("utf-16"),
    "PowerShell, jq": lambda entries: indented(entries).decode().replace("\n", "\r\n").encode("utf-16"),
}


def entries_of(name):
    content = plain(FIXTURES / name)
    return [json.loads(each) for each in ([content] if name.endswith(".json") else content.splitlines())]


def written(folder, name, content):
    folder.mkdir(exist_ok=True)
    (path := folder / name.rpartition("/")[2]).write_bytes(content)
    return path


@each_format
def test_every_layout_gives_the_clean_logs_tables_and_details(tmp_path, name):
    entries = entries_of(name)
    clean = tl.open(written(tmp_path / "clean", name, as_lines(entries)))
    details = {key: clean.detail(key) for key in keys_of(clean)}
    for layout, write in LAYOUTS.items():
        session = tl.open(written(tmp_path / layout, name, write(entries)))
        assert_same_tables(session, clean, TABLES)
        assert list(session.problems["cause"]) == list(clean.problems["cause"]), layout
        assert session.complete == clean.complete, layout
        assert {key: session.detail(key) for key in details} == details, layout
        assert tl.open(tmp_path / layout).totals() == clean.totals(), layout


@pytest.mark.parametrize("name", [name for name in ONE_OF_EACH if not name.endswith(".json")])
def test_an_entry_after_a_cut_one_is_read_and_the_cut_one_reported(tmp_path, name):
    lines = as_lines(entries_of(name)).splitlines(keepends=True)
    at = len(lines) // 2
    before, cut, after = b"".join(lines[:at]), lines[at][: len(lines[at]) // 2], b"".join(lines[at + 1 :])
    apart = tl.open(written(tmp_path / "apart", name, before + cut + b"\n" + after))
    glued = tl.open(written(tmp_path / "glued", name, before + cut + after))
    assert_same_tables(glued, apart, TABLES)
    assert list(glued.problems["cause"]) == list(apart.problems["cause"])
    assert not glued.problems.empty
    # The pieces of a line share its number.
    numbers = [number - (number > at + 1) for number in apart.problems["position"].dropna()]
    assert list(glued.problems["position"].dropna()) == numbers


@pytest.mark.parametrize("name", ONE_OF_EACH[:3])
def test_glued_lines_are_paged_followed_and_searched(tmp_path, name):
    entries = entries_of(name)
    content = b"".join(in_pairs(entries))
    clean = tl.open(written(tmp_path / "clean", name, as_lines(entries)))
    path = written(tmp_path / "glued", name, content)
    by_pages = paged(path, 2000)
    while not by_pages._whole.store.older().whole:
        pass
    assert_same_tables(by_pages, clean, TABLES)
    assert list(by_pages.view(query="the").records["key"]) == list(clean.view(query="the").records["key"])

    half, joint = len(content) // 2, content.rindex(b'}{"')
    path.write_bytes(content[:half])
    followed = tl.open(path)
    for start, stop in zip([half, joint + 1, joint + 9], [joint + 1, joint + 9, None], strict=True):
        followed.totals()
        with path.open("ab") as file:
            file.write(content[start:stop])
        followed.refresh()
    assert_same_tables(followed, clean, TABLES)
    assert len(followed.problems) == len(clean.problems)


def test_a_cut_at_any_byte_loses_only_the_cut_entry():
    first = compact(
        {"id": "a", "type": "x", "body": {"type": "y", "parts": [{"text": 'a "}{" \\'}, {"n": 1}]}}
    )
    second = compact({"id": "b", "type": "x", "text": '{"a":1}\\'})
    for size in range(20, len(first) + 1):
        assert split_entries(first[:size] + second) == [(0, first[:size]), (size, second)]
        assert split_entries(second + first[:size]) == [(0, second), (len(second), first[:size])]
        assert split_entries(first[:size]) == [(0, first[:size])]


TEXTS = st.text('"\\{}[], \né', max_size=6)
VALUES = st.recursive(
    TEXTS | st.integers(),
    lambda it: st.lists(it, max_size=2) | st.dictionaries(TEXTS, it, max_size=2),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(TEXTS, VALUES, max_size=3), min_size=1, max_size=4), st.integers(1, 9))
def test_compacting_does_not_depend_on_where_the_pieces_are_cut(entries, size):
    for content in (indented(entries), b"".join(map(indented, entries))):
        pieces = [content[at : at + size] for at in range(0, len(content), size)]
        assert b"".join(one_entry_a_line(pieces)) == as_lines(entries)


def test_an_array_that_is_cut_short_says_so(tmp_path):
    name = ONE_OF_EACH[0]
    content = indented(entries_of(name))
    for end in (content.rindex(b"\n  },") + 4, len(content) - 30):
        session = tl.open(written(tmp_path, name, content[:end]))
        assert not session.complete
        assert session.totals()["requests"] > 0
    assert isinstance([*one_entry_a_line([b'[{"a":1},'])][-1], Damage)
