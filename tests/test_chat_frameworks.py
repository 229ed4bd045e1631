"""Lists of messages as SDKs and agent frameworks keep them."""

from dataclasses import dataclass
from types import SimpleNamespace

import pytest

import trajledger as tl

ASK = {"role": "user", "content": "Hi"}
CLAUDE = "claude-sonnet-4-5"
HOUR = {"ephemeral_1h_input_tokens": 100_000}


def tokens(session):
    names = ("input", "cache_read", "cache_write", "output", "reasoning")
    return [session.totals()[f"{name}_tokens"] for name in names]


def calls(session):
    details = map(session.detail, session.tools["key"])
    return [
        (it["arguments"], it["result"], status)
        for it, status in zip(details, session.tools["status"], strict=True)
    ]


def replies(session):
    details = map(session.detail, session.records.query("kind == 'assistant'")["key"])
    return [(it["reasoning"], it["text"]) for it in details]


def claude(model=CLAUDE, **usage):
    return {"role": "assistant", "content": "ok", "model": model, "usage": {"input_tokens": 0} | usage}


def completion(usage, model="gpt-5", **more):
    choices = [{"message": {"role": "assistant", "content": "ok"}}]
    return {"model": model, "choices": choices, "usage": {"completion_tokens": 0} | usage, **more}


def chained(content="ok", **more):
    return {"type": "ai", "content": content, "additional_kwargs": {}, **more}


def chained_bill(details, **facts):
    used = {"input_tokens": 100_000, "output_tokens": 0, "input_token_details": details}
    return chained(usage_metadata=used, response_metadata=facts)


def pydantic(kind, *parts, **more):
    return {"kind": kind, "parts": [{"part_kind": name, **part} for name, part in parts], **more}


@pytest.mark.parametrize(
    ("reply", "dollars"),
    [
        (claude(cache_creation_input_tokens=100_000, cache_creation=HOUR), 0.6),
        (claude(input_tokens=100_000, inference_geo="us"), 0.33),
        (claude(input_tokens=100_000, service_tier="batch"), 0.15),
        (claude(input_tokens=100_000, server_tool_use={"web_search_requests": 2}), 0.32),
        (completion({"prompt_tokens": 100_000}, service_tier="default"), 0.125),
        (completion({"prompt_tokens": 100_000}, service_tier="flex"), 0.0625),
        (completion({"prompt_tokens": 100_000}, service_tier="priority"), 0.25),
        (
            completion(
                {
                    "prompt_tokens": 100_000,
                    "cache_creation_input_tokens": 100_000,
                    "prompt_tokens_details": {"cache_creation_token_details": HOUR},
                },
                CLAUDE,
            ),
            0.6,
        ),
        (chained_bill({"cache_creation": 0, **HOUR}, model=CLAUDE), 0.6),
        (chained_bill({"cache_creation": 0, "ephemeral_5m_input_tokens": 100_000}, model=CLAUDE), 0.375),
        (chained_bill({}, model=CLAUDE, usage={"inference_geo": "us"}), 0.33),
        (chained_bill({"priority": 0, "priority_cache_read": 100_000}, model="gpt-5"), 0.025),
        (pydantic("response", ("text", {"content": "ok"}), usage={"input_tokens": 9, "cost": "0.5"}), 0.5),
    ],
)
def test_a_price_follows_the_terms_of_the_request(reply, dollars):
    assert tl.open([ASK, reply | {"timestamp": "2026-12-01"}]).turns["cost_usd"].item() == pytest.approx(
        dollars
    )


def test_fast_mode_costs_double():
    sessions = (
        tl.open([ASK, claude("claude-opus-5-5", input_tokens=999, speed=it)]) for it in ("fast", None)
    )
    fast, standard = (session.turns["cost_usd"].item() for session in sessions)
    assert fast == pytest.approx(2 * standard)


