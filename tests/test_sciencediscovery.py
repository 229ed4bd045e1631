"""What a ScienceDiscovery trajectory means, and the checks that each of its fixtures gets."""

import gzip
import json
import shutil

import pytest
import zstandard

import trajledger as tl
from scripts.logs.sciencediscovery import stories
from scripts.logs.writer import save
from tests.support import FIXTURES, TABLES, Browser, assert_same_tables, frames, store_of
from trajledger._model import builder
from trajledger._readers.sciencediscovery.trajectory import OnDisk

ROOT = FIXTURES / "sciencediscovery"
CASES = {case["open"]: case for case in json.loads((ROOT / "cases.json").read_text(encoding="utf-8"))}
EXPORT = ROOT / "session/export.ndjson"

every_case = pytest.mark.parametrize("name", CASES)


@pytest.fixture(params=["export.ndjson", "data"])
def session(request):
    return tl.open(ROOT / "session" / request.param)


def export_lines():
    return [json.loads(line) for line in EXPORT.read_bytes().splitlines()]


def opened(tmp_path, lines):
    (tmp_path / "export").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return tl.open(tmp_path / "export")


def edited(tmp_path, *replacements):
    data = EXPORT.read_bytes()
    for old, new in replacements:
        assert old in data
        data = data.replace(old, new)
    (tmp_path / "export").write_bytes(data)
    return tl.open(tmp_path / "export")


def call(session, call_id):
    return session.tools.query(f"call_id == {call_id!r}").iloc[0]


@every_case
def test_every_table_sums_to_the_total(name):
    session = tl.open(ROOT / name)
    for table in (session.requests, session.turns, session.agents):
        assert table["input_tokens"].sum() == CASES[name]["totals"]["input_tokens"]


@every_case
def test_a_request_has_one_reply_and_a_run_is_in_one_piece(name):
    records = tl.open(ROOT / name).records
    assert records.query("kind == 'assistant'")["request"].is_unique
    for _, own in records.groupby("agent"):
        runs = own["run"].fillna("")
        assert (runs != runs.shift().fillna("-")).sum() == runs.nunique()


@every_case
def test_every_entry_is_in_one_record(name):
    session = tl.open(ROOT / name)
    ids = [line["entry"]["id"] for key in session.records["key"] for line in session.detail(key)["raw"]]
    assert len(ids) == len(set(ids))
    if name.endswith(".ndjson"):
        index = json.loads((ROOT / name).read_bytes().split(b"\n")[0])
        assert set(ids) == {entry["id"] for entry in index["entries"] + index["untimedEntries"]}


@pytest.mark.parametrize("name", ["session", "legacy"])
def test_a_folder_and_its_export_agree(name):
    folder, export = tl.open(ROOT / name / "data"), tl.open(ROOT / name / "export.ndjson")
    assert_same_tables(folder, export, TABLES[:-1])
    assert set(export.problems["cause"]) <= set(folder.problems["cause"])
    for key in [*export.records["key"], *export.requests["key"]]:
        assert folder.detail(key) == export.detail(key)
    for key in export.requests["key"]:
        assert folder.model_input(key) == export.model_input(key)


DISGUISES = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n\n"),
    "no last newline": lambda data: data.rstrip(b"\n"),
    "whole numbers with a point": lambda data: data.replace(b'"turn":1,', b'"turn":1.0,'),
    "the former name of a list": lambda data: data.replace(b'"untimedEntries"', b'"historicalEntries"'),
    "gzip": gzip.compress,
    "zstd": zstandard.compress,
    "a zstd frame a line": lambda data: b"".join(frames(data.splitlines(keepends=True))),
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("name", [name for name in CASES if name.endswith(".ndjson")])
def test_name_encoding_and_compression_change_nothing(name, disguise, tmp_path):
    path, clean = tmp_path / "轨迹 (1).dat", tl.open(ROOT / name)
    path.write_bytes(DISGUISES[disguise]((ROOT / name).read_bytes()))
    session = tl.open(path)
    assert_same_tables(session, clean, TABLES[:-1])
    assert session.problems["cause"].equals(clean.problems["cause"])
    key = clean.tools["key"].iloc[-1]
    assert session.detail(key) == clean.detail(key)


def test_a_call_is_one_record(session):
    frosts = call(session, "call_frosts")
    assert (frosts["kind"], frosts["duration_ms"], frosts["result_preview"]) == (
        "mcp",
        400,
        "Frost on 2 May.",
    )
    detail = session.detail(frosts["key"])
    types = {line["entry"]["eventType"] for line in detail["raw"]}
    assert types == {"tool.started", "tool.output", "mcp.invocation", "tool.completed"}
    assert detail["arguments"] == {"place": "Elm Farm", "api_key": "[REDACTED]"}
    assert detail["schema"]["description"] == "List the frosts at a place."
    assert "normalizedResult" in Browser(session.view()).detail(frosts["key"])["call"]["meta"]["text"]


