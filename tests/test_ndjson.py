"""The NDJSON export: what it holds, that it reads back the same, and what damage costs."""

import dataclasses
import gzip
import io
import json
import random

import pytest
import zstandard
from msgspec.structs import replace

import trajledger as tl
from tests.every_format import every_fixture
from tests.every_format import opened as opened_fixture
from tests.handmade import rewound, session_of
from tests.support import (
    FIXTURES,
    TABLES,
    Browser,
    assert_same_tables,
    fixture,
    said,
    store_of,
    write_events,
)
from trajledger._export import ndjson
from trajledger._export.redaction import Redactor
from trajledger._model import entities, payload
from trajledger._readers.built_in import BUILT_IN
from trajledger._readers.ndjson import wire
from trajledger._readers.survey import list_file

SCIENCE = FIXTURES / "sciencediscovery"
FROZEN = FIXTURES / "ndjson"
FROZEN_FACTS = json.loads((FROZEN / "expected.json").read_text(encoding="utf-8"))


def exported(session, redact=False):
    file = io.BytesIO()
    ndjson.write_ndjson(store_of(session).whole(), file, Redactor(redact), lambda _: None)
    return file.getvalue()


def opened(path, data):
    path.write_bytes(data)
    return tl.open(path)


def lines_of(data):
    return [json.loads(line) for line in data.decode().splitlines()]


def keys_of(session):
    return [*session.records.key, *session.requests.key]


def requests_in(snapshot):
    blocks = (block for agent in snapshot.agents for block in agent.blocks)
    return [replace(request, lines=(), note=None) for block in blocks for request in block.requests]


def assert_same_session(got, want):
    assert_same_tables(got, want)
    assert got.complete == want.complete
    assert list(got.problems.file) == list(want.problems.file)
    snapshots = [store_of(each).whole() for each in (got, want)]
    assert snapshots[0].title == snapshots[1].title
    assert [each.branches for each in snapshots[0].agents] == [each.branches for each in snapshots[1].agents]
    assert requests_in(snapshots[0]) == requests_in(snapshots[1])
    browsers = [Browser(each.view(agent="all")) for each in (got, want)]
    assert browsers[0].rows() == browsers[1].rows()
    for key in keys_of(want):
        assert got.detail(key) == want.detail(key)
        assert browsers[0].detail(key) == browsers[1].detail(key)
        payloads = [snapshot.locate(key).payload() for snapshot in snapshots]
        assert payloads[0] == payloads[1]
        for image in payloads[1].images:
            assert snapshots[0].log.image(image.id) == snapshots[1].log.image(image.id)
    for key, attempts in zip(want.requests.key, want.requests.attempts, strict=True):
        for attempt in (None, *range(1, attempts + 1)):
            assert got.model_input(key, attempt=attempt) == want.model_input(key, attempt=attempt)


def assert_round_trip(session, path):
    data = exported(session)
    again = opened(path, data)
    assert_same_session(again, session)
    assert exported(again) == data


def use_all(session):
    for table in TABLES:
        getattr(session, table)
    browser = Browser(session.view(agent="all"))
    browser.rows()
    for key in keys_of(session):
        session.detail(key)
        browser.detail(key)
    for key in session.requests.key:
        session.model_input(key)
    browser.update(query="the")
    exported(session)


@pytest.fixture(scope="module")
def sample():
    return exported(fixture("subagents-foreground-v3"))


@every_fixture
def test_every_fixture_reads_back_the_same(name, tmp_path):
    assert_round_trip(opened_fixture(name), tmp_path / "export")


def test_branches_read_back_the_same(tmp_path):
    assert_round_trip(session_of(rewound()), tmp_path / "export")


@pytest.mark.parametrize(
    ("left_out", "branches"),
    [
        ([1], {"main/2": "main/0", "main/4": "main/3"}),
        ([2], {"main/3": "main/1", "main/4": "main/3"}),
        ([3], {"main/2": "main/1", "main/4": "main/1"}),
        ([0, 1, 4, 5], {"main/2": None}),
    ],
)
def test_branches_outlive_lines_that_were_left_out(left_out, branches, tmp_path):
    header, *lines = exported(session_of(rewound())).splitlines(keepends=True)
    kept = (line for position, line in enumerate(lines) if position not in left_out)
    session = opened(tmp_path / "export", b"".join([header, *kept]))
    assert {each.id: each.after for each in store_of(session).whole().main.branches} == branches
    assert set(session.records.branch.dropna()) == set(session.requests.branch.dropna()) == set(branches)
    assert session.totals()["input_tokens"] == 50
    use_all(session)


