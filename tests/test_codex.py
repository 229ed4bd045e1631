"""What the lines of one Codex rollout become."""

import base64
import json
import re

import pytest

import trajledger as tl
from scripts.logs.codex import threads
from scripts.logs.codex.rollout import message
from scripts.logs.codex.thread import Call, Thread, command, picture
from scripts.logs.png import bar_chart
from tests.codex import case, inputs_of, last_input, prompts_in, read, shown, written
from tests.support import Browser, assert_same_tables, paged, store_of

METERED = ["early", "legacy", "paginated", "recorded"]


@pytest.mark.parametrize("style", ["bare", *METERED])
def test_every_generation_tells_the_same_story(style):
    session = case(style)
    rows = shown(session).query("kind != 'system'")
    assert rows["kind"].tolist() == [
        "context", "user", "assistant", "tool", "assistant", "tool", "assistant", "user", "assistant",
    ]  # fmt: skip
    replies = rows.query("kind == 'assistant'")
    assert replies["preview"].tolist() == ["Count them.", "Wrong name.", "Twelve.", "Forty."]
    assert session.tools["status"].tolist() == ["error", "ok"]
    assert session.turns[["prompt", "status"]].to_numpy().tolist() == [
        ["How many teas are listed?", "ok"],
        ["And tins?", "ok"],
    ]
    assert len(session.view(query="龙井").records) == 1


@pytest.mark.parametrize("style", METERED)
def test_usage_finds_its_own_reply_and_calls_wherever_it_is_logged(style):
    session = case(style)
    keys = session.requests["key"].tolist()
    assert inputs_of(session) == [1000, 1100, 1200, 1300]
    assert session.records.query("kind == 'assistant'")["request"].tolist() == keys
    assert session.tools["request"].tolist() == keys[:2]
    assert set(session.requests["model"]) == {"gpt-5.4"}
    assert set(session.records.query("kind == 'assistant'")["timing"]) == {"estimated"}
    assert session.requests["duration_ms"].between(1500, 1520).all()
    assert session.requests["ttft_ms"].isna().all()
    assert session.tools["duration_ms"].round(-2).tolist() == [200, 700]


def test_sums_that_repeat_dip_and_restart():
    assert inputs_of(case("counters")) == [1000, 1100, 1200, 1300, 1000, 1400, 1500]


def test_without_the_last_usage_the_rise_in_the_sum_counts(tmp_path):
    thread = threads.plain("legacy")
    for row in thread.rows:
        (row["payload"].get("info") or {}).pop("last_token_usage", None)
    session = read(tmp_path, thread)
    assert inputs_of(session) == [1000, 1100, 1200, 1300]
    assert session.totals()["cache_write_tokens"] is None


def test_a_usage_record_counts_once_and_equal_usage_counts_again(tmp_path):
    thread = Thread("equal", "recorded")
    for prompt in "ab":
        thread.ask(prompt)
        thread.answer("Yes.", (500, 0, 2))
    thread.rows.append(next(row for row in thread.rows if row["type"] == "token_usage_record"))
    assert inputs_of(read(tmp_path, thread)) == [500, 500]


def test_a_compaction_is_a_request_only_where_its_usage_is_logged():
    session = case("compactions")
    remote, local = session.records.query("kind == 'compaction'")["key"]
    assert session.requests.query("purpose == 'compaction'")["input_tokens"].tolist() == [1400]
    assert session.detail(local)["text"].endswith("Twelve teas, forty tins.")
    before = shown(session).query("turn <= 2")["key"].tolist()
    assert session.detail(remote)["replaced"] == before
    assert [each.text[:9] for each in last_input(session).messages] == ["A summary", "Thanks."]
    assert case("story").requests.query("purpose == 'compaction'")["input_tokens"].tolist() == [11400]