def test_progress_is_no_part_of_a_result_and_a_call_id_may_recur(session):
    plots = session.tools.query("call_id == 'call_plot'")
    assert plots["result_preview"].tolist() == ["Wrote yield.png", "Wrote weekly.png"]
    payload = store_of(session).whole().locate(plots["key"].iloc[0]).payload()
    assert (payload.result, payload.progress) == ("Wrote yield.png", "reading 50%\nreading 100%\n")


def test_an_over_limit_retry_is_a_second_request_with_its_own_input(session):
    requests = session.requests.query("agent == 'main' and turn == 1")
    failed, retried = requests.iloc[0], requests.iloc[1]
    assert (failed["status"], failed["error"], retried["status"]) == ("error", "model-input-overflow", "ok")
    before, after = (session.model_input(each["key"]).messages for each in (failed, retried))
    assert (before[0].part, before[1:]) == ("skill", after)
    assert "assistant" not in session.records.query(f"request == {failed['key']!r}")["kind"].tolist()


def test_a_failed_run_shows_on_its_request_its_input_and_its_turn(session):
    error = "rate_limited: The provider refused the request."
    request, turn = session.requests.iloc[-1], session.turns.iloc[-1]
    assert (request["status"], request["error"], turn["status"], turn["outcome"]) == ("error", error) * 2
    shown = session.records.query("kind != 'event'").iloc[-1]
    assert (shown["kind"], shown["status"], shown["preview"]) == ("input", "error", error)
    assert session.detail(shown["key"])["error"]["code"] == "rate_limited"


def test_a_cancelled_run_and_a_failed_sub_agent(tmp_path):
    lines = export_lines()
    for line in lines[1:-1]:
        if child := line["value"].get("subagent"):
            child |= {"status": "failed", "error": "Out of turns"} if child["status"] == "completed" else {}
    session = opened(tmp_path, json.loads(json.dumps(lines).replace("run.failed", "run.cancelled")))
    assert session.requests["status"].iloc[-1] == "cancelled"
    assert session.turns.query("status == 'error'")["outcome"].tolist() == ["Out of turns"] * 2


def test_streamed_text_is_never_a_response(tmp_path):
    header, *lines, marker = export_lines()
    header["entries"] = [e for e in header["entries"] if e["eventType"] != "model.completed"]
    kept = [line for line in lines if line["entry"].get("eventType") != "model.completed"]
    session = opened(tmp_path, [header, *kept, marker])
    assert session.records.query("kind == 'assistant'")["start"].isna().all()
    assert session.totals()["output_tokens"] is None


@pytest.mark.parametrize(("read", "written", "prompt"), [(768, 332, 1100), (5000, 100, 6200)])
def test_without_a_sign_in_the_message_cache_is_added_only_where_it_exceeds_input(
    tmp_path, read, written, prompt
):
    usage = b'"cacheReadTokens":%d,"cacheWriteTokens":%d' % (read, written)
    session = edited(tmp_path, (b'"cacheReadTokens":768,"cacheWriteTokens":null', usage))
    assert session.requests.query(f"cache_read_tokens == {read}")["input_tokens"].tolist() == [prompt]


def test_a_duration_is_derived_and_says_so(session):
    reply = session.records.query("kind == 'assistant'").iloc[1]
    assert (reply["timing"], reply["duration_ms"]) == ("estimated", 700)
    assert Browser(session.view()).detail(reply["request"])["timing"] == "estimated"
    assert session.requests["ttft_ms"].isna().all()


def test_untimed_records_are_listed_with_their_run(session):
    first = session.records.query("kind != 'event'").head(3)
    assert first["kind"].tolist() == ["input", "assistant", "tool"]
    assert first["timing"].isna().tolist() == [True, True, False]
    assert first["run"].nunique() == 1
    assert set(first["key"]) < set(Browser(session.view()).keys())


def test_legacy_copies_of_a_call_give_it_their_fuller_result():
    session = tl.open(ROOT / "legacy/data")
    broken = call(session, "seg_2")
    assert (
        broken["result_preview"]
        == session.detail(broken["key"])["result"]
        == "ImportError: no module named maps"
    )
    assert session.records.query("kind == 'thinking'")["preview"].tolist() == ["Sort by planting year."]


def test_prompts_states_and_search(session):
    assert session.turns["prompt"].dropna().tolist()[1:4] == [
        "Compare the apple and pear harvests, and look for late frosts.",
        "Total apples.csv.",
        "Total pears.csv.",
    ]
    committed = session.records.query("name == 'state.committed'")["key"].iloc[0]
    assert session.detail(committed)["state"]["phase"] == "after"
    assert session.detail(session.requests["key"].iloc[1])["state"]["phase"] == "before"
    assert session.view(query="reading 100").records["preview"].tolist() == ['{"command":"python plot.py"}']


def test_a_task_call_links_to_its_sub_agent_unless_two_ask_the_same(session, tmp_path):
    calls = [call(session, name)["key"] for name in ("call_apples", "call_pears")]
    assert session.agents["spawned_by"].dropna().tolist() == calls
    alike = edited(
        tmp_path, ("Pear harvest 梨".encode(), b"Apple harvest"), (b"Total pears", b"Total apples")
    )
    assert alike.agents["spawned_by"].isna().all()


