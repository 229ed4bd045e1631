"""Shared by the tests that need no browser."""

import json
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
import zstandard

import trajledger as tl
from trajledger._readers.registry import open_log
from trajledger._store.store import Store

FIXTURES = Path(__file__).parent.parent / "fixtures"


def cases_of(folder):
    """The cases of one format, each with its path from `FIXTURES`."""
    listed = json.loads((FIXTURES / folder / "cases.json").read_text(encoding="utf-8"))
    return {case.get("name", case["open"]): case | {"open": f"{folder}/{case['open']}"} for case in listed}


CASES = cases_of("dsh")
TABLES = ("records", "requests", "tools", "turns", "agents", "problems")
T0 = 1_790_845_200_000

every_case = pytest.mark.parametrize("name", CASES)


def fixture(name, page_bytes=None):
    case = CASES[name]
    if page_bytes:
        return paged(FIXTURES / case["open"], page_bytes, case.get("session"))
    return tl.open(FIXTURES / case["open"], session=case.get("session"))


def paged(path, page_bytes, session=None):
    return tl.Session(Store(open_log(Path(path), session), page_bytes))


def store_of(session):
    return session._whole.store


@cache
def content_of(name):
    """The plain bytes of a fixture's main log."""
    lines = store_of(fixture(name)).log.main.lines
    return b"".join(piece[1] for piece in lines.pieces(0) if isinstance(piece, tuple))


def frames(batches):
    compressor = zstandard.ZstdCompressor(write_checksum=True, write_content_size=False)
    return [compressor.compress(batch) for batch in batches]


def _types_of(frame):
    return [(axis.dtype, axis.names) for axis in frame.axes], list(frame.dtypes)


def assert_same_frames(got, want, name="table", **options):
    """pandas takes milliseconds to compare a few rows, so it is asked only about frames that differ."""
    if not got.equals(want) or _types_of(got) != _types_of(want):
        pd.testing.assert_frame_equal(got, want, obj=name, **options)


def assert_same_tables(got, want, tables=TABLES):
    for table in tables:
        pair = (getattr(each, table) for each in (got, want))
        assert_same_frames(*(each.drop(columns="file") if "file" in each else each for each in pair), table)
    assert got.totals() == want.totals()


def at(milliseconds):
    return pd.Timestamp(T0 + milliseconds, unit="ms", tz="UTC")


def write_events(path, *events, version=4):
    """Each event is (milliseconds from T0, type, data) and maybe more of its envelope."""
    rows = [{"type": "session", "version": version, "id": "session-test", "createdAt": T0}]
    for seq, (time, kind, data, *more) in enumerate(events):
        rows.append({"type": kind, "seq": seq, "time": T0 + time, "data": data, **dict(*more)})
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def said(text, **data):
    return {"message": {"content": [{"type": "text", "text": text}]}, **data}


class Browser:
    """Makes the browser's calls on a view."""

    def __init__(self, view):
        self.view = view

    @property
    def frame(self):
        return json.loads(self.view._display.pushed["frame"])

    def appraise(self):
        """Does at once what a thread does for a view on show. Gives the findings that are pushed."""
        self.view._controller.show_cost()
        self.view._controller.show_findings()
        return json.loads(self.view._display.pushed["findings"])

    def reply(self, op, args=None):
        return self.view._answers.reply({"id": "1", "op": op, "args": args})

    def call(self, op, args=None):
        reply = self.reply(op, args)
        assert "error" not in reply, reply["error"]
        answer = json.loads(reply["json"])
        return self.call(op, args) if op == "update" and answer == "unfinished" else answer

    def update(self, **change):
        self.call("update", {"change": change, "viewport": None})

    def fold(self, level, key, folded=True):
        self.call("fold", {"fold": {"level": level, "key": key, "folded": folded}, "viewport": None})

    def load(self, what):
        self.call("load", {"what": what, "viewport": None})

    def window(self, start, count, anchor=None, anchor_index=0):
        return self.call(
            "window", {"start": start, "count": count, "anchor": anchor, "anchor_index": anchor_index}
        )

    def rows(self):
        total = self.frame["window"]["total"]
        starts = range(0, total, 500)
        return [row for start in starts for row in self.window(start, min(500, total - start))["rows"]]

    def keys(self):
        return [row["key"] for row in self.rows()]

    def detail(self, key):
        return self.call("detail", {"key": key})