def test_calls_fail_only_on_evidence():
    session = case("tools")
    assert session.tools[["kind", "name", "status"]].to_numpy().tolist() == [
        ["tool", "web_search", "ok"],
        ["mcp", "mcp__stock__count", "error"],
        ["tool", "apply_patch", "error"],
        ["tool", "apply_patch", "error"],
        ["tool", "exec_command", "ok"],
        ["tool", "exec", "ok"],
        ["subtool", "exec_command", "error"],
        ["subtool", "mcp__stock__count", "ok"],
        ["tool", "exec", "error"],
        ["tool", "exec_command", "cancelled"],
    ]
    script, first, second = (session.tools.iloc[i] for i in (5, 6, 7))
    assert first["parent"] == second["parent"] == script["key"]
    assert (first["request"], first["duration_ms"]) == (script["request"], 450)
    assert session.detail(first["key"])["error"]["message"] == "exit code 1"
    detail = session.detail(second["key"])
    assert (detail["arguments"], detail["result"]) == ({"tea": "sencha"}, "7 tins")


def test_an_abort_and_an_error_are_records_but_no_requests():
    session = case("tools")
    replies = session.records.query("kind == 'assistant' and request.isna()")
    assert replies[["preview", "status"]].to_numpy().tolist() == [
        ["One more.", "cancelled"],
        ["stream disconnected", "error"],
    ]
    assert session.turns["status"].tolist() == ["cancelled", "error"]
    prompt, error = (shown(session).iloc[at] for at in (-2, -1))
    assert (error["start"], error["timing"]) == (prompt["end"], "estimated")
    assert error["duration_ms"] > 0


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("Exit code: 2\nWall time: 1 seconds\nOutput:\nno", "error"),
        ("Wall time: 1 seconds\nProcess exited with code -1\nOutput:", "error"),
        ("Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 2\nOutput:", "ok"),
        ("Original token count: 9\nProcess exited with code 1\nOutput:\nno", "error"),
        ("Command: cat <<E\n" + "a\n" * 30 + "Chunk ID: 1\nProcess exited with code 1\nOutput:\n", "error"),
        ("Command: cat <<E\nOutput:\nE\nChunk ID: 1\nProcess exited with code 0\nOutput:\n", "ok"),
        ("The manual says\nExit code: 2\nOutput:\n", "ok"),
        ("Wall time: 4.0 seconds\naborted by user", "cancelled"),
        ({"content": "Script failed", "success": None}, "error"),
    ],
)
def test_only_an_outputs_header_tells_of_failure(tmp_path, output, status):
    thread = Thread("header")
    thread.ask("Run it.")
    thread.respond("", Call("shell_command", {}, output), usage=(10, 0, 1))
    assert read(tmp_path, thread).tools["status"].tolist() == [status]


def test_a_command_that_ends_in_a_later_turn_fails_its_call(tmp_path):
    thread = threads.plain("legacy")
    call_id = [row["payload"]["call_id"] for row in thread.rows if "call_id" in row["payload"]][-1]
    thread.event("exec_command_end", call_id=call_id, exit_code=137)
    tools = read(tmp_path, thread).tools
    assert (tools["status"].tolist(), round(tools["duration_ms"].iloc[1], -2)) == (["error", "error"], 700)


def test_a_prompt_is_one_record_in_either_order_and_a_turn_may_have_several(tmp_path):
    thread = Thread("prompts")
    thread.begin()
    thread.event("user_message", message="cwd")
    thread.item(message("user", "<environment_context>cwd</environment_context>"))
    thread.item(message("user", "cwd"))
    thread.respond("", command("pwd", "/"), usage=(10, 0, 1))
    thread.say("<b>and quickly</b>")
    thread.answer("/", (20, 0, 1))
    session = read(tmp_path, thread)
    prompts = ["cwd", "<b>and quickly</b>"]
    assert session.records.query("kind == 'user'")["preview"].tolist() == prompts
    assert session.records.query("kind == 'context'")[["name", "preview"]].to_numpy().tolist() == [
        ["environment_context", "cwd"]
    ]
    assert (len(session.turns), prompts_in(last_input(session))) == (1, prompts)


