"""Model calls whose spans do not say so, and the keys that their traces had before."""

from dataclasses import replace

import pytest

import trajledger as tl
from tests.test_otlp import AGENT, CHAT, TOOL, opened, result, said, shown, span, talk, used, user
from tests.test_otlp_frameworks import written

__all__ = ["opened", "written"]
ASKED, SILENT = user("Which trees?"), {"role": "assistant", "parts": []}
STORY = [("user", "Which trees?"), ("assistant", "look"), ("tool", "{}"), ("assistant", "Oak.")]


def raw(name, start, provider, fields):
    attributes = {f"llm.{provider}.{field}": str(value) for field, value in fields.items()}
    return replace(span(name, "run", start, start + 10, attributes), name="raw_gen_ai_request")


def openai(sent, reply, tokens):
    usage = {"prompt_tokens": tokens, "completion_tokens": 1, "prompt_tokens_details": {"cached_tokens": 40}}
    return {"messages": sent, "choices": [{"message": reply}], "model": "gpt-5", "usage": usage}


def anthropic(sent, reply, tokens):
    usage = {"input_tokens": tokens - 40, "output_tokens": 1, "cache_read_input_tokens": 40}
    return {"messages": sent, **reply, "model": "claude-sonnet-4-5", "usage": usage}


def gemini(sent, reply, tokens):
    usage = {"promptTokenCount": tokens, "candidatesTokenCount": 1, "cachedContentTokenCount": 40}
    return {"contents": sent, "candidates": [{"content": reply}], "usageMetadata": usage}


def says(role, holder, part):
    return {"role": role, holder: [part]}


USES = says("assistant", "content", {"type": "tool_use", "id": "c1", "name": "look", "input": {}})
ANSWERS = says("user", "content", {"type": "tool_result", "tool_use_id": "c1", "content": "Oak"})
OPENS, LOOK = says("user", "parts", {"text": "Which trees?"}), {"name": "look", "args": {}}
GEMINIS = [
    OPENS,
    says("model", "parts", {"function_call": LOOK}),
    says("user", "parts", {"function_response": {"name": "look", "response": "Oak"}}),
]
EXCHANGES = {
    "openai": (
        openai([ASKED], said("", "c1"), 100),
        openai([ASKED, said("", "c1"), result("c1", "Oak")], said("Oak."), 200),
    ),
    "anthropic": (
        anthropic([ASKED], USES, 100),
        anthropic([ASKED, USES, ANSWERS], {"role": "assistant", "content": "Oak."}, 200),
    ),
    "gemini": (
        gemini([OPENS], says("model", "parts", {"functionCall": LOOK}), 100),
        gemini(GEMINIS, says("model", "parts", {"text": "Oak."}), 200),
    ),
}
FIRST = talk([ASKED], SILENT) | used(100)
LAST = talk([ASKED, SILENT, result("c1", "Oak")], said("Oak.")) | used(200)


def requests_to(provider="openai"):
    return [raw(f"r{n}", 10 + 20 * n, provider, it) for n, it in enumerate(EXCHANGES[provider])]


def keys_of(session):
    return {*session.records["key"], *session.requests["key"]}


def as_plain(spans):
    return [replace(it, name="other") if it.name == "raw_gen_ai_request" else it for it in spans]


@pytest.mark.parametrize("provider", EXCHANGES)
@pytest.mark.parametrize("held", [LAST, FIRST, {}], ids=["the last", "an earlier one", "none"])
def test_each_request_that_litellm_wrote_over_counts(opened, provider, held):
    spans = [*requests_to(provider), span("run", None, 0, 99, held)]
    before, session = keys_of(opened(*as_plain(spans))), opened(*spans)
    assert shown(session) == STORY
    figures = session.requests[["input_tokens", "cache_read_tokens", "duration_ms"]]
    assert figures.values.tolist() == [[100, 40, 10], [200, 40, 10]]
    assert session.tools["result_preview"].tolist() == ["Oak"]
    assert [len(session.model_input(key).messages) for key in session.requests["key"]] == [1, 3]
    assert session.problems.empty
    assert not held or before <= keys_of(session)


def test_a_prompt_and_a_tool_keep_their_keys(opened):
    history = [ASKED, said("", "c1"), result("c1", "Oak"), said("Oak."), user("Sure?")]
    spans = [
        *requests_to(),
        span("t", "run", 22, 25, TOOL | {"gen_ai.tool.name": "look"}),
        raw("r2", 50, "openai", openai(history, said("Yes."), 300)),
        span("run", None, 0, 99, talk([ASKED, SILENT, *history[2:]], said("Yes.")) | used(300)),
    ]
    before = opened(*as_plain(spans))
    old = before.records.query("kind == 'user' or kind == 'tool'").set_index("key")["kind"].to_dict()
    session = opened(*spans)
    assert session.records.query("kind == 'user' or kind == 'tool'").set_index("key")["kind"].to_dict() == old
    assert session.tools["duration_ms"].tolist() == [3]