def test_branches_that_part_from_each_other_make_no_circle(tmp_path):
    data = exported(session_of(rewound())).replace(b'"after":"main/1"', b'"after":"main/5"')
    session = opened(tmp_path / "export", data)
    assert [each.after for each in store_of(session).whole().main.branches] == ["main/3", "main/1"]
    use_all(session)


def test_price_details_and_unknown_counts_are_read():
    session = tl.open(FROZEN / "branches-and-prices-v1.ndjson")
    request = store_of(session).whole().main.blocks[0].requests[-1]
    assert (request.response_id, request.timing) == ("msg_orchard_1", "estimated")
    assert (request.output_is_lower_bound, request.cache_write_1h_tokens) == (True, 200)
    assert request.charges == (entities.Charge("orchard-small", entities.Usage(100, output_tokens=30)),)
    assert request.recorded_cost_usd == 0.0125
    assert session.agents[["requests", "tool_errors"]].isna().to_numpy().tolist() == [[False] * 2, [True] * 2]


def test_an_export_is_found_in_a_folder_and_listed(tmp_path):
    path = tl.demo().to_ndjson(tmp_path / "kept").path
    (listed,) = list_file(path, BUILT_IN)
    snapshot = store_of(tl.demo()).whole()
    assert (listed.format, listed.listing.id) == ("ndjson", snapshot.log.id)
    assert (listed.listing.title, listed.listing.created) == (snapshot.title, snapshot.main.source.created)
    assert tl.open(tmp_path).totals() == tl.demo().totals()


def test_the_demo_reads_back_the_same(tmp_path):
    assert_round_trip(tl.demo(), tmp_path / "export")


def test_small_pages_give_the_same_export():
    assert exported(fixture("compaction-v4", page_bytes=500)) == exported(fixture("compaction-v4"))


def test_small_blocks_keep_each_request_with_its_records(tmp_path, monkeypatch):
    session = fixture("subtools-v4")
    data = exported(session)
    monkeypatch.setattr("trajledger._model.builder.BLOCK_RECORDS", 1)
    again = opened(tmp_path / "export", data)
    assert len(store_of(again).whole().main.blocks) > 2
    assert_same_session(again, session)


@pytest.mark.parametrize("events", [[], [(0, "step/start", {"turn": 1, "step": 1})]])
def test_a_session_with_next_to_nothing(events, tmp_path):
    assert_round_trip(tl.open(write_events(tmp_path / "log", *events)), tmp_path / "export")


@pytest.mark.parametrize(
    ("written", "model", "left_out"),
    [
        (wire.Record, entities.Record, {"lines", "note", "growth"}),
        (wire.Request, entities.Request, {"lines", "note", "agent", "inherited"}),
        (wire.Turn, entities.Turn, set()),
        (wire.Branch, entities.Branch, set()),
        (wire.Charge, entities.Charge, set()),
        (wire.Usage, entities.Usage, set()),
        (wire.Attempt, payload.Attempt, set()),
        (wire.Detail, payload.Payload, {"raw", "changes"}),
    ],
)
def test_no_field_of_the_model_is_forgotten(written, model, left_out):
    names = (
        [f.name for f in dataclasses.fields(model)]
        if dataclasses.is_dataclass(model)
        else model.__struct_fields__
    )
    assert set(names) - set(written.__struct_fields__) == left_out


def test_one_line_for_each_record_between_index_and_count():
    session = tl.open(SCIENCE / "session/export.ndjson")
    header, *entries, end = lines_of(exported(session))
    records = session.records
    assert (header["type"], header["format"], header["version"]) == ("trajectory", "trajledger", 1)
    assert [each["key"] for each in header["entries"]] == list(records.key[records.start.notna()])
    assert (
        [each["key"] for each in header["untimed_entries"]] == list(records.key[records.start.isna()]) != []
    )
    assert {entry["type"] for entry in entries} == {"entry"}
    assert sorted(entry["record"]["key"] for entry in entries) == sorted(records.key)
    assert end == {"type": "complete", "entries": len(records), "masked": None}


