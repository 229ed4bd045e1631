"""What single tracing libraries write in their own way."""

import json

import pytest

import trajledger as tl
from tests.test_otlp import CHAT, opened, result, said, shown, span, talk, used, user

__all__ = ["opened"]
SONNET = CHAT | {"gen_ai.request.model": "claude-sonnet-4-5"}


@pytest.mark.parametrize(
    ("read", "write"),
    [
        ("gen_ai.usage.cache_read_tokens", "gen_ai.usage.cache_write_tokens"),
        ("gen_ai.usage.cached_tokens", "gen_ai.usage.cache_creation_tokens"),
        ("gen_ai.usage.input_tokens.cached", "gen_ai.usage.input_tokens.cache_write"),
        ("ai.usage.cachedInputTokens", "ai.usage.inputTokenDetails.cacheWriteTokens"),
    ],
)
@pytest.mark.parametrize(
    ("counts", "prompt"),
    [
        (used(900), 900),
        (used(900) | {"llm.usage.total_tokens": 901}, 900),
        (used(900) | {"llm.usage.total_tokens": 1401}, 1400),
        (used(10), 510),
    ],
)
def test_cached_tokens_inside_or_outside_the_input(opened, read, write, counts, prompt):
    totals = opened(span("a", None, 0, 1, CHAT | counts | {read: 400, write: 100})).totals()
    assert [totals[f"{name}_tokens"] for name in ("input", "cache_read", "cache_write")] == [prompt, 400, 100]


def test_one_span_with_the_cache_outside_speaks_for_its_like(opened):
    cached = {"gen_ai.usage.cache_read_tokens": 400}
    session = opened(
        span("a", None, 0, 1, SONNET | used(900) | cached),
        span("b", None, 2, 3, SONNET | used(10) | cached),
        span("c", None, 4, 5, SONNET | used(900) | cached | {"gen_ai.request.model": "gpt-5"}),
    )
    assert session.requests["input_tokens"].tolist() == [1300, 410, 900]


@pytest.mark.parametrize("name", ["llm.cost.total", "operation.cost", "gen_ai.cost.total_cost"])
def test_a_recorded_cost(opened, name):
    costs = opened(
        span("a", None, 0, 1, SONNET | used(9) | {name: 0.25, "gen_ai.cost.input_cost": 0.1})
    ).costs()
    assert costs[["cost_usd", "source"]].values.tolist() == [[0.25, "recorded"]]


def test_the_tier_that_served_wins_over_the_one_asked_for(opened):
    asked = CHAT | used(9) | {"openai.request.service_tier": "priority"}
    session = opened(
        span("a", None, 0, 1, asked),
        span("b", None, 2, 3, asked | {"gen_ai.openai.response.service_tier": "default"}),
    )
    assert session.requests["service_tier"].tolist() == ["priority", "default"]


def test_a_one_hour_write_is_a_dearer_part_of_the_write(opened):
    written = SONNET | used(5000) | {"gen_ai.usage.cache_write.input_tokens": 4000}
    hour = {"anthropic.usage.cache_creation.ephemeral_1h_input_tokens": 4000}
    short, long = opened(span("a", None, 0, 1, written), span("b", None, 2, 3, written | hour)).costs()[
        "cache_write_usd"
    ]
    assert long / short == pytest.approx(1.6)


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ({"error.type": "asyncio.exceptions.CancelledError"}, "cancelled"),
        ({"error.type": "AbortError"}, "cancelled"),
        ({"gen_ai.tool.call.result": "The tool call was denied."}, "cancelled"),
        ({"error.type": "PermissionError", "gen_ai.tool.call.result": "Permission denied"}, "error"),
        ({"error.type": "OrderAlreadyCancelledError"}, "error"),
    ],
)
def test_a_call_that_a_person_stopped_is_no_failure(opened, attributes, status):
    session = opened(
        span("a", None, 0, 1, CHAT | used(9)),
        span("b", None, 2, 3, {"gen_ai.tool.name": "look"} | attributes),
    )
    assert (session.tools["status"].tolist(), session.totals()["tool_errors"]) == (
        [status],
        status == "error",
    )


def test_an_interrupted_request_keeps_what_it_used(opened):
    session = opened(span("a", None, 0, 1, CHAT | used(9) | {"error.type": "KeyboardInterrupt"}))
    assert session.requests[["status", "input_tokens"]].values.tolist() == [["cancelled", 9]]
    assert session.turns["status"].tolist() == ["cancelled"]


