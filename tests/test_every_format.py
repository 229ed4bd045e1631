"""The checks that every fixture of every format gets."""

import gzip
import json
import re
import shutil
from functools import reduce
from itertools import product
from random import Random

import pytest
import zstandard

import trajledger as tl
from tests.every_format import (
    ALL_CASES,
    FORMATS,
    PAGED_FORMATS,
    copied,
    every_fixture,
    keys_of,
    logs_of,
    mutated,
    names_of,
    opened,
    plain,
    shared,
)
from tests.support import FIXTURES, TABLES, Browser, assert_same_tables, frames, paged, store_of
from trajledger._model import columns

with_logs = [name for name in ALL_CASES if logs_of(name)]


def test_every_format_has_fixtures():
    assert all(names_of(folder) for folder in FORMATS)


@every_fixture
def test_known_figures(name):
    session, case = shared(name), ALL_CASES[name]
    got = {
        "totals": session.totals(),
        "subtools": (session.records["kind"] == "subtool").sum(),
        "turns": len(session.turns),
        "problems": len(session.problems),
        "complete": session.complete,
    }
    assert {"totals", "problems", "complete"} <= case.keys()
    assert {part: got[part] for part in got if part in case} == {p: case[p] for p in got if p in case}


@every_fixture
def test_a_plain_sum_of_any_table_is_the_total(name):
    session = shared(name)
    totals, calls = session.totals(), session.tools.query("kind != 'subtool'")
    assert all(type(value) in (int, type(None)) for value in totals.values())
    assert len(calls) == (totals["tool_calls"] or 0)
    assert totals["tool_errors"] in (None, (calls["status"] == "error").sum())
    assert session.requests["number"].tolist() == list(range(1, (totals["requests"] or 0) + 1))
    for field in ("input_tokens", "cache_read_tokens", "output_tokens"):
        own = session.requests[field].sum()
        assert own == session.agents[field].sum()
        # The one exception: a figure that the log has only as a sum over the run.
        assert (totals[field] or 0) == max(own, (session.reported["kind"] and session.reported[field]) or 0)
        assert session.turns[field].sum() == session.requests.dropna(subset="turn")[field].sum()


def assert_keys_join(session):
    records, keys = session.records, keys_of(session)
    assert len(set(keys)) == len(keys)
    assert records["request"].dropna().isin(session.requests["key"]).all()
    assert records["parent"].dropna().isin(records["key"]).all()
    assert not (records["duration_ms"] < 0).any()
    assert not (session.requests["duration_ms"] < 0).any()


@every_fixture
def test_columns_are_as_declared_and_keys_join(name):
    session = shared(name)
    for table in TABLES:
        dtypes = getattr(session, table).dtypes.astype(str)
        assert list(dtypes.items()) == list(getattr(columns, table.upper()).items())
    assert_keys_join(session)


@every_fixture
def test_everything_has_a_detail_with_its_source_and_every_request_an_input(name):
    session = shared(name)
    browser = Browser(session.view())
    for key in keys_of(session):
        raw = session.detail(key)["raw"]
        assert raw, key
        shown = browser.detail(key)
        assert json.loads(browser.call("text", {"key": key, "path": shown["raw"]["path"]})) == raw
    for key in session.requests["key"]:
        assert session.model_input(key).fidelity in ("recorded", "rebuilt", "partial")
    browser.view.close()


RESPELLINGS = {
    "no last newline": lambda data: data.rstrip(b"\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n\n"),
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "whole numbers with a point": lambda data: re.sub(rb'("(?:seq|\w+[tT]okens)": ?\d+)', rb"\1.0", data),
}
COMPRESSIONS = {
    "none": bytes,
    "gzip": gzip.compress,
    "one zstd frame": zstandard.compress,
    "cut frames": lambda data: b"".join(frames(data[i : i + 997] for i in range(0, len(data), 997))),
}


def assert_same_story(got, want, why):
    assert_same_tables(got, want, ("requests", "tools", "turns"))
    assert got.records["key"].equals(want.records["key"]), why
    assert len(got.problems) == len(want.problems), why
    for key in keys_of(want)[-1:]:
        assert got.detail(key) == want.detail(key), why


@pytest.mark.parametrize("name", with_logs)
def test_encoding_and_compression_change_nothing(name, tmp_path):
    """A format's first case gets each change alone. Every case gets all respellings and one compression."""

    def disguised(folder, *changes):
        root = copied(name, tmp_path / f"日志 {folder}")
        for path, content in logs_of(name).items():
            (root / path).write_bytes(reduce(lambda data, change: change(data), changes, content))
        return opened(name, root)

    clean, at = disguised("clean"), names_of(name.split("/")[0]).index(name)
    why, compress = list(COMPRESSIONS.items())[at % len(COMPRESSIONS)]
    assert_same_story(disguised("all", *RESPELLINGS.values(), compress), clean, f"all, {why}")
    for why, change in (RESPELLINGS | COMPRESSIONS).items() if at == 0 else ():
        if change is not bytes:
            assert_same_story(disguised(why, change), clean, why)


