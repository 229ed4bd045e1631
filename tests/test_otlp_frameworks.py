"""Traces of agent frameworks, which report a call twice or keep its parts in places of their own."""

import json
from dataclasses import replace

import pytest

import trajledger as tl
from scripts.logs.otlp.wire import as_lines
from tests.test_otlp import AGENT, CHAT, TOOL, opened, result, said, shown, span, talk, used, user

__all__ = ["opened"]
ASKED = [user("Which trees?")]
COUNTS = used(90, 7) | {"gen_ai.request.model": "claude-sonnet-4-5"}


def looks(*calls):
    listed = [{"id": id_, "name": "look", "arguments": {"at": place}} for id_, place in calls]
    return {"role": "assistant", "tool_calls": listed}


def framework(name, start, end, reply=None, more=None):
    own = talk(ASKED, reply or said(f"Answer {name}")) | COUNTS | (more or {})
    return "framework", span(name, "chain", start, end, own)


def sdk(name, start, end, more=None):
    own = CHAT | COUNTS | {"gen_ai.response.id": name} | (more or {})
    return "sdk", replace(span(name, None, start, end, own), trace=name)


@pytest.fixture
def written(tmp_path):
    def write(*scoped):
        lines = (as_lines([it]).replace(b'"scripted"', json.dumps(scope).encode()) for scope, it in scoped)
        (tmp_path / "traces.jsonl").write_bytes(b"".join(lines))
        return tmp_path / "traces.jsonl"

    return write


DATED = {"gen_ai.response.model": "claude-sonnet-4-5-20250929"}
REPORTS = {
    "one has the id and the other the messages": ([framework("a", 0, 9), sdk("x", 1, 8, DATED)], 1),
    "parallel calls, each reported twice": (
        [framework("a", 0, 8), framework("b", 2, 9), sdk("x", 1, 6), sdk("y", 3, 7)],
        2,
    ),
    "parallel calls of one library": ([framework("a", 0, 9), ("framework", sdk("x", 1, 8)[1])], 2),
    "one library's calls to two models, with one reply": (
        [
            framework("a", 0, 9, said("Yes")),
            framework("b", 1, 8, said("Yes"), {"gen_ai.request.model": "o3"}),
        ],
        2,
    ),
    "one library's calls with two prompts and one reply": (
        [framework("a", 0, 9, said("Yes")), framework("b", 1, 8, said("Yes"), talk([user("Elm?")]))],
        2,
    ),
    "two inside one": ([framework("a", 0, 9), sdk("x", 1, 7), sdk("y", 2, 8)], 2),
    "they only overlap": ([framework("a", 0, 6), sdk("x", 3, 9)], 2),
    "another model": ([framework("a", 0, 9), sdk("x", 1, 8, {"gen_ai.request.model": "gpt-5"})], 2),
    "another count": ([framework("a", 0, 9), sdk("x", 1, 8, used(90, 8))], 2),
    "another id": ([framework("a", 0, 9, more={"gen_ai.response.id": "z"}), sdk("x", 1, 8)], 2),
    "another reply": ([framework("a", 0, 9), sdk("x", 1, 8, talk(ASKED, said("Elm")))], 2),
    "the same calls under other ids": (
        [framework("a", 0, 9, looks(("call_1", "up"))), sdk("x", 1, 8, talk(ASKED, looks(("fc_1", "up"))))],
        1,
    ),
    "other calls": (
        [framework("a", 0, 9, looks(("call_1", "up"))), sdk("x", 1, 8, talk(ASKED, looks(("fc_1", "in"))))],
        2,
    ),
}


@pytest.mark.parametrize(("spans", "requests"), REPORTS.values(), ids=REPORTS)
def test_reports_with_equal_counts(written, spans, requests):
    found = tl.scan(written(*spans)).requests
    assert (len(found), found["input_tokens"].sum()) == (requests, 90 * requests)