def test_the_app_hands_over_a_task_and_its_heartbeat_is_no_prompt(tmp_path):
    thread = Thread("app")
    thread.ask(
        "<codex_delegation>\n<source_thread_id>7</source_thread_id>\n<input>Brew</input>\n</codex_delegation>"
    )
    thread.answer("Done.", (10, 0, 1))
    thread.ask("<heartbeat>\n<instructions>Look again</instructions>\n</heartbeat>\n")
    thread.answer("Fine.", (20, 0, 1))
    session = read(tmp_path, thread)
    assert (
        session.records.query("kind == 'user'")["preview"].tolist() == [session.metadata["title"]] == ["Brew"]
    )
    assert session.records.query("kind == 'context'")["name"].tolist() == ["environment_context", "heartbeat"]


def test_the_model_is_that_of_the_latest_settings(tmp_path):
    thread = Thread("models")
    thread.answer("Before any.", (10, 0, 1))
    thread.ask("Hello.")
    thread.event("thread_settings_applied", thread_settings={"model": "gpt-5.5"})
    thread.answer("Hello.", (20, 0, 1))
    assert read(tmp_path, thread).requests["model"].fillna("").tolist() == ["", "gpt-5.5"]


@pytest.mark.parametrize("style", METERED)
def test_a_rollback_leaves_a_branch_that_counts_and_is_not_sent(tmp_path, style):
    session = read(tmp_path, threads.rollbacks(style))
    left = shown(session).dropna(subset="branch")
    assert left["preview"].tolist() == ["And tins?", "Forty.", "And lids?", "Nine."]
    assert session.requests.dropna(subset="branch")["input_tokens"].tolist() == [1300, 1400]
    assert prompts_in(last_input(session)) == ["How many teas are listed?", "And cups?"]


def test_an_input_is_the_context_before_its_reply():
    session = case("legacy")
    given = session.model_input(session.requests["key"][2])
    assert (given.fidelity, given.missing, given.tools) == ("partial", ["the tool definitions"], None)
    assert given.system == "You are a coding agent. Check your work."
    assert [(each.role, each.part, each.name) for each in given.messages] == [
        ("user", "context", "environment_context"),
        ("user", "user", None),
        *[("assistant", "calls", "exec_command"), ("tool", "result", "exec_command")] * 2,
    ]
    assert [each.key for each in given.messages] == shown(session)["key"].tolist()[1:7]
    assert [block["type"] for block in given.messages[2].blocks] == ["reasoning", "tool_call"]


def test_pictures_come_from_the_log_and_never_from_a_path(tmp_path):
    png, thread = bar_chart([1, 2], limit=1), Thread("pictures")
    (tmp_path / "private.png").write_bytes(png)
    thread.ask("Look.", picture(png), {"type": "input_image", "image_url": str(tmp_path / "private.png")})
    thread.item({"type": "image_generation_call", "result": base64.b64encode(png).decode()})
    thread.respond("", Call("view_image", {}, [picture(png)]), usage=(10, 0, 1))
    session = read(tmp_path, thread)
    keys = session.records.query("kind in ('user', 'tool')")["key"]
    images = [image["id"] for key in keys for image in session.detail(key)["images"]]
    assert list(map(store_of(session).log.image, images)) == [png, None, png, png]


def test_unknown_lines_are_events_and_broken_ones_cost_only_themselves(tmp_path):
    thread = threads.plain("paginated")
    thread.line("world_state", {"full": True})
    thread.event("not_invented_yet", message=5)
    thread.event("token_count", info={"total_token_usage": {"input_tokens": 10**30}})
    thread.item({"type": "function_call_output", "call_id": "lost", "output": "late"})
    thread.ask("Half \ud83d an emoji")
    thread.answer("\ud83d", (1400, 0, 1))
    path = written(tmp_path, thread)
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines[:5], b'{"timestamp":\n', *lines[5:]]))
    session = tl.open(path)
    assert inputs_of(session) == [1000, 1100, 1200, 1300, 1400]
    assert {"world_state", "not_invented_yet"} <= set(session.records.query("kind == 'event'")["name"])
    causes = ["the line is not valid JSON", "token_count is malformed", "an output has no call"]
    assert all(map(str.startswith, session.problems["cause"], causes))
    assert len(session.problems) == 3
    assert session.totals()["tool_calls"] == 2
    assert "lines that could not be read" in last_input(session).missing