@pytest.mark.parametrize("name", [name for name in with_logs if len(logs_of(name)) == 1])
def test_a_meaningless_name_changes_nothing(name, tmp_path):
    ((path, content),) = logs_of(name).items()
    for folder, file in (("a", path.name), ("b", "日志.dat")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / file).write_bytes(content)
    named, renamed = (
        tl.open(next((tmp_path / folder).iterdir()), session=ALL_CASES[name].get("session"))
        for folder in "ab"
    )
    assert_same_story(renamed, named, name)


@pytest.mark.parametrize(
    "name", [name for name in with_logs if (FIXTURES / ALL_CASES[name]["open"]).is_dir()]
)
def test_a_zip_of_a_folder_reads_like_the_folder(name, tmp_path):
    archive = shutil.make_archive(tmp_path / "logs", "zip", FIXTURES, ALL_CASES[name]["open"])
    whole = shared(name)
    assert tl.open(archive, session=store_of(whole).log.id).totals() == whole.totals()


@pytest.mark.parametrize("name", ["claude-code/split-lines", "codex/legacy", "otlp/story", "atif/steps"])
@pytest.mark.parametrize(
    "first",
    [b"x" * 9000 + b"\n", b'{"type":"new","x":"%b"}\n' % (b"x" * 9000), b'{"type":"new"}\n' * 40],
    ids=["damaged", "unknown", "many"],
)
def test_what_comes_before_the_first_known_line_hides_no_format(name, first, tmp_path):
    (content,) = logs_of(name).values()
    (tmp_path / "log").write_bytes(first + content)
    assert tl.open(tmp_path / "log").totals() == shared(name).totals()


def small_case(format, seed):
    """Each in turn, or sixteen from all over the list."""
    names = [name for name in names_of(format) if 0 < sum(map(len, logs_of(name).values())) < 200_000]
    return names[seed * max(1, len(names) // 16) % len(names)]


# test_paging.py reads each of dsh's in larger pages.
@pytest.mark.parametrize(
    ("name", "page_bytes"),
    [*product(names_of(*PAGED_FORMATS), [1]), *product(names_of(*set(PAGED_FORMATS) - {"dsh"}), [3000])],
)
def test_pages_hold_keys_of_the_whole_and_end_as_the_whole(name, page_bytes):
    case, whole = ALL_CASES[name], shared(name)
    session = paged(FIXTURES / case["open"], page_bytes, case.get("session"))
    store, kinds = store_of(session), dict(whole.records[["key", "kind"]].to_numpy())
    while not (snapshot := store.loaded()).whole:
        for record in snapshot.main.records():
            assert record.kind in ("event", "system") or kinds[record.key] == record.kind
            snapshot.locate(record.key).payload()
        store.older()
    assert_same_tables(session, whole)


@pytest.mark.parametrize("format", ["claude-code", "codex", "pi", "streams"])
@pytest.mark.parametrize("seed", range(15))
def test_appends_cut_at_any_byte_give_the_tables_of_one_read(tmp_path, format, seed):
    name, random = small_case(format, seed), Random(seed)
    root = copied(name, tmp_path)
    path = store_of(opened(name, root)).log.main.lines.path
    content = plain(path)
    # The first lines tell the format and the id.
    known = sum(map(len, content.splitlines(keepends=True)[:4]))
    cuts = sorted(random.randint(known, len(content)) for _ in range(random.randint(1, 20)))
    path.write_bytes(content[: cuts[0]])
    session = paged(path, random.choice([1, random.randint(1, 4000)]))
    browser, whole_from = Browser(session.view()), random.randint(0, len(cuts))
    for number, (start, end) in enumerate(zip(cuts, [*cuts[1:], len(content)], strict=True)):
        if number == whole_from:
            browser.load("all")
        with path.open("ab") as file:
            file.write(content[start:end])
        session.refresh()
    assert_same_tables(session, whole := tl.open(path))
    assert browser.rows() == Browser(whole.view()).rows()
    browser.view.close()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("seed", range(16))
def test_no_mutation_raises_or_repeats_a_key(tmp_path, format, seed):
    name, random = small_case(format, seed), Random(f"{format} {seed}")
    root, path = copied(name, tmp_path), random.choice(list(logs_of(name)))
    (root / path).write_bytes(mutated(logs_of(name)[path], random))
    try:
        session = opened(name, root)
    except tl.TrajledgerError as error:
        # The change took away what tells the format or the session.
        assert re.search("trajledger reads|Pass session=", str(error))  # noqa: PT017
        return
    assert_keys_join(session)
    assert len(session.requests) >= session.agents["requests"].sum() >= session.turns["requests"].sum()
    prompts = session.context().dropna(subset="input_tokens")
    parts = prompts.loc[:, "system_tokens":].to_numpy(dtype="int64")
    assert (parts >= 0).all()
    assert parts.sum(axis=1).tolist() == prompts["input_tokens"].tolist()
    browser = Browser(session.view(agent="all"))
    shown = set(session.records.query("kind != 'event' and branch.isna()")["key"])
    assert {key for key in browser.keys() if not key.startswith("run:")} == shown  # noqa: SIM118
    for key in keys_of(session):
        assert session.detail(key)["key"] == browser.detail(key)["key"] == key
    for key in session.requests["key"]:
        session.model_input(key)
    browser.update(query="e", fold_turns=True, fold_calls=True)
    assert len(browser.rows()) <= 2 * len(session.records)
    browser.view.close()
    session.to_ndjson(root / "export", redact=False)
    assert tl.open(root / "export").totals() == session.totals()