def test_two_reports_fill_each_others_gaps(written):
    facts = {"anthropic.response.service_tier": "priority", "anthropic.message.stop_reason": "max_tokens"}
    prompt = tl.open(written(framework("a", 0, 9))).records["key"][0]
    reply = tl.open(written(sdk("x", 1, 8))).records["key"][0]
    session = tl.open(written(framework("a", 0, 9), sdk("x", 1, 8, facts)))
    assert session.records["key"].tolist() == [prompt, reply]
    assert shown(session) == [("user", "Which trees?"), ("assistant", "Answer a")]
    assert session.requests[["service_tier", "stop_reason"]].values.tolist() == [["priority", "max_tokens"]]


def test_a_prompt_keeps_the_key_of_the_first_span_that_shows_it(written):
    outer = framework("a", 0, 9, looks(("call_1", "up")))
    inner = sdk("x", 1, 8, talk(ASKED, looks(("fc_1", "up"))))
    prompt = tl.open(written(outer)).records["key"][0]
    assert tl.open(written(outer, inner)).records["key"][0] == prompt


def test_logfires_streams_end_with_their_logs(opened):
    def log(name, time, prompt, tokens):
        own = talk([user(prompt)], said(name)) | used(tokens) | {"logfire.span_type": "log"}
        return span(name, "run", time, time, own)

    starts = [span("a", "run", 0, 2, talk([user("Oak?")])), span("b", "run", 1, 3, talk([user("Elm?")]))]
    keys = opened(*starts).requests["key"].tolist()
    requests = opened(*starts, log("x", 50, "Oak?", 10), log("y", 71, "Elm?", 20)).requests
    assert requests[["input_tokens", "duration_ms"]].values.tolist() == [[10, 50], [20, 70]]
    assert requests["key"].tolist() == keys


@pytest.mark.parametrize(
    ("model", "more", "figures"),
    [
        ("gemini-2.5-pro", {}, [90, 37, 30]),
        ("gemini-2.5-pro", {"gen_ai.usage.cached_tokens": 30}, [90, 37, 30]),
        ("grok-4", {"gen_ai.usage.reasoning_tokens": 30}, [90, 37, 30]),
        ("claude-sonnet-4-5", {}, [90, 7, None]),
    ],
)
def test_reasoning_that_only_the_total_holds(opened, model, more, figures):
    own = CHAT | used(90, 7) | {"gen_ai.usage.total_tokens": 127, "gen_ai.request.model": model}
    totals = opened(span("a", None, 0, 1, own | more)).totals()
    assert [totals[f"{name}_tokens"] for name in ("input", "output", "reasoning")] == figures


@pytest.mark.parametrize("wrap", [lambda it: {"data": it}, lambda it: {"output": {"kwargs": it}}])
def test_a_failure_that_a_langchain_tool_handles(opened, wrap):
    def run(call_id, start, content, status):
        message = {"type": "tool", "content": content, "tool_call_id": call_id, "status": status}
        own = {"tool.name": "look", "output.value": json.dumps(wrap(message))}
        return span(call_id, None, start, 9, TOOL | own)

    session = opened(
        span("a", None, 0, 1, talk(ASKED, looks(("c1", "up"), ("c2", "in")))),
        run("c2", 2, "Too dark", "error"),
        run("c1", 3, "Oak", "success"),
    )
    assert session.tools[["status", "result_preview"]].values.tolist() == [
        ["ok", "Oak"],
        ["error", "Too dark"],
    ]