def test_results_pair_by_order_with_calls_that_have_only_an_items_id(opened):
    asked = [user("Look twice."), said("", "fc_1", "fc_2")]
    session = opened(
        span("a", None, 0, 1, talk(asked[:1], asked[1])),
        span(
            "b", None, 2, 3, talk([*asked, result("call_x", "Oak"), result("call_y", "Elm")], said("Done."))
        ),
    )
    assert session.tools[["call_id", "result_preview"]].values.tolist() == [["fc_1", "Oak"], ["fc_2", "Elm"]]
    assert not session.records["inherited"].any()


@pytest.mark.parametrize(
    "first_chunk",
    [{"ai.response.msToFirstChunk": 250}, {"gen_ai.client.operation.time_to_first_chunk": 0.25}],
)
def test_vercels_vocabulary(opened, first_chunk):
    call = {"toolCallId": "c1", "toolName": "look", "input": {"at": "sky"}}
    answer = {"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": "Blue"}}
    sent = [
        user("What colour?"),
        {"role": "assistant", "content": [{"type": "tool-call"} | call]},
        {"role": "tool", "content": [answer]},
    ]

    def step(name, start, count, reply):
        own = {"ai.operationId": "ai.streamText.doStream", "ai.prompt.messages": json.dumps(sent[:count])}
        counts = {
            "ai.usage.inputTokens": 50,
            "ai.usage.inputTokenDetails.cacheReadTokens": 20,
            "ai.response.msToFinish": 500,
        }
        return span(name, "run", start, start + 1000, own | counts | first_chunk | reply)

    tool = {"ai.operationId": "ai.toolCall", "ai.toolCall.name": "look", "ai.toolCall.id": "c1"}
    session = opened(
        span("run", None, 0, 3000, {"ai.operationId": "ai.streamText", "ai.usage.inputTokens": 100}),
        step("a", 0, 1, {"ai.response.toolCalls": json.dumps([call])}),
        span("tool", "a", 600, 900, tool),
        step("b", 2000, 3, {"ai.response.text": "It is blue."}),
    )
    assert shown(session) == [
        ("user", "What colour?"),
        ("assistant", "look"),
        ("tool", '{"at":"sky"}'),
        ("assistant", "It is blue."),
    ]
    figures = session.requests[["input_tokens", "cache_read_tokens", "ttft_ms", "duration_ms"]]
    assert figures.values.tolist() == [[50, 20, 250, 500]] * 2
    assert session.tools[["result_preview", "duration_ms"]].values.tolist() == [["Blue", 300]]


def printed(number, name, attributes, **status):
    return {
        "name": name,
        "context": {"trace_id": "0x" + "ab" * 16, "span_id": f"0x{number:016x}"},
        "parent_id": None if number == 1 else f"0x{1:016x}",
        "start_time": f"2026-10-01T09:00:0{number}.000000Z",
        "end_time": f"2026-10-01T09:00:0{number}.250500Z",
        "status": {"status_code": "UNSET"} | status,
        "attributes": attributes,
        "events": [
            {
                "name": "exception",
                "timestamp": "2026-10-01T09:00:03Z",
                "attributes": {"exception.type": "Fog"},
            }
        ],
        "resource": {"attributes": {"session.id": "walk-7"}},
    }


SPANS = [
    printed(2, "chat", CHAT | used(9)),
    printed(3, "look", {"gen_ai.tool.name": "look"}, status_code="ERROR", description="Too dark"),
    printed(1, "run", {"gen_ai.operation.name": "invoke_agent"}),
]
INDENTED = [json.dumps(each, indent=4) for each in SPANS]


@pytest.mark.parametrize(
    ("text", "problems"),
    [
        ("\n".join(INDENTED), 0),
        ("\n".join(INDENTED).replace("\n", "\r\n"), 0),
        ("\n".join(map(json.dumps, SPANS)), 0),
        (json.dumps(SPANS, indent=2), 0),
        ("\n".join(["Starting.", INDENTED[0], "It is dark.", *INDENTED[1:]]), 2),
        ("\n".join([INDENTED[0], "It is dark.", *INDENTED[1:]]), 1),
    ],
    ids=["printed", "on Windows", "as lines", "as an array", "after other output", "around other output"],
)
def test_the_console_exporters_spans(text, problems, tmp_path):
    (tmp_path / "spans.json").write_bytes(text.encode() + b"\n")
    session = tl.open(tmp_path / "spans.json")
    assert "walk-7" in repr(session)
    assert session.requests[["input_tokens", "duration_ms"]].values.tolist() == [[9, 250.5]]
    assert session.agents["label"].tolist() == ["run"]
    detail = session.detail(session.tools["key"][0])
    assert (detail["error"]["code"], detail["error"]["message"], detail["raw"]) == (
        "Fog",
        "Too dark",
        [SPANS[1]],
    )
    assert len(session.problems) == problems