def test_an_input_is_labelled_from_metadata_and_call_ids(session):
    given = session.model_input(session.requests.query("error == 'model-input-overflow'")["key"].iloc[0])
    assert given.fidelity == "recorded"
    assert [(m.part, m.name) for m in given.messages] == [
        *[("skill", None), ("user", None), ("calls", "task, task")],
        *[("result", "task")] * 2,
    ]
    assert given.messages[-1].key == call(session, "call_pears")["key"]
    assert given.messages[2].key == session.records.query("kind == 'assistant'")["key"].iloc[1]
    last = session.model_input(session.requests["key"].iloc[-1]).messages[-1]
    assert (last.name, last.key) == (None, session.tools["key"].iloc[-1])


def test_a_system_prompt_has_sources_only_where_they_join_to_it(session, tmp_path):
    inputs = [session.model_input(key) for key in session.requests["key"]]
    assert [given.system[-1] for given in inputs if given.system_sections is None] == [" ", " "]
    sections = inputs[0].system_sections
    assert [section.source for section in sections] == ["orchard.identity", "orchard.rules"]
    assert "".join(section.text for section in sections) == inputs[0].system
    legacy = edited(tmp_path, (b'"dynamic"', b'"legacy"'))
    assert legacy.model_input(legacy.requests["key"].iloc[0]).system_sections is None


def test_a_cut_export_keeps_every_row_and_says_what_it_lacks(tmp_path):
    whole, session = tl.open(EXPORT), opened(tmp_path, export_lines()[:1])
    assert session.requests["key"].sort_values().tolist() == whole.requests["key"].sort_values().tolist()
    assert set(session.tools["key"]) == set(whole.tools["key"])
    assert session.model_input(session.requests["key"].iloc[0]).fidelity == "partial"
    assert "lacks" in session.detail(session.tools["key"].iloc[0])["error"]["message"]
    assert not session.complete


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:500], "cut short"),
        (lambda data: data.replace(b'"schemaVersion":1', b'"schemaVersion":2', 1), "schema version 2"),
    ],
)
def test_an_export_without_a_readable_index_is_refused(tmp_path, change, message):
    (tmp_path / "export").write_bytes(change(EXPORT.read_bytes()))
    with pytest.raises(tl.TrajledgerError, match=message):
        tl.open(tmp_path / "export")


def test_session_must_name_the_session_of_an_export():
    assert tl.open(EXPORT, session=CASES["session/data"]["session"][:8]).complete
    with pytest.raises(tl.TrajledgerError, match="holds no session 'other'"):
        tl.open(EXPORT, session="other")


def test_a_rewritten_export_gives_no_payloads_until_it_is_refreshed(tmp_path):
    path = shutil.copy(EXPORT, tmp_path / "export")
    session = tl.open(path)
    key, before = call(session, "call_frosts")["key"], store_of(session).whole()
    assert store_of(session).refresh() is before
    path.write_bytes(path.read_bytes().replace(b"2 May", b"12 May"))
    with pytest.raises(tl.TrajledgerError, match="rewritten"):
        session.detail(key)
    session.refresh()
    assert session.detail(key)["result"] == "Frost on 12 May."


def test_a_request_and_its_records_share_a_block(monkeypatch):
    whole = tl.open(EXPORT)
    whole.totals()
    monkeypatch.setattr(builder, "BLOCK_RECORDS", 1)
    session = tl.open(EXPORT)
    blocks = store_of(session).whole().main.blocks
    assert len(blocks) > 7
    assert all(r.request in block.request_index for block in blocks for r in block.records if r.request)
    assert_same_tables(session, whole)


def test_a_long_session_is_whole_from_both_sources(tmp_path):
    written = stories.long(300)
    save(written.folder(), tmp_path / "data")
    (tmp_path / "export").write_bytes(written.export())
    export = tl.open(tmp_path / "export")
    assert export.totals() == written.tally.totals()
    assert_same_tables(tl.open(tmp_path / "data"), export)


def test_a_call_that_its_audit_row_says_was_cancelled_is_no_error(tmp_path):
    def status_of(audited):
        lines = export_lines()
        for line in lines:
            value = (line.get("detail") or line).get("value")
            if isinstance(value, dict) and value.get("type") == "mcp.invocation":
                value["status"] = audited
            elif isinstance(value, dict) and value.get("trace", {}).get("status") == "completed":
                value["trace"]["status"] = "failed"
        return call(opened(tmp_path, lines), "call_frosts")["status"]

    assert (status_of("failed"), status_of("cancelled")) == ("error", "cancelled")


def test_the_tables_read_no_line_of_an_export_twice(monkeypatch):
    monkeypatch.setattr(OnDisk, "data", None)
    tools = tl.open(EXPORT, cache=False).tools
    assert tools.loc[tools["action"] == "shell", "target"].iloc[0] == "ls harvest"