def test_strands_blocks_in_events(opened):
    def event(name, blocks, field="content"):
        return f"gen_ai.{name}", 0, {field: json.dumps(blocks)}

    def answer(call_id, part):
        return {"toolResult": {"toolUseId": call_id, "content": [part]}}

    asked = event("user.message", [{"text": "Which trees?"}])
    calls = [{"toolUse": {"toolUseId": it, "name": "look", "input": {"at": it}}} for it in ("up", "in")]
    thought = {"reasoningContent": {"reasoningText": {"text": "Look first."}}}
    later = [
        event("assistant.message", [thought, *calls]),
        event("tool.message", [answer("up", {"text": "Oak"}), answer("in", {"json": {"elms": 2}})]),
        event("choice", [{"text": "Two kinds."}], "message"),
    ]
    first = span("a", None, 0, 1, CHAT, events=[asked, event("choice", [thought, *calls], "message")])
    session = opened(first, span("b", None, 4, 5, CHAT, events=[asked, *later]))
    assert shown(session) == [
        ("user", "Which trees?"),
        ("assistant", "Look first."),
        ("tool", '{"at":"up"}'),
        ("tool", '{"at":"in"}'),
        ("assistant", "Two kinds."),
    ]
    assert session.tools["result_preview"].tolist() == ["Oak", '{"elms":2}']
    again = [asked, *later[:2], event("assistant.message", [{"text": "Two."}]), asked]
    keys = opened(span("c", None, 6, 7, CHAT, events=again)).records.query("kind == 'user'")["key"]
    assert [key.rpartition(":")[2] for key in keys] == ["0", "4"]
    events = [event("tool.message", {"at": "in"}), event("choice", [{"text": "Elm"}], "message")]
    session = opened(first, span("t", None, 2, 3, TOOL | {"gen_ai.tool.name": "look"}, events=events))
    assert session.tools["result_preview"].fillna("").tolist() == ["", "Elm"]


def test_litellms_calls_and_counts(opened):
    silent = {"role": "assistant", "parts": []}
    own = COUNTS | {
        "gen_ai.completion.0.function_call.name": "look",
        "gen_ai.completion.0.function_call.arguments": '{"at":"up"}',
        "metadata.usage_object": str({"prompt_tokens_details": {"audio_tokens": None, "cached_tokens": 40}}),
    }
    last = talk([*ASKED, silent, result("c1", "Oak")], said("Oak.")) | {"llm.finish_reason": "stop"}
    session = opened(span("a", None, 0, 1, talk(ASKED, silent) | own), span("b", None, 2, 3, last | own))
    assert session.tools[["name", "result_preview"]].values.tolist() == [["look", "Oak"]]
    assert session.requests["cache_read_tokens"].tolist() == [40, 40]


@pytest.mark.parametrize("requests", [1, 2])
def test_requests_that_litellm_wrote_over_are_noted(opened, requests):
    raw = [replace(span(f"r{n}", "a", n, n + 1, {}), name="raw_gen_ai_request") for n in range(requests)]
    problems = opened(span("a", None, 0, 9, CHAT | COUNTS), *raw).problems.to_csv()
    assert problems.count("LiteLLM wrote") == problems.count("wrote 2 requests") == requests - 1


def as_json(values):
    return {name: json.dumps(value) for name, value in values.items()}


THOUGHT = {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look first."}]}
ITEM = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "look", "arguments": '{"at":"up"}'}
OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "Oak"}
STORY = [("user", "Which trees?"), ("assistant", "look"), ("tool", '{"at":"up"}'), ("assistant", "Oak.")]


@pytest.mark.parametrize(
    ("first", "second", "reply"),
    [
        (
            {"raw_input": ASKED, "response": {"output": [THOUGHT, ITEM]}},
            {"raw_input": [*ASKED, THOUGHT, ITEM, OUTPUT], "response": {"output": [said("Oak.")]}},
            "Look first.",
        ),
        (
            {"input": ASKED, "output": [looks(("c1", "up"))]},
            {
                "input": [*ASKED, looks(("c1", "up")), result("c1", "Oak")],
                "output": [{"output": [said("Oak.")]}],
            },
            "look",
        ),
    ],
    ids=["responses", "chat"],
)
def test_logfires_spans_for_openai_agents(opened, first, second, reply):
    own = CHAT | COUNTS | {"logfire.msg_template": "Model"}
    tool = {"logfire.msg_template": "Function: {name}", "name": "look", "input": "{}", "output": "null"}
    session = opened(
        span("a", None, 0, 1, own | as_json(first)),
        span("t", None, 2, 5, tool),
        span("b", None, 6, 7, own | as_json(second)),
    )
    assert shown(session) == [STORY[0], ("assistant", reply), *STORY[2:]]
    assert session.tools[["result_preview", "duration_ms"]].values.tolist() == [["Oak", 3]]