def test_requests_with_one_input_have_keys_of_their_own(opened):
    tries = [raw(f"r{n}", 20 * n + 1, "openai", openai([ASKED], said(f"Try {n}"), 100)) for n in range(3)]
    session = opened(*tries, span("run", None, 0, 99, talk([ASKED], said("Try 2")) | used(100)))
    assert session.records["key"].is_unique
    assert session.totals()["input_tokens"] == 300


@pytest.mark.parametrize(("count", "statuses"), [(1, ["ok", "error"]), (2, ["ok", "error", "ok"])])
def test_a_failure_in_litellms_parent_follows_what_succeeded(opened, count, statuses):
    session = opened(*requests_to()[:count], span("run", None, 0, 99, LAST | {"error.type": "Timeout"}))
    assert session.requests["status"].tolist() == statuses
    assert session.totals()["input_tokens"] == [100, 300][count - 1]
    assert session.tools["result_preview"].tolist() == ["Oak"]
    assert session.detail(session.records.query("status == 'error'")["key"].item())["text"] is None


def test_litellms_streams_are_requests_and_their_lost_tokens_a_problem(opened):
    asked = [{"messages": each["messages"]} for each in EXCHANGES["openai"]]
    session = opened(
        raw("a", 1, "openai", asked[0]), raw("b", 21, "openai", asked[1]), span("run", None, 0, 99, LAST)
    )
    assert shown(session)[2:] == STORY[2:]
    assert (session.totals()["requests"], session.totals()["requests_without_usage"]) == (2, 1)
    assert "not all have their tokens" in session.problems["cause"].item()


@pytest.mark.parametrize("order", [1, -1])
def test_litellms_own_span_is_one_request(opened, order):
    session = opened(*[span("run", None, 10, 20, FIRST), requests_to()[0]][::order])
    assert session.requests["input_tokens"].tolist() == [100]


@pytest.mark.parametrize("held", [LAST, {}])
def test_a_raw_request_that_another_library_reports_counts_once(written, held):
    model = {"gen_ai.request.model": "gpt-5"}
    theirs = [span("a", "run", 11, 19, FIRST | model), span("b", "run", 31, 39, LAST | model)]
    ours = [*requests_to(), span("run", None, 0, 99, held)]
    session = tl.open(written(*(("openai", it) for it in theirs), *(("litellm", it) for it in ours)))
    assert session.requests["input_tokens"].tolist() == [100, 200]


def test_an_input_without_its_calls_is_no_compaction(opened):
    later = talk([ASKED, SILENT, result("c1", "Oak"), said("Oak."), user("Sure?")], said("Yes."))
    session = opened(*requests_to(), span("run", None, 0, 99, LAST), span("next", None, 100, 110, later))
    assert shown(session) == [*STORY, ("user", "Sure?"), ("assistant", "Yes.")]


BROKEN = {"gen_ai.request.model": "gpt-5", "gen_ai.is_streaming": True, "error.type": "APIConnectionError"}


def test_openllmetrys_broken_stream_is_a_failed_request_and_keeps_its_event(opened):
    session = opened(span("a", None, 0, 1, CHAT | used(9)), span("b", None, 2, 3, BROKEN))
    assert session.requests["status"].tolist() == ["ok", "error"]
    assert session.turns["status"].tolist() == ["error"]
    assert session.records.query("kind == 'event'")["key"].item().startswith("main/span:")


@pytest.mark.parametrize("parent", ["a", None])
def test_a_broken_stream_that_another_library_reports_counts_once(written, parent):
    theirs = "langchain", span("a", None, 0, 9, CHAT | BROKEN)
    before = keys_of(tl.open(written(theirs)))
    session = tl.open(written(("openai", span("b", parent, 2, 3, BROKEN)), theirs))
    assert set(session.requests["key"]) < before


def test_a_broken_stream_does_not_rename_its_agent(opened):
    spans = [
        span("a", None, 0, 1, CHAT | used(9)),
        span("sub", None, 2, 9, AGENT),
        span("c", "sub", 6, 7, CHAT | used(9)),
    ]
    spans = [span("top", None, 0, 9, AGENT), *(replace(it, parent=it.parent or "top") for it in spans)]
    before, session = keys_of(opened(*spans)), opened(*spans, span("b", "sub", 3, 4, BROKEN))
    assert before < keys_of(session)
    assert session.agents["requests"].tolist() == [1, 2]
