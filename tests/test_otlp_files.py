"""Envelopes, sessions, damage and growth of a file of traces."""

import json
import random
import struct
from itertools import pairwise

import pytest
import zstandard

import trajledger as tl
from scripts.logs.otlp.dialects import ClientOnly, GenAI, Nested, OpenInference
from scripts.logs.otlp.script import Agent, Script, ToolCall
from scripts.logs.otlp.story import story
from scripts.logs.otlp.wire import Span, as_lines, batch
from tests.every_format import keys_of
from tests.support import assert_same_tables
from trajledger._readers.otlp import pieces

DIALECTS = {"genai": GenAI(), "bare": GenAI(False), "openinference": OpenInference(), "nested": Nested()}
STORIES = {name: story(dialect) for name, dialect in DIALECTS.items()}
STORIES["logs"] = story(ClientOnly(in_logs=True), delegates=False)
every_story = pytest.mark.parametrize("script", STORIES.values(), ids=STORIES)
STORY = STORIES["genai"]
CALL = Span("t1", "a", None, "chat", 0, 9, {"gen_ai.usage.input_tokens": 10})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "traces.jsonl"


def opened(path, content, **options):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return tl.open(path, **options)


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


HALVES = [batch(STORY.spans[:5]), batch(STORY.spans[5:])]
ENVELOPES = {
    "an array": json.dumps(HALVES),
    "an indented array": json.dumps(HALVES, indent=2),
    "an array with a batch on each line": f"[{json.dumps(HALVES[0])},\n{json.dumps(HALVES[1])}]",
    "indented documents in a row": "\n".join(json.dumps(each, indent=2) for each in HALVES),
    "an unknown field first": json.dumps({"note": 1} | batch(STORY.spans)),
    "Tempo's second envelope": json.dumps({"trace": batch(STORY.spans)}),
    "status codes with a point": as_lines(STORY.spans).replace(b'"code":2', b'"code":2.0'),
    "metrics first": '{"resourceMetrics":[]}\n' + json.dumps(batch(STORY.spans)),
    "upper-case ids": as_lines(STORY.spans).replace(
        STORY.spans[0].parent.encode(), STORY.spans[0].parent.upper().encode(), 2
    ),
}


@pytest.mark.parametrize("content", ENVELOPES.values(), ids=ENVELOPES)
def test_every_envelope_gives_the_same_tables(path, content):
    assert_same_tables(opened(path, content), opened(path.with_name("plain"), as_lines(STORY.spans)))


@every_story
def test_order_and_repeats_change_nothing(path, script):
    lines = as_lines(script.spans, per_batch=1).splitlines(keepends=True) * 2
    random.Random(1).shuffle(lines)
    assert_same_tables(opened(path, b"".join(lines)), opened(path.with_name("plain"), as_lines(script.spans)))


@pytest.mark.parametrize("body", [b"\n\x02\x12\x00", zstandard.compress(b'{"resourceSpans":[]}')])
def test_length_prefixes_are_refused_with_the_setting_to_change(path, body):
    with pytest.raises(tl.TrajledgerError, match="`format: json` and no compression"):
        opened(path, struct.pack(">I", len(body)) + body)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_document_that_is_cut_short_is_refused(path, indent):
    with pytest.raises(tl.TrajledgerError, match="cut short"):
        opened(path, json.dumps(batch(STORY.spans), indent=indent)[:-40])


def test_several_sessions_are_listed_and_chosen(path):
    other = story(OpenInference(), "order-5120", 900, delegates=False)
    with pytest.raises(tl.TrajledgerError, match=r"(?s)holds 3 sessions.*order-5120.*order-4812.*t1"):
        opened(path, as_lines([*STORY.spans, *other.spans, CALL]))
    assert tl.open(path, session="order-5").totals() == other.totals
    assert tl.open(path.parent, session="order-4812").totals() == STORY.totals
    assert tl.open(path, session="t1").totals()["input_tokens"] == 10