def test_mlflows_vocabulary(opened):
    def mlflow(name, start, kind, sent, got, **more):
        own = {"spanType": kind, "spanInputs": sent, "spanOutputs": got} | more
        return span(name, None, start, start + 1, as_json({f"mlflow.{key}": it for key, it in own.items()}))

    call = looks(("c1", "up"))
    counts = {"chat.tokenUsage": {"input_tokens": 90, "cache_read_input_tokens": 40}, "llm.model": "gpt-5"}
    later = {"messages": [*ASKED, call, result("c1", "Oak")]}
    session = opened(
        mlflow("a", 0, "CHAT_MODEL", {"messages": ASKED}, {"choices": [{"message": call}]}, **counts),
        mlflow("look", 2, "TOOL", {"at": "up"}, "Oak"),
        mlflow("b", 4, "CHAT_MODEL", later, said("Oak."), **counts),
    )
    assert shown(session) == STORY
    assert session.tools["duration_ms"].tolist() == [1]
    figures = session.requests[["model", "input_tokens", "cache_read_tokens"]]
    assert figures.values.tolist() == [["gpt-5", 90, 40]] * 2


def test_adks_last_result_is_without_the_part_around_it(opened):
    part = {"id": "adk-1", "name": "look", "response": {"result": "Oak"}}
    own = {"tool.name": "look", "gcp.vertex.agent.event_id": "e1", "output.value": json.dumps(part)}
    session = opened(
        span("a", None, 0, 1, talk(ASKED, looks(("adk-1", "up")))), span("t", "a", 2, 3, TOOL | own)
    )
    assert session.tools["result_preview"].tolist() == ['{"result":"Oak"}']


def test_smolagents_own_words_are_no_prompts(opened):
    def run(place, start):
        given = json.dumps({"args": [], "sanitize_inputs_outputs": True, "kwargs": {"at": place}})
        own = {"tool.name": "look", "input.value": given, "output.value": f"Seen {place}"}
        return span(place, None, start, 4, TOOL | own)

    task = [user("New task:\nWhich trees?")]
    added = [{"role": "tool-call", "content": "Calling tools:"}, {"role": "tool-response", "content": "Seen"}]
    session = opened(
        span("a", None, 0, 1, talk(task, looks(("c1", "up"), ("c2", "in")))),
        run("in", 2),
        run("up", 3),
        span("b", None, 5, 6, talk(task + added, said("Oak."))),
    )
    assert [kind for kind, _ in shown(session)] == [
        "user",
        "assistant",
        "tool",
        "tool",
        "context",
        "assistant",
    ]
    assert session.tools["result_preview"].tolist() == ["Seen up", "Seen in"]
    assert session.metadata["title"] == "Which trees?"


@pytest.mark.parametrize(
    ("reply", "repeated"),
    [
        (looks(("c1", "up")), looks(("fc_1", "up"))),
        (looks(("c1", "up")), looks((None, "up"))),
        (looks(("", "up"), ("c1", "up")), looks(("c1", "up"))),
    ],
)
def test_a_call_that_is_repeated_under_another_id(opened, reply, repeated):
    session = opened(
        span("a", None, 0, 1, talk(ASKED, reply)),
        span("b", None, 2, 3, talk([*ASKED, repeated, result("c1", "Oak")], said("Oak."))),
    )
    assert shown(session) == STORY


def failed(report, message=None):
    scope, it = report
    own = {name: value for name, value in it.attributes.items() if value and not name.startswith(UNANSWERED)}
    return scope, replace(it, attributes=own | {"error.type": "BadRequestError"}, error=message)


