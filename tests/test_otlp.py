"""How spans become requests, agents and tool calls."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import trajledger as tl
from scripts.logs.otlp.dialects import ClientOnly, GenAI, Nested, OpenInference
from scripts.logs.otlp.script import Agent, Script, ToolCall
from scripts.logs.otlp.story import CHART, story
from scripts.logs.otlp.wire import Span, as_lines, flattened
from tests.support import store_of

DIALECTS = {"genai": GenAI(), "openinference": OpenInference(), "nested": Nested()}
every_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)
CHAT, AGENT, TOOL = ({"gen_ai.operation.name": name} for name in ("chat", "invoke_agent", "execute_tool"))


@pytest.fixture
def opened(tmp_path):
    def write_and_open(*spans):
        (tmp_path / "traces.jsonl").write_bytes(as_lines(spans))
        return tl.open(tmp_path / "traces.jsonl")

    return write_and_open


def span(name, parent, start, end, attributes, **more):
    return Span("t1", name, parent, name, start, end, attributes, **more)


def used(input_tokens, output_tokens=1):
    return {"gen_ai.usage.input_tokens": input_tokens, "gen_ai.usage.output_tokens": output_tokens}


def talk(sent, reply=None):
    fields = {"gen_ai.input.messages": sent, "gen_ai.output.messages": reply and [reply]}
    return CHAT | {name: json.dumps(value) for name, value in fields.items() if value}


def user(text):
    return {"role": "user", "content": text}


def said(text, *call_ids):
    calls = [{"id": each, "function": {"name": "look", "arguments": "{}"}} for each in call_ids]
    return {"role": "assistant", "content": text, "tool_calls": calls}


def result(call_id, text):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def shown(session, *columns):
    rows = session.records.query("kind != 'event'")[list(columns or ("kind", "preview"))]
    return list(rows.itertuples(index=False, name=None))


@every_dialect
def test_each_vocabulary_tells_the_same_story(opened, dialect):
    session = opened(*story(dialect).spans)
    assert " ".join(kind for kind, _ in shown(session)) == (
        "system user assistant tool assistant tool tool assistant assistant tool "
        "system user assistant tool assistant assistant user assistant"
    )
    assert session.tools["status"].tolist() == ["ok", "ok", "error", "ok", "ok"]
    assert session.tools["duration_ms"].tolist()[:3] == [330, 660, 2010]
    assert session.tools["result_chars"].iloc[1] == len("Delivered on 28 September, 10:42")
    assert session.agents["label"].tolist() == ["support", "logistics"]
    assert session.agents["spawned_by"].iloc[1] == session.tools["key"].iloc[3]
    failed = session.detail(session.tools["key"].iloc[2])
    assert failed["arguments"] == {"parcel": "P-772"}
    assert failed["result"] == failed["error"]["message"] == "The carrier did not answer within 2 s"


@pytest.mark.parametrize("dialect", [*DIALECTS.values(), ClientOnly(True), ClientOnly(False)])
def test_the_model_input_is_what_was_sent(opened, dialect):
    session = opened(*story(dialect, delegates=False).spans)
    given = session.model_input(session.requests["key"].iloc[2])
    assert given.fidelity == "recorded"
    assert given.system.startswith("You help the customers")
    assert [(it.role, it.name) for it in given.messages] == [
        ("user", None),
        ("assistant", "find_order"),
        ("tool", "find_order"),
        ("assistant", "track_parcel, track_parcel"),
        *[("tool", "track_parcel")] * 2,
    ]
    assert [it.key for it in given.messages] == session.records["key"].tolist()[1:7]


@pytest.mark.parametrize("dialect", [GenAI(), OpenInference()])
def test_images_and_tool_definitions_are_read(opened, dialect):
    session = opened(*story(dialect).spans)
    (image,) = session.detail(session.records.query("kind == 'user'")["key"].iloc[-1])["images"]
    assert store_of(session).log.image(image["id"]) == CHART
    assert session.detail(session.tools["key"].iloc[0])["schema"]["description"] == "The find order tool."


def test_an_image_behind_an_address_is_only_named(opened):
    part = {"type": "uri", "modality": "image", "uri": "https://example.org/a.png"}
    session = opened(span("a", None, 0, 9, talk([{"role": "user", "parts": [part]}])))
    detail = session.detail(session.records["key"].iloc[0])
    assert (detail["images"], detail["other"]) == ([], [part])


def test_a_trace_without_text_has_partial_inputs_and_still_its_timing(opened):
    session = opened(*story(GenAI(with_content=False)).spans)
    assert session.model_input(session.requests["key"].iloc[0]).fidelity == "partial"
    assert session.requests["ttft_ms"].iloc[0] == 250


@pytest.mark.parametrize(
    ("attributes", "figures"),
    [
        (used(900) | {"gen_ai.usage.cache_write.input_tokens": 300}, (900, 300)),
        (used(900) | {"gen_ai.usage.cache_creation.input_tokens": 300}, (900, 300)),
        (used(4) | {"gen_ai.usage.cache_creation_input_tokens": 300}, (304, 300)),
        ({"llm.token_count.prompt": "900", "llm.token_count.prompt_details.cache_write": 0.0}, (900, 0)),
        (
            CHAT | {"gen_ai.aggregated_usage.input_tokens": 5, "gen_ai.usage.details.input_tokens": 5},
            (None, None),
        ),
    ],
)
def test_usage_in_each_spelling(opened, attributes, figures):
    totals = opened(span("a", None, 0, 9, attributes)).totals()
    assert (totals["input_tokens"], totals["cache_write_tokens"]) == figures


SAME_ID, SAME_REPLY = {"gen_ai.response.id": "r1"}, talk([user("?")], said("Yes"))
COUNTED = {
    "a wrapper fills the gaps of its one call": (
        [span("in", "out", 1, 8, CHAT), span("out", None, 0, 9, CHAT | used(10))],
        (1, 10),
    ),
    "a wrapper of two calls fills neither": (
        [
            span("a", "out", 1, 3, CHAT | used(4)),
            span("b", "out", 4, 8, CHAT),
            span("out", None, 0, 9, used(10)),
        ],
        (2, 4),
    ),
    "a wrapper's usage goes to the attempt that succeeded": (
        [
            span("a", "out", 1, 3, CHAT, error="429"),
            span("b", "out", 4, 8, CHAT),
            span("out", None, 0, 9, used(10)),
        ],
        (2, 10),
    ),
    "a call beneath a tool beneath a call is another call": (
        [
            span("b", "t", 2, 3, CHAT | used(4)),
            span("t", "a", 1, 8, TOOL),
            span("a", None, 0, 9, CHAT | used(10)),
        ],
        (2, 14),
    ),
    "an agent's figure stands in for untraced calls, once": (
        [span("agent", "proxy", 1, 8, AGENT | used(10)), span("proxy", None, 0, 9, AGENT | used(10))],
        (1, 10),
    ),
    "equal response ids": (
        [span("a", None, 0, 9, CHAT | SAME_ID), span("b", None, 1, 8, used(10) | SAME_ID)],
        (1, 10),
    ),
    "a server that gives every response one id": (
        [
            span("a", None, 0, 3, used(4) | SAME_ID),
            replace(span("b", None, 4, 8, used(10) | SAME_ID), name="a"),
        ],
        (2, 14),
    ),
    "the same reply at the same time, in a trace of its own": (
        [
            span("a", "chain", 0, 9, SAME_REPLY | used(10)),
            Span("t2", "b", None, "b", 1, 8, SAME_REPLY | used(10)),
        ],
        (1, 10),
    ),
    "the same reply later": (
        [span("a", None, 0, 3, SAME_REPLY | used(10)), span("b", None, 4, 8, SAME_REPLY | used(10))],
        (2, 20),
    ),
    "one library's parallel calls with the same reply": (
        [replace(span(name, None, 0, 9, SAME_REPLY | used(10)), name="chat") for name in "ab"],
        (2, 20),
    ),
    "embeddings, and a failed call": (
        [
            span("e", None, 0, 1, {"gen_ai.operation.name": "embeddings"} | used(50)),
            span("f", None, 1, 2, {"openinference.span.kind": "EMBEDDING", "llm.token_count.prompt": 50}),
            span("a", None, 2, 3, CHAT | used(0, 0) | {"error.type": "Timeout"}),
        ],
        (1, None),
    ),
}


@pytest.mark.parametrize(("spans", "figures"), COUNTED.values(), ids=COUNTED)
def test_each_call_counts_once(opened, spans, figures):
    totals = opened(*spans).totals()
    assert (totals["requests"], totals["input_tokens"]) == figures


def test_cost_first_token_and_the_token_limit(opened):
    facts = {
        "llm.cost.total": 0.25,
        "llm.finish_reason": "length",
        "output.value": '{"id": "r1", "choices": []}',
    }
    session = opened(
        span("a", None, 0, 900, used(10) | facts, events=[("First Token Stream Event", 300, {})])
    )
    (request,) = store_of(session).loaded().main.blocks[0].requests
    assert (request.recorded_cost_usd, request.ttft_ms, request.response_id) == (0.25, 300, "r1")
    assert (request.status, request.hit_token_limit) == ("ok", True)


@every_dialect
def test_recurring_call_ids_and_prompts_stay_apart(opened, dialect):
    script, agent = Script(dialect), Agent("clerk", "Count.", ["count"], "s")
    for answer in ("one", "two", "three"):
        with script.run(agent, "Again"):
            script.say(None, call := ToolCall("count", {}, "call_0"))
            script.tool(call, answer, fails=answer == "two")
            script.say("Done")
    session = opened(*script.spans)
    assert session.totals() == script.totals
    assert [session.detail(key)["result"] for key in session.tools["key"]] == ["one", "two", "three"]
    assert session.turns["prompt"].tolist() == ["Again"] * 3
    assert "compaction" not in set(session.records["kind"])


@every_dialect
def test_a_sub_agent_is_one_agent_over_its_runs_and_a_namesake_is_another(opened, dialect):
    script = Script(dialect)
    with script.run(Agent("lead", "Lead.", [], "s"), "Go"):
        for name in ("helper", "helper", "lead"):
            script.say(None, call := ToolCall("delegate", {}))
            with script.running(call, "ok"), script.run(Agent(name, "Help.", [], "other"), "Check"):
                script.say("ok")
    session = opened(*script.spans)
    assert session.agents[["label", "turns"]].to_numpy().tolist() == [["lead", 1], ["helper", 2], ["lead", 1]]
    assert session.turns["prompt"].tolist() == ["Go", "Check", "Check", "Check"]


def test_a_handoff_does_not_count_the_history_again(opened):
    history = [user("Hello"), said("Over to billing", "c1"), result("c1", "ok")]
    session = opened(
        span("a", "triage", 1, 2, talk(history[:1], history[1])),
        span("triage", "root", 0, 3, AGENT),
        span("b", "billing", 5, 6, talk(history, said("Paid"))),
        span("billing", "root", 4, 7, AGENT),
        span("root", None, 0, 8, AGENT),
    )
    assert session.agents["label"].tolist() == ["triage", "billing"]
    assert session.tools[["agent", "status"]].to_numpy().tolist() == [["main", "ok"]]
    assert session.records.query("agent != 'main' and not inherited")["preview"].tolist() == ["Paid"]


def test_history_from_before_the_trace_is_inherited(opened):
    sent = [user("Old"), said("Looking", "c1"), result("c1", "found"), said("Here"), user("New")]
    session = opened(span("a", None, 0, 9, talk(sent, said("Fine"))))
    assert session.records.query("not inherited")["preview"].tolist() == ["New", "Fine"]
    assert session.totals()["tool_calls"] == 0
    assert session.turns["prompt"].tolist() == ["New"]


def test_what_a_harness_says_as_the_user_is_context(opened):
    sent = [user("<system-reminder>Be brief.</system-reminder>"), user("New")]
    session = opened(span("a", None, 0, 9, talk(sent, said("Fine"))))
    assert shown(session, "kind") == [("context",), ("user",), ("assistant",)]


def test_a_reply_that_is_not_recorded_is_taken_from_the_next_input(opened):
    history = [user("Go"), said("Looking", "c1"), result("c1", "found")]
    session = opened(
        span("a", None, 0, 2, talk(history[:1])),
        span("t", None, 3, 4, TOOL | {"gen_ai.tool.name": "look"}),
        span("b", None, 5, 6, talk(history)),
    )
    assert shown(session) == [("user", "Go"), ("assistant", "Looking"), ("tool", "{}"), ("assistant", "")]
    assert session.detail(session.tools["key"].iloc[0])["result"] == "found"


def test_a_tool_that_calls_the_model_does_not_break_the_conversation(opened):
    history = [user("Go"), said("Looking", "c1"), result("c1", "short")]
    session = opened(
        span("a", None, 0, 1, talk(history[:1], history[1])),
        span("aside", "t", 3, 4, talk([user("Shorten this")], said("short"))),
        span("t", None, 2, 5, TOOL | {"gen_ai.tool.call.id": "c1"}),
        span("b", None, 6, 7, talk(history, said("Done"))),
    )
    assert [kind for kind, _ in shown(session)] == [
        "user",
        "assistant",
        "tool",
        "context",
        *["assistant"] * 2,
    ]
    assert len(session.turns) == 1


def test_a_tool_beneath_a_tool_is_the_same_run_or_a_sub_tool(opened):
    def tool(name):
        return TOOL | {"gen_ai.tool.name": name}

    session = opened(
        span("a", None, 0, 1, CHAT),
        span("client", None, 2, 9, tool("build")),
        span("server", "client", 3, 8, tool("build") | {"mcp.method.name": "tools/call"}, error="Broken"),
        span("inner", "server", 4, 5, tool("compile")),
        span("sum", None, 9, 9, tool("(merged tools)")),
    )
    rows = session.tools[["kind", "name", "status"]].to_numpy().tolist()
    assert rows == [["mcp", "build", "error"], ["subtool", "compile", "ok"]]


@pytest.mark.parametrize("flagged", [True, False])
def test_a_shortened_input_is_a_compaction(opened, flagged):
    early, late = [said("First", "c1"), result("c1", "1")], [said("Second", "c2"), result("c2", "2")]
    sent = [user("Summary")] if flagged else [user("Summary"), *late]
    session = opened(
        span("a", None, 0, 1, talk([user("Go")], early[0])),
        span("b", None, 2, 3, talk([user("Go"), *early], late[0])),
        span("c", None, 4, 5, talk(sent, said("Done")) | {"gen_ai.conversation.compacted": flagged}),
    )
    assert [kind for kind, _ in shown(session)][-3:] == ["compaction", "context", "assistant"]
    assert (len(session.requests), len(session.turns)) == (3, 1)


def test_flat_indices_are_numbers_and_may_have_gaps(opened):
    keys = {f"gen_ai.prompt.{i}.content": f"m{i}" for i in (10, 2, 0)}
    session = opened(span("a", None, 0, 9, CHAT | keys))
    given = session.model_input(session.requests["key"].iloc[0])
    assert [message.text for message in given.messages] == ["m0", "m2", "m10"]


def test_a_tool_use_content_repeats_a_listed_call(opened):
    call = {"id": "c1", "function": {"name": "look", "arguments": "{}"}}
    content = {"message_content": {"type": "tool_use"}, "tool_call": call}
    message = {"role": "assistant", "tool_calls": [{"tool_call": call}], "contents": [content]}
    session = opened(span("a", None, 0, 9, CHAT | flattened("llm.output_messages.0.message", message)))
    assert session.tools["name"].tolist() == ["look"]


def test_googles_own_payloads_are_read(opened):
    call = {"role": "model", "parts": [{"function_call": {"name": "look", "args": {"at": 1}}}]}
    back = {"role": "user", "parts": [{"function_response": {"name": "look", "response": {"seen": True}}}]}
    prompt = {"role": "user", "parts": [{"text": "Go"}]}

    def adk(contents, reply):
        request = {"config": {"system_instruction": "Be brief."}, "contents": contents}
        payloads = {"llm_request": request, "llm_response": {"content": reply}}
        return used(5) | {f"gcp.vertex.agent.{name}": json.dumps(it) for name, it in payloads.items()}

    done = {"role": "model", "parts": [{"text": "Done"}]}
    session = opened(
        span("a", None, 0, 1, adk([prompt], call)), span("b", None, 2, 3, adk([prompt, call, back], done))
    )
    assert [text for _, text in shown(session)] == ["Be brief.", "Go", "look", '{"at":1}', "Done"]
    assert session.detail(session.tools["key"].iloc[0])["result"] == '{"seen":true}'


def test_messages_may_be_structured_values_on_a_log_record(opened):
    details = {"gen_ai.input.messages": [user("Go")], "gen_ai.output.messages": [said("Done")]}
    logs = [("gen_ai.client.inference.operation.details", 9, details)]
    assert shown(opened(span("a", None, 0, 9, CHAT, logs=logs))) == [("user", "Go"), ("assistant", "Done")]


@pytest.mark.parametrize(
    ("attributes", "more", "text", "lack"),
    [
        ({"gen_ai.input.messages": '[{"role": "us'}, {}, '[{"role": "us', "limit cut"),
        ({"llm.input_messages.0.message.content": "__REDACTED__"}, {}, "__REDACTED__", "hid"),
        ({"gen_ai.prompt.7.content": "Go"}, {"droppedAttributesCount": 12}, "Go", "dropped"),
    ],
)
def test_what_was_cut_or_hidden_makes_an_input_partial(opened, attributes, more, text, lack):
    session = opened(span("a", None, 0, 9, CHAT | attributes, more=more))
    given = session.model_input(session.requests["key"].iloc[0])
    assert (given.fidelity, given.messages[0].text) == ("partial", text)
    assert lack in given.missing[0]


def test_search_finds_full_texts(opened):
    session = opened(*story(GenAI()).spans)
    for query, kinds in (("配送", ["user"]), ("bay 14", ["tool"]), ("tracking numbers", ["assistant"])):
        view = session.view(agent="all", query=query)
        assert view.records["kind"].tolist() == kinds
        view.close()


def test_commands_have_their_targets_and_exit_codes(tmp_path):
    script, filler = Script(GenAI()), "line\n" * 500
    printed = [
        f"Exit code: 2\nWall time: 1 s\n{filler}",
        f"{filler}[exit code: 3]",
        f"{filler}[exit code: 4]\n{filler}",
    ]
    with script.run(Agent("coder", "You mend code.", ["bash"], "one"), "Build it."):
        for number, output in enumerate(printed):
            script.say(None, call := ToolCall("bash", {"command": f"make {number}"}))
            script.tool(call, output)
    (path := tmp_path / "trace.jsonl").write_bytes(as_lines(script.spans))
    tools = tl.open(path).tools
    assert tools["target"].tolist() == ["make 0", "make 1", "make 2"]
    assert tools["exit_code"].tolist() == [2, 3, pd.NA]