def test_a_sum_of_langchains_chunks_is_a_reply_with_its_arguments():
    streamed = [{"type": "tool_use", "id": "c", "name": "look", "input": {}, "partial_json": '{"at": 1}'}]
    reply = chained(
        streamed, type="AIMessageChunk", tool_calls=[{"id": "c", "name": "look", "args": {"at": 1}}]
    )
    session = tl.open([ASK, reply, chained("Sun.", type="ToolMessageChunk", tool_call_id="c")])
    assert (len(session.requests), calls(session)) == (1, [({"at": 1}, "Sun.", "ok")])


@pytest.mark.parametrize(
    "reply",
    [
        chained([{"type": "reasoning", "reasoning": "Hm."}, "ok"]),
        chained([{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}, "ok"]),
        chained(additional_kwargs={"reasoning": {"type": "reasoning", "summary": [{"text": "Hm."}]}}),
        chained(additional_kwargs={"reasoning_content": "Hm."}),
        {"lc": 1, "kwargs": {"type": "ai", "content": [{"type": "thinking", "thinking": "Hm."}, "ok"]}},
    ],
)
def test_langchains_reasoning(reply):
    assert replies(tl.open([ASK, reply])) == [("Hm.", "ok")]


def test_geminis_response_in_snake_case():
    counts = {"prompt": 50, "cached_content": 20, "candidates": 4, "thoughts": 6}
    reply = {
        "candidates": [{"content": {"role": "model", "parts": [{"text": "ok"}]}, "finish_reason": "STOP"}],
        "model_version": "gemini-2.5-pro",
        "usage_metadata": {f"{name}_token_count": value for name, value in counts.items()},
    }
    session = tl.open([ASK, reply, reply])
    assert (tokens(session), list(session.requests["model"])) == (
        [100, 40, None, 20, 12],
        ["gemini-2.5-pro"] * 2,
    )


def test_geminis_chunks_are_one_reply():
    parts = [{"text": "H", "thought": True}, {"text": "m.", "thought": True}, *[{"text": "ha"}] * 3]
    chunks = [{"role": "model", "parts": [part]} for part in parts]
    session = tl.open([ASK, *chunks, ASK, chunks[-1], 7])
    assert (len(session.requests), replies(session)) == (2, [("Hm.", "hahaha"), (None, "ha")])
    assert "entry 8 " in session.problems.iloc[0, -1]


@pytest.mark.parametrize(("given", "total"), [(60, 105), (100, 105)])
def test_bedrocks_input_has_the_cache_once(given, total):
    usage = {"inputTokens": given, "outputTokens": 5, "totalTokens": total}
    usage |= {"cacheReadInputTokens": 30, "cacheWriteInputTokens": 10}
    said = {"role": "assistant", "content": [{"text": "ok"}]}
    for reply in (said | {"metadata": {"usage": usage}}, {"output": {"message": said}, "usage": usage}):
        assert tokens(tl.open([ASK, reply])) == [100, 30, 10, 5, None]


def test_a_whole_response_of_openai_is_one_reply():
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "ok"}]},
        {"type": "function_call", "id": "fc", "call_id": "c", "name": "look", "arguments": '{"at": 1}'},
    ]
    usage = {"input_tokens": 50, "input_tokens_details": {"cached_tokens": 20}, "output_tokens": 4}
    reply = {"object": "response", "instructions": "Be brief.", "output": output, "usage": usage}
    session = tl.open([ASK, reply, {"type": "function_call_output", "call_id": "c", "output": "Sun."}])
    assert (tokens(session), replies(session)) == ([50, 20, None, 4, None], [("Hm.", "ok")])
    assert calls(session) == [({"at": 1}, "Sun.", "ok")]
    assert session.model_input(session.requests["key"].item()).system == "Be brief."