UNANSWERED = ("gen_ai.usage.", "gen_ai.output.", "gen_ai.response.")
IN_OPTIONS = {"gen_ai.request.model": None, "llm.invocation_parameters": '{"model": "claude-sonnet-4-5"}'}
FAILURES = {
    "reported twice": ([failed(framework("a", 0, 9)), failed(sdk("x", 1, 8))], 1),
    "the model is only in the options": (
        [failed(framework("a", 0, 9)), failed(sdk("x", 1, 8, IN_OPTIONS))],
        1,
    ),
    "two attempts": ([failed(framework("a", 0, 9)), failed(sdk("x", 1, 3)), failed(sdk("y", 4, 8))], 2),
    "parallel calls of one library": ([failed(sdk("x", 0, 9)), failed(sdk("y", 1, 8))], 2),
    "during one that succeeds": ([framework("a", 0, 9), failed(sdk("x", 1, 8))], 2),
}


@pytest.mark.parametrize(("spans", "requests"), FAILURES.values(), ids=FAILURES)
def test_reports_of_failures(written, spans, requests):
    assert tl.scan(written(*spans)).requests["model"].tolist() == ["claude-sonnet-4-5"] * requests


def test_a_failure_takes_its_message_from_either_report(written):
    session = tl.open(written(failed(framework("a", 0, 9), "Too long"), failed(sdk("x", 1, 8))))
    assert shown(session) == [("user", "Which trees?"), ("assistant", "BadRequestError: Too long")]


def test_logfires_stream_fails_with_its_log(opened):
    log = talk(ASKED, said("Oa")) | {"logfire.span_type": "log"}
    session = opened(
        span("a", "run", 0, 2, talk(ASKED)), span("x", "run", 9, 9, log, error="Connection lost")
    )
    assert session.requests[["status", "duration_ms"]].values.tolist() == [["error", 9]]


def conversation(name, prompt, start, gap, has_id=True):
    """A call without a span, and the answer."""
    first = [user(prompt)]
    second = [*first, said("", name), result(name, f"Found {name}")]
    return [
        span(f"{name}1", None, start, start + 4, talk(first, said("", name if has_id else None))),
        span(f"{name}2", None, start + gap, start + gap + 4, talk(second, said(f"Done {name}"))),
    ]


@pytest.mark.parametrize(
    ("prompt", "start", "has_id"),
    [("Elm?", 1, True), ("Oak?", 1, True), ("Elm?", 1, False), ("Oak?", 20, True)],
    ids=["side by side", "with one prompt", "a reply has no ids", "one prompt twice in a row"],
)
def test_conversations_in_one_trace_stay_apart(opened, prompt, start, has_id):
    session = opened(*conversation("a", "Oak?", 0, 6, has_id), *conversation("b", prompt, start, 6, has_id))
    assert session.turns["prompt"].tolist() == ["Oak?", prompt]
    assert [kind for kind, _ in shown(session)] == ["user", "assistant", "tool", "assistant"] * 2
    assert [session.detail(key)["result"] for key in session.tools["key"]] == ["Found a", "Found b"]


def test_a_retry_goes_on_with_its_own_conversation(opened):
    first, second = conversation("a", "Oak?", 0, 20)
    refused = replace(second, id="r", start=6, end=7, error="Slow down")
    session = opened(first, refused, second, *conversation("b", "Elm?", 1, 10))
    assert session.requests.sort_values("start")["turn"].tolist() == [1, 2, 1, 2, 1]
    assert not session.records["inherited"].any()


def test_equal_calls_side_by_side_each_have_a_span(opened):
    runs = [span(name, None, 5, 6, TOOL | {"gen_ai.tool.name": "look"}) for name in "xy"]
    session = opened(*conversation("a", "Oak?", 0, 8), *conversation("b", "Elm?", 1, 8), *runs)
    assert session.tools["duration_ms"].tolist() == [1, 1]