@pytest.mark.parametrize("depth", [190, 900, 950, 100_000])
def test_deep_nesting_never_raises(tmp_path, depth):
    thread = threads.plain("legacy")
    thread.ask("Deeper.")
    thread.item({"type": "tool_search_call", "arguments": "NEST"})
    thread.item({"type": "novel", "value": "NEST"})
    thread.answer("Done.", (1400, 0, 1))
    path = written(tmp_path, thread)
    path.write_bytes(thread.content().replace(b'"NEST"', b"[" * depth + b"]" * depth))
    session = tl.open(path)
    assert inputs_of(session)[-1] == 1400
    assert all(session.detail(key)["raw"] for key in session.records["key"])
    assert prompts_in(last_input(session))[-1] == "Deeper."


def test_a_backward_clock_costs_a_duration(tmp_path):
    thread = Thread("clock")
    thread.ask("When?")
    thread.respond("", command("date", "noon", took=-1000), usage=(10, 0, 1))
    session = read(tmp_path, thread)
    assert session.tools["duration_ms"].isna().all()
    assert session.problems["cause"].str.contains("clock went back").tolist() == [True]


def test_a_rollout_without_its_first_line_is_read(tmp_path):
    thread = threads.plain("legacy")
    del thread.rows[0]
    session = read(tmp_path, thread)
    assert (inputs_of(session), len(session.problems)) == ([1000, 1100, 1200, 1300], 1)


@pytest.mark.parametrize("style", METERED)
def test_one_long_turn_is_read_from_its_tail(tmp_path, style):
    thread = Thread("long", style)
    thread.ask("Count to 200.")
    for number in range(200):
        thread.respond(str(number), command("true", "x" * 500), usage=(1000 + number, 0, 1), thought="Next.")
    path = written(tmp_path, thread)
    session, whole = paged(path, 10_000), tl.open(path)
    store_of(session).loaded()
    snapshot = store_of(session).older()
    requests = [request for block in snapshot.main.blocks for request in block.requests]
    assert 5 < len(requests) < 20
    assert [(r.key, r.usage.input_tokens) for r in requests] == list(
        zip(whole.requests["key"], inputs_of(whole), strict=True)
    )[-len(requests) :]
    assert {record.status for record in snapshot.main.records()} == {"ok"}
    assert (snapshot.problems, snapshot.title) == ((), "Count to 200.")
    assert_same_tables(session, whole)


def test_a_reply_is_unfinished_until_its_usage_arrives(tmp_path):
    thread = Thread("live", "paginated")
    thread.ask("Hello.")
    thread.respond("Hello.", usage=(10, 0, 1))
    count = thread.rows.pop()
    session = tl.open(path := written(tmp_path, thread))
    browser = Browser(session.view())
    assert (browser.rows()[-1]["status"], session.totals()["requests"]) == ("unfinished", None)
    with path.open("a") as file:
        file.write(json.dumps(count) + "\n")
    session.refresh()
    assert (browser.rows()[-1]["status"], session.totals()["requests"]) == ("ok", 1)
    browser.view.close()