def test_pydantic_ais_messages():
    def at(second):
        return f"2026-12-01T00:00:0{second}Z"

    def tool(call, **more):
        return {"tool_name": "look", "tool_call_id": call, **more}

    picture = {"kind": "binary", "media_type": "image/png", "data": "-_8="}
    session = tl.open(
        [
            pydantic(
                "request",
                ("system-prompt", {"content": "Plan."}),
                ("user-prompt", {"content": ["Hi", picture], "timestamp": at(0)}),
                instructions="Be brief.",
            ),
            pydantic(
                "response",
                ("thinking", {"content": "Hm."}),
                *[("tool-call", tool(call, args={"at": call})) for call in "abcd"],
                usage={"input_tokens": 50, "cache_read_tokens": 20, "output_tokens": 4},
                model_name=CLAUDE,
                request_timestamp=at(1),
                timestamp=at(2),
                duration="PT2S",
            ),
            pydantic(
                "request",
                ("tool-return", tool("a", content=[{"sun": 1}], timestamp=at(4))),
                ("retry-prompt", tool("b", content="No.")),
                ("tool-return", tool("c", content="Again.", outcome="retried")),
                ("tool-return", tool("d", content="Denied.", outcome="denied")),
                ("retry-prompt", {"content": "Not valid.", "tool_name": None, "tool_call_id": "e"}),
                instructions="Be brief.",
            ),
            pydantic("request"),
            pydantic("response", ("text", {"content": "ok"}), timestamp=at(6)),
        ]
    )
    assert calls(session) == [
        ({"at": "a"}, '[{"sun":1}]', "ok"),
        ({"at": "b"}, "No.", "error"),
        ({"at": "c"}, "Again.", "error"),
        ({"at": "d"}, "Denied.", "cancelled"),
    ]
    assert (tokens(session), replies(session)) == ([50, 20, None, 4, None], [("Hm.", None), (None, "ok")])
    request = session.requests.iloc[0]
    assert (request["model"], request["duration_ms"], session.tools["duration_ms"][0]) == (CLAUDE, 2000, 1000)
    assert (session.turns["prompt"].tolist(), len(session.problems)) == (["Hi"], 0)
    assert session.model_input(request["key"]).system == "Be brief.\n\nPlan."
    assert len(session.detail(session.records.query("kind == 'user'")["key"].item())["images"]) == 1


def test_smolagents_calls_are_read_from_its_text():
    def called(*ids):
        listed = [{"id": it, "function": {"name": "look", "arguments": {"at": it}}} for it in ids]
        return f"Calling tools:\n{listed}"

    said = [
        ("user", "New task:\nHi"),
        ("assistant", "The plan."),
        ("user", "Now proceed and carry out this plan."),
        ("tool-call", called("a", "b")),
        ("tool-response", "Observation:\nSun.\nRain."),
        ("tool-response", "Error:\nNo call was made."),
        ("assistant", "Again."),
        ("tool-call", called("c")),
        ("tool-response", "Observation:\nLogs."),
        ("tool-response", "Call id: c\nError:\nNo."),
    ]
    session = tl.open([{"role": role, "content": [{"type": "text", "text": text}]} for role, text in said])
    assert calls(session) == [
        ({"at": "a"}, "Sun.\nRain.", "ok"),
        ({"at": "b"}, "Sun.\nRain.", "ok"),
        ({"at": "c"}, "No.", "error"),
    ]
    assert (session.turns["prompt"].tolist(), len(session.requests), len(session.problems)) == (["Hi"], 3, 0)


def test_a_runs_result_and_its_items_give_their_messages():
    @dataclass
    class Item:
        agent: object

        def to_input_item(self):
            return {"role": "assistant", "content": "ok"}

    talk = [ASK, {"role": "assistant", "content": "ok"}]
    other = [ASK, {"role": "assistant", "content": "no"}] * 2
    runs = [SimpleNamespace(to_input_list=lambda: talk), SimpleNamespace(all_messages=lambda: other)]
    assert [len(tl.open(each).requests) for each in (*runs, [Item(object())])] == [1, 2, 1]
    assert sorted(tl.scan(runs).sessions["requests"]) == [1, 2]


@pytest.mark.parametrize(
    ("state", "status"), [("complete", "ok"), ("interrupted", "cancelled"), ("incomplete", "unfinished")]
)
def test_a_stream_of_pydantic_ai_that_broke_off(state, status):
    reply = pydantic("response", ("text", {"content": "He"}), state=state, usage={"input_tokens": 9})
    session = tl.open([pydantic("request", ("user-prompt", {"content": "Hi"})), reply])
    assert session.requests[["status", "input_tokens"]].values.tolist() == [[status, 9]]
    assert session.turns["status"].tolist() == [status]