def test_runs_without_messages_are_turns(opened):
    named = AGENT | {"gen_ai.agent.name": "clerk"}
    runs = [span("p", None, 0, 5, named), span("q", None, 6, 9, named)]
    calls = [span(f"c{at}", run, at, at + 1, CHAT | used(at)) for run, at in (("p", 1), ("p", 3), ("q", 7))]
    assert opened(*runs, *calls).requests["turn"].tolist() == [1, 1, 2]


def test_a_tools_own_call_is_no_turn_though_reported_twice(written):
    inner = replace(framework("b", 4, 9)[1], parent="t")
    tool = span("t", None, 3, 10, TOOL | {"gen_ai.tool.name": "look"})
    asks = span("a", None, 0, 2, talk([user("Go")], said("", "c1")))
    report = replace(sdk("x", 5, 8)[1], trace="t1", parent="chain")
    session = tl.open(written(*(("framework", it) for it in (asks, inner, tool)), ("sdk", report)))
    assert session.turns["prompt"].tolist() == ["Go"]


def test_a_handoff_is_one_call_and_its_prompt_is_asked_once(opened):
    spans, history = [], []
    for turn, prompt in enumerate(("Oak?", "Elm?")):
        at, call = turn * 10, {"id": f"c{turn}", "name": "transfer_to_tree_desk", "arguments": {}}
        asked, reply = [*history, user(prompt)], {"role": "assistant", "tool_calls": [call]}
        history = [*asked, reply, result(f"c{turn}", "ok"), said(f"No {prompt}")]
        handoff = span(f"h{turn}", f"t{turn}", at + 2, at + 3, {"openinference.span.kind": "TOOL"})
        spans += [
            span(f"t{turn}", None, at, at + 3, AGENT | {"gen_ai.agent.name": "Triage"}),
            span(f"a{turn}", f"t{turn}", at, at + 1, talk(asked, reply)),
            replace(handoff, name="handoff to Tree Desk"),
            span(f"d{turn}", None, at + 4, at + 7, AGENT | {"gen_ai.agent.name": "Tree Desk"}),
            span(f"b{turn}", f"d{turn}", at + 5, at + 6, talk(history[:-1], history[-1])),
        ]
    session = opened(*spans)
    assert session.tools[["name", "duration_ms"]].values.tolist() == [["transfer_to_tree_desk", 1]] * 2
    assert session.records.query("kind == 'user' and not inherited")["preview"].tolist() == ["Oak?", "Elm?"]
    assert session.agents["turns"].tolist() == [2, 2]


def test_what_adk_relays_of_another_agent_is_context(opened):
    relayed = {"role": "user", "parts": [{"text": "For context:"}, {"text": "[triage] said: Over to you"}]}
    session = opened(span("a", None, 0, 1, talk([user("For context: oaks"), relayed], said("Yes"))))
    assert [kind for kind, _ in shown(session)] == ["user", "context", "assistant"]
    assert session.metadata["title"] == "For context: oaks"


def test_a_summary_of_reasoning_in_json_is_its_text(opened):
    thought = {"type": "reasoning", "content": json.dumps([{"text": "Hm.", "type": "summary_text"}])}
    session = opened(span("a", None, 0, 1, talk(ASKED, {"role": "assistant", "parts": [thought]})))
    assert shown(session)[1] == ("assistant", "Hm.")


def test_runs_side_by_side_keep_their_own_calls(opened):
    spans = [span(run, None, 0, 20, AGENT | {"gen_ai.agent.name": "clerk"}) for run in "ab"]
    for start, run in enumerate("ab", 1):
        spans += [replace(it, parent=run) for it in conversation(run, "Oak?", start, 6, has_id=False)]
    session = opened(*(replace(it, name="span") for it in spans))
    assert session.requests.sort_values("start")["turn"].tolist() == [1, 2, 1, 2]
    assert [session.detail(key)["result"] for key in session.tools["key"]] == ["Found a", "Found b"]