def chat(path, turns, rewrite=False):
    events = []
    for turn in range(1, turns + 1):
        place = {"turn": turn, "step": 1}
        asked = len(events)
        events += [
            (turn, "user/message", said(f"question {turn}."), {"surfaceOp": "append"}),
            (turn, "step/start", place),
            (turn, "assistant/message", said("answer", **place), {"surfaceOp": "append"}),
            (turn, "step/end", place),
        ]
        if rewrite:
            operation = {"op": "replace", "start": asked, "end": asked}
            events.append((turn, "user/message", said("shortened"), {"surfaceOp": operation}))
    return tl.open(write_events(path, *events))


@pytest.mark.parametrize("rewrite", [False, True])
def test_size_grows_with_the_session_and_not_its_square(rewrite, tmp_path):
    short, long = (chat(tmp_path / str(turns), turns, rewrite) for turns in (100, 400))
    data = exported(long)
    assert len(data) < 4.3 * len(exported(short))
    # The first is also the title.
    assert data.count(b"question 2.") == data.count(b"question 400.")
    assert (b'"lists"' in data) == rewrite
    again = opened(tmp_path / "export", data)
    for key in long.requests.key[::57]:
        assert again.model_input(key) == long.model_input(key)


def test_prompts_tools_and_images_are_written_once():
    for name, kind in (("prompt-v4", "prompts"), ("tool-added", "tools"), ("images", "images")):
        shared = (line.get("shared", {}).get(kind, {}) for line in lines_of(exported(fixture(name))))
        items = [json.dumps(item) for each in shared for item in each.values()]
        assert items
        assert len(items) == len(set(items))