def test_a_prompt_is_what_a_person_typed(tmp_path):
    thread = Thread("speakers")
    thread.begin()
    thread.say("<user_instructions>Be brief.</user_instructions>")
    thread.item(message("user", "<user_shell_command>\n<command>\nls\n</command>\n</user_shell_command>"))
    thread.say(
        "# Context from my IDE setup:\n\n## Open tabs:\n- teas.csv\n\n## My request for Codex:\nSort it."
    )
    thread.answer("Sorted.", (10, 0, 1))
    thread.begin()
    thread.item(message("user", "No event tells of this."))
    thread.item(message("user", '<goal source="timer">Go on.</goal>'))
    thread.respond("", command("ls", ""), usage=(20, 0, 1))
    thread.item(message("user", "Warning: too many processes."))
    thread.say("<skill>tea</skill> is the tag that I mean.")
    thread.answer("Done.", (30, 0, 1))
    session = read(tmp_path, thread)
    typed = session.records.query("kind == 'user'")["preview"].tolist()
    assert typed == [
        "! ls",
        "Sort it.",
        "No event tells of this.",
        "<skill>tea</skill> is the tag that I mean.",
    ]
    assert len(prompts_in(last_input(session))) == 4
    assert session.agents["label"][0] == tl.scan(tmp_path).sessions["title"][0] == "Sort it."


def test_the_tier_holds_until_the_next_settings(tmp_path):
    thread = Thread("tiers", "recorded")
    for settings in ({"service_tier": "priority"}, None, {"model": "gpt-5.5"}):
        if settings:
            thread.event("thread_settings_applied", thread_settings=settings)
        thread.ask("Hello.")
        thread.answer("Hello.", (10, 0, 1))
    thread.record(thread.tokens(20, 0, 1))
    thread.rows[-1]["payload"]["model"] = "gpt-6"
    session = read(tmp_path, thread)
    requests = [request for block in store_of(session).loaded().main.blocks for request in block.requests]
    assert [request.service_tier for request in requests] == ["priority", "priority", None, None]
    assert session.requests["model"].iloc[-1] == "gpt-6"


def test_only_a_turns_first_request_has_a_first_token(tmp_path):
    thread = Thread("first", "recorded")
    for recorded in (1006, 60_000):
        thread.ask("Go.")
        thread.respond("", command("ls", ""), usage=(10, 0, 1))
        thread.respond("Gone.", usage=(20, 0, 1))
        thread.end(time_to_first_token_ms=recorded)
    requests = read(tmp_path, thread).requests
    assert requests["ttft_ms"].fillna(0).round(-1).tolist() == [1000, 0, 0, 0]


def test_recorded_tools_and_instructions_are_given_once(tmp_path):
    thread, weigh = Thread("tools", "recorded"), {"type": "function", "name": "weigh", "parameters": {"a": 1}}
    spaces = [{"type": "namespace", "name": name, "tools": [weigh]} for name in ("shop", "mcp__tins", "barn")]
    instructions = thread.rows[0]["payload"]["base_instructions"]["text"]
    marks = {
        "internal_chat_message_metadata_passthrough": {"content_item_kinds": ["model.base_instructions"]}
    }
    thread.item({"type": "additional_tools", "role": "developer", "tools": spaces})
    thread.item(message("developer", instructions) | marks)
    thread.item(message("developer", "Ask first."))
    thread.ask("Weigh it.")
    thread.respond("", Call("weigh", {}, "9 g", namespace="shop"), usage=(10, 0, 1))
    session = read(tmp_path, thread)
    given = last_input(session)
    assert [tool.name for tool in given.tools] == ["weigh", "mcp__tins__weigh", "barn.weigh"]
    assert (given.fidelity, given.system) == ("rebuilt", instructions)
    assert [(each.role, each.text) for each in given.messages] == [
        ("system", "Ask first."),
        ("user", "Weigh it."),
    ]
    assert session.detail(session.tools["key"][0])["schema"]["parameters"] == {"a": 1}


def test_numbers_written_as_text_change_no_key(tmp_path):
    thread = threads.rollbacks("paginated")
    clean, path = read(tmp_path / "clean", thread), written(tmp_path / "text", thread)
    path.write_bytes(re.sub(rb'("(?:ordinal|num_turns|\w+_tokens)":)(\d+)', rb'\1"\2"', thread.content()))
    assert_same_tables(tl.open(path), clean)
