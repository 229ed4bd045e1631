"""The checks that every fixture gets."""

import gzip
import json
import re

import pytest
import zstandard

import trajledger as tl
from tests.support import CASES, TABLES, Browser, assert_same_tables, content_of, every_case, fixture, frames
from trajledger._model import columns


@every_case
def test_known_figures(name):
    session, case = fixture(name), CASES[name]
    assert session.totals() == case["totals"]
    assert (session.records["kind"] == "subtool").sum() == case["subtools"]
    assert len(session.turns) == case["turns"]
    assert len(session.problems) == case["problems"]
    assert session.complete is case["complete"]


@every_case
def test_a_plain_sum_of_any_table_is_the_total(name):
    session = fixture(name)
    totals, calls = session.totals(), session.tools.query("kind != 'subtool'")
    assert all(type(value) in (int, type(None)) for value in totals.values())
    assert (len(calls), (calls["status"] == "error").sum()) == (totals["tool_calls"], totals["tool_errors"])
    assert session.requests["number"].tolist() == list(range(1, totals["requests"] + 1))
    for field in ("input_tokens", "cache_read_tokens", "output_tokens"):
        assert session.requests[field].sum() == session.agents[field].sum() == (totals[field] or 0)
        in_turns = session.requests.dropna(subset="turn")
        assert session.turns[field].sum() == in_turns[field].sum()


@every_case
def test_columns_are_as_declared_and_keys_join(name):
    session = fixture(name)
    for table in TABLES:
        dtypes = getattr(session, table).dtypes
        assert list(zip(dtypes.index, map(str, dtypes), strict=True)) == list(
            getattr(columns, table.upper()).items()
        )
    records, requests = session.records, session.requests
    keys = [*records["key"], *requests["key"]]
    assert len(set(keys)) == len(keys)
    assert records["request"].dropna().isin(requests["key"]).all()
    assert records["parent"].dropna().isin(records["key"]).all()
    assert records.query("kind == 'assistant'")["request"].dropna().is_unique


@every_case
def test_everything_has_a_detail_with_its_source(name):
    session = fixture(name)
    browser = Browser(session.view())
    for key in [*session.records["key"], *session.requests["key"]]:
        raw = session.detail(key)["raw"]
        assert raw
        assert all("type" in event for event in raw)
        shown = browser.detail(key)
        assert json.loads(browser.call("text", {"key": key, "path": shown["raw"]["path"]})) == raw


DISGUISES = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n\n"),
    "no last newline": lambda data: data.rstrip(b"\n"),
    "whole numbers with a point": lambda data: re.sub(rb'("(?:seq|turn|\w+Tokens)":\d+)', rb"\1.0", data),
    "gzip": gzip.compress,
    "one zstd frame": zstandard.compress,
    "frames cut inside lines": lambda data: b"".join(
        frames(data[i : i + 97] for i in range(0, len(data), 97))
    ),
}


@every_case
def test_name_encoding_and_compression_change_nothing(name, tmp_path):
    data = content_of(name)
    (tmp_path / "clean").write_bytes(data)
    clean = tl.open(tmp_path / "clean")
    key = clean.records["key"].iloc[-1]
    for disguise, change in DISGUISES.items():
        path = tmp_path / f"日志 {disguise}.dat"
        path.write_bytes(change(data))
        session = tl.open(path)
        assert_same_tables(session, clean, ("requests", "tools", "turns"))
        assert session.records["key"].equals(clean.records["key"]), disguise
        assert session.problems["cause"].tolist() == clean.problems["cause"].tolist(), disguise
        assert session.detail(key) == clean.detail(key), disguise


@pytest.mark.parametrize("name", ["v0", "v1", "v2", "v3"])
def test_every_format_tells_the_same_story(name):
    def story(session):
        told = session.records.query("kind in ('user', 'assistant', 'tool')")
        return told[["turn", "kind", "name", "preview", "result_preview", "status"]].to_csv(index=False)

    assert story(fixture(name)) == story(fixture("v4"))