def test_progress_rises_and_can_cancel():
    snapshot, shares = store_of(fixture("v4")).whole(), []
    ndjson.write_ndjson(snapshot, io.BytesIO(), Redactor(True), shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)

    def cancel(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ndjson.write_ndjson(snapshot, file := io.BytesIO(), Redactor(True), cancel)
    assert lines_of(file.getvalue())[-1]["type"] == "entry"


def test_a_line_that_could_not_be_read_back_is_refused(monkeypatch):
    monkeypatch.setattr(ndjson.lines, "MAX_LINE_BYTES", 100)
    with pytest.raises(tl.TrajledgerError, match="could not be read back"):
        exported(fixture("v4"))


def test_search_finds_the_same_records(tmp_path):
    session = tl.demo()
    again = opened(tmp_path / "export", exported(session))
    for query in ("test", "error", "def "):
        found = [list(each.view(agent="all", query=query).records.key) for each in (again, session)]
        assert found[0] == found[1] != []


@pytest.mark.parametrize("name", FROZEN_FACTS)
def test_the_frozen_exports_open_whole(name):
    expected = FROZEN_FACTS[name]
    session = tl.open(FROZEN / f"{name}-v1.ndjson")
    assert session.complete
    assert session.totals() == expected["totals"]
    assert {table: len(getattr(session, table)) for table in TABLES} == expected["rows"]
    assert [len(session.model_input(key).messages) for key in session.requests.key] == expected["messages"]
    use_all(session)
    # Writing it again loses no field.
    frozen = lines_of((FROZEN / f"{name}-v1.ndjson").read_bytes())
    assert without_added_fields(lines_of(exported(session))) == frozen


def without_added_fields(lines):
    for record in (line["record"] for line in lines if "record" in line):
        assert ("action" in record) == (record["kind"] in entities.CALL_KINDS)
        for name in ("action", "target", "exit_code"):
            record.pop(name, None)
    for request in (request for agent in lines[0]["agents"] for request in agent.get("requests", ())):
        assert (request.pop("output_bytes", None) is not None) == request.get("output_is_lower_bound", False)
    return lines


@pytest.mark.parametrize(
    "change",
    [
        gzip.compress,
        zstandard.compress,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\n\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(),
        lambda data: "\n".join(json.dumps({**line, "new": 1}) for line in lines_of(data)).encode(),
    ],
)
def test_how_the_file_was_saved_changes_nothing(change, sample, tmp_path):
    assert exported(opened(tmp_path / "notes.txt", change(sample))) == sample


def test_a_cut_file_is_incomplete(sample, tmp_path):
    ends = [i for i, byte in enumerate(sample[:-1]) if byte == ord("\n")]
    cuts = {*ends, *(end + 1 for end in ends), *range(ends[0], len(sample) - 1, 997), len(sample) - 2}
    for cut in sorted(cuts):
        session = opened(tmp_path / "cut", sample[:cut])
        assert not session.complete
        assert "cut short" in session.problems.cause.iloc[-1]
        assert len(session.records) == sum(end <= cut for end in ends[1:])
    use_all(opened(tmp_path / "cut", sample[: len(sample) // 2]))


def test_a_cut_index_is_an_error(sample, tmp_path):
    with pytest.raises(tl.TrajledgerError, match="trajledger export whose first line"):
        opened(tmp_path / "cut", sample[:200])


def test_a_wrong_count_is_incomplete(sample, tmp_path):
    session = opened(tmp_path / "log", sample.replace(b'"complete","entries":', b'"complete","entries":9'))
    assert not session.complete
    assert session.problems.cause.str.contains("the end marker counts 9").all()


def test_a_newer_version_is_refused(sample, tmp_path):
    with pytest.raises(tl.TrajledgerError, match=r"version 2.*Upgrade"):
        opened(tmp_path / "log", sample.replace(b'"version":1', b'"version":2', 1))


def test_a_broken_line_costs_only_its_record(sample, tmp_path):
    whole, lines = opened(tmp_path / "whole", sample), sample.splitlines()
    inputs = {key: whole.model_input(key) for key in whole.requests.key}
    for i in range(1, len(lines) - 1):
        session = opened(tmp_path / "log", b"\n".join([*lines[:i], lines[i][:40], *lines[i + 1 :]]))
        assert set(whole.records.key) - set(session.records.key) == {json.loads(lines[i])["record"]["key"]}
        assert session.requests.equals(whole.requests)
        assert session.problems.position[0] == i + 1
        assert not session.complete
        for key, want in inputs.items():
            got = session.model_input(key)
            assert got == want or (got.fidelity == "partial" and "export" in got.missing[-1])


def test_a_rewritten_export_is_noticed(sample, tmp_path):
    session = opened(tmp_path / "log", sample)
    key = session.records.key.iloc[-1]
    (tmp_path / "log").write_bytes(exported(fixture("v4")))
    with pytest.raises(tl.TrajledgerError, match="rewritten"):
        session.detail(key)
    session.refresh()
    assert_same_tables(session, fixture("v4"))


def test_a_list_that_holds_itself_ends(sample, tmp_path):
    lines = lines_of(sample)
    line = next(line for line in lines if line.get("requests"))
    line["requests"][0]["inputs"][0]["messages"] = [0]
    line["shared"]["lists"] = {"0": [0, [0, 2**50], 0]}
    session = opened(tmp_path / "log", "\n".join(map(json.dumps, lines)).encode())
    assert session.model_input(line["requests"][0]["key"], attempt=1).fidelity == "partial"


def mutate(value, rng, keys):
    while True:
        name = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
        if not (isinstance(value[name], dict | list) and value[name] and rng.random() < 0.9):
            break
        value = value[name]
    if rng.random() < 0.2:
        del value[name]
    elif isinstance(value[name], str) and rng.random() < 0.7:
        value[name] = rng.choice([*keys, "main", "", "user", "tool", "assistant", "system", "error"])
    else:
        value[name] = rng.choice([None, 0, 1, 2, -1, 2**53, 10**30, 1e300, "", "x", [], {}, [[]], True])


@pytest.mark.parametrize("seed", range(40))
def test_mutations_never_raise_from_deep_inside(seed, sample, tmp_path):
    rng, lines = random.Random(seed), lines_of(sample)
    keys = [each["key"] for each in lines[0]["entries"]]
    for line in rng.sample(lines[1:], 8) + lines[: seed % 2]:
        mutate(line, rng, keys)
    try:
        session = opened(tmp_path / "log", "\n".join(map(json.dumps, lines)).encode())
        session.totals()
    except tl.TrajledgerError:
        assert seed % 2
    else:
        use_all(session)