DAMAGE = {
    "a count of another type": (
        {"attributes": [{"key": "gen_ai.usage.input_tokens", "value": {"intValue": []}}]},
        "count",
    ),
    "a huge count": (
        {"attributes": [{"key": "gen_ai.usage.input_tokens", "value": {"intValue": "9" * 5000}}]},
        "count",
    ),
    "attributes of another type": ({"attributes": 7}, "cannot be read"),
    "no id": ({"spanId": ""}, "no id"),
    "a time in words": ({"startTimeUnixNano": "noon"}, "nanoseconds"),
    "a backward clock": ({"endTimeUnixNano": "1000000"}, "clock went back"),
    "its own parent": ({"parentSpanId": "b"}, "cycle"),
}


@pytest.mark.parametrize(("change", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_span_costs_nothing_else(path, change, cause):
    session = opened(path, as_lines([Span("t1", "b", None, "odd", 20, 30, more=change), CALL]))
    assert session.totals()["input_tokens"] == 10
    ((line, said),) = session.problems[["position", "cause"]].to_numpy()
    assert (line, cause in said) == (1, True)


@pytest.mark.parametrize(
    "change",
    [
        lambda resource: resource.update(resource="shop"),
        lambda resource: resource.update(resource={"attributes": "service.name=shop"}),
        lambda resource: resource["scopeSpans"][0].update(scope=7),
        lambda resource: resource["scopeSpans"].insert(0, None),
    ],
)
def test_a_fault_around_the_spans_costs_none_of_them(path, change):
    content = batch([CALL])
    change(content["resourceSpans"][0])
    session = opened(path, json.dumps(content))
    assert (session.totals()["input_tokens"], len(session.problems)) == (10, 1)


def test_durations_are_whole_microseconds(path):
    times = {"startTimeUnixNano": "1790845200000001000", "endTimeUnixNano": "1790845200358151000"}
    attributes = {"gen_ai.usage.input_tokens": 10, "gen_ai.response.time_to_first_chunk": 0.1234}
    session = opened(path, as_lines([Span("t1", "a", None, "chat", 0, 9, attributes, more=times)]))
    assert session.requests[["duration_ms", "ttft_ms"]].to_numpy().tolist() == [[358.15, 123.4]]


@pytest.mark.parametrize("depth", [150, *range(780, 1000, 12), 100_000])
def test_deep_nesting_never_raises(path, depth):
    deep = "[" * depth + "]" * depth
    sent = f'[{{"role": "user", "parts": [{{"type": "odd", "value": {deep}}}]}}]'
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": sent}
    session = opened(path, as_lines([CALL, Span("t1", "b", None, "chat", 20, 30, attributes)]))
    assert session.totals()["input_tokens"] == 10
    assert [session.detail(key)["key"] for key in keys_of(session)] == keys_of(session)
    session.to_ndjson(path.with_name("export"))


def test_a_long_chain_of_parents_is_walked(path):
    chain = [Span("t1", f"s{i}", f"s{i + 1}", "hop", 0, 9) for i in range(3000)]
    top = Span("t1", "s3000", None, "clerk", 0, 9, {"openinference.span.kind": "AGENT"})
    session = opened(path, as_lines([Span("t1", "a", "s0", "chat", 0, 9, CALL.attributes), *chain, top], 500))
    assert session.agents["label"].tolist() == ["clerk"]


def test_half_a_surrogate_pair_keeps_the_span(path):
    halves = {
        "gen_ai.prompt.0.content": "cut \ud83d",
        "gen_ai.completion": json.dumps([{"content": "also \ud83d"}]),
    }
    session = opened(path, as_lines([Span("t1", "a", None, "chat", 0, 9, CALL.attributes | halves)]))
    assert session.records["preview"].tolist() == ["cut \ufffd", "also \ufffd"]
    assert (session.totals()["input_tokens"], len(session.problems)) == (10, 0)


@every_story
def test_keys_hold_while_spans_arrive_in_a_file_that_began_without_any(path, script):
    session, seen = opened(path, '{"resourceSpans":[]}\n'), set()
    assert session.records.empty
    for line in as_lines(script.spans, per_batch=1).splitlines(keepends=True):
        append(path, line)
        session.refresh()
        assert seen <= (seen := set(keys_of(session)))
    assert session.totals() == script.totals
    assert_same_tables(session, tl.open(path))


@every_story
def test_appends_cut_at_any_byte_give_the_tables_of_one_read(path, script):
    content, chance = as_lines(script.spans), random.Random(2)
    ends = [at for at, byte in enumerate(content) if byte == 10]
    cuts = sorted({ends[0], ends[2], *chance.sample(range(ends[0], len(content)), 12), len(content)})
    session = opened(path, content[: cuts[0]])
    for start, end in pairwise(cuts):
        append(path, content[start:end])
        session.refresh()
        assert session.complete == (end in ends or end - 1 in ends)
    assert_same_tables(session, tl.open(path))


def test_a_turn_is_unfinished_until_its_answer(path):
    session = opened(path, as_lines(STORY.spans[:3]))
    assert session.turns["status"].tolist() == ["unfinished"]
    assert session.tools["status"].tolist() == ["ok", "unfinished", "unfinished"]


def test_a_followed_file_may_be_rotated_replaced_or_gain_a_session(path):
    session = opened(path, as_lines(STORY.spans[:6]))
    assert session.totals()["requests"] == 3
    path.rename(path.with_name("traces-2026-10-01T09-00-08.000.jsonl"))
    path.write_bytes(as_lines([*STORY.spans[6:], CALL]))
    session.refresh()
    assert session.totals() == STORY.totals
    assert "now holds 2 sessions" in session.problems["cause"].item()

    path.with_name("traces-2026-10-01T09-00-08.000.jsonl").unlink()
    path.write_bytes(as_lines([CALL]))
    session.refresh()
    assert (session.totals()["requests"], len(session.problems)) == (1, 0)


def long_run(seed, steps):
    script = Script(GenAI(), seed)
    with script.run(Agent("coder", "You mend code.", ["bash"], seed), f"Mend {seed}."):
        for number in range(steps):
            script.say(f"Step {number}.", call := ToolCall("bash", {"command": f"cat {seed}{number}"}))
            script.tool(call, f"{seed} {number} " * 100)
    return script


def test_a_history_is_parsed_once_while_conversations_take_turns(path, monkeypatch):
    reads, read = [], pieces.Pieces._read
    monkeypatch.setattr(pieces.Pieces, "_read", lambda *given: reads.append(1) or read(*given))
    converted, convert = [], pieces.read_message
    monkeypatch.setattr(pieces, "read_message", lambda *given: converted.append(1) or convert(*given))
    mixed = zip(long_run("cup", 40).spans, long_run("jug", 40).spans, strict=True)
    session = opened(path, as_lines([span for pair in mixed for span in pair]), session="jug")
    assert len(reads) == 2 * (1 + 2 * 39)
    # A reply is not converted again when the next input repeats it.
    assert len(converted) <= 2 * (1 + 40 + 39)
    assert list(session.tools["result_chars"]) == [len(f"jug {number} ") * 100 for number in range(40)]


def test_details_outlast_a_file_that_is_rotated_away(path):
    session = opened(path, as_lines(long_run("cup", 60).spans), cache=False)
    keys = list(session.tools["key"])
    assert path.stat().st_size > 2**20
    path.unlink()
    assert [session.detail(key)["result"] for key in keys] == [f"cup {n} " * 100 for n in range(60)]


@pytest.mark.parametrize("rest", [",]", ', {"role": "user", "content": "b"]', ', {"role": "user"}] ]'])
def test_an_input_that_only_begins_like_the_last_is_partial(path, rest):
    start = '[{"role": "user", "content": "a"}'
    spans = [
        Span(
            "t1",
            f"s{at}",
            None,
            "chat",
            10 * at,
            10 * at + 9,
            CALL.attributes | {"gen_ai.input.messages": it},
        )
        for at, it in enumerate([f"{start}]", start + rest])
    ]
    session = opened(path, as_lines(spans))
    assert [session.model_input(key).fidelity for key in session.requests["key"]] == ["recorded", "partial"]
