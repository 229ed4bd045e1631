"""What Claude Code records of a request: its price, its copies, its start and its input."""

import hashlib
import json

import pytest

import trajledger as tl
from tests.claude_code import USAGE, line, read, read_every_way, reply, result, use, user, visible, write
from tests.support import store_of

WEIGH = {"name": "Weigh", "description": "Weighs tea.", "input_schema": {"type": "object"}}


def sized(tokens):
    return {"input_tokens": tokens, "output_tokens": 1}


def cost_state(dollars, tokens, session="s"):
    usage = {"claude-x": {"inputTokens": tokens, "cacheReadInputTokens": 10, "outputTokens": 5}}
    return {"type": "cost-state", "sessionId": session, "totalCostUSD": dollars, "modelUsage": usage}


def test_a_request_has_what_its_price_rests_on(tmp_path):
    labels = {"speed": "fast", "service_tier": "priority", "inference_geo": "us"}
    searched = USAGE | labels | {"server_tool_use": {"web_search_requests": 3}}
    plain = USAGE | {"inference_geo": "not_available"}
    loaded = store_of(
        read(tmp_path, user("u", 0), reply("a", 1, usage=searched), reply("b", 2, usage=plain))
    ).loaded()
    requests = (loaded.locate(f"main/request/msg_{name}").entity for name in "ab")
    assert [(each.speed, each.service_tier, each.region, each.web_searches) for each in requests] == [
        ("fast", "priority", "us", 3),
        (None, None, None, None),
    ]


def test_a_summary_that_the_server_wrote_adds_its_tokens_once(tmp_path):
    usage = sized(100) | {
        "iterations": [sized(9000) | {"type": "compaction"}, sized(100) | {"type": "message"}]
    }
    pieces = reply("a", 1, "One.", id="m", usage=usage), reply("b", 2, "Two.", id="m", usage=usage)
    totals = read(tmp_path, user("u", 0), *pieces).totals()
    assert (totals["requests"], totals["input_tokens"], totals["output_tokens"]) == (1, 9100, 2)


def test_the_logs_own_total_is_the_last_of_each_session_in_the_file(tmp_path):
    lines = user("u", 0), reply("a", 1), cost_state(1, 100), cost_state(2, 200), cost_state(4, 400, "joined")
    reported = store_of(read(tmp_path, *lines)).loaded().reported
    assert (reported.cost_usd, reported.usage.input_tokens, reported.usage.output_tokens) == (6, 620, 10)


def test_a_forks_history_is_inherited_and_its_running_total_is_not_its_own(tmp_path):
    copied = {"requestSessionId": "parent"}
    history = user("u", 0), reply("a", 1, use("t"), **copied), result("r", 2, "t"), reply("b", 3, **copied)
    more = user("v", 4), reply("c", 5, **copied)
    own = user("w", 6, "Mine."), reply("d", 7, requestSessionId="s")
    session = read_every_way(tmp_path, *history, *more, *own, cost_state(9, 9000))
    assert [each for (each,) in visible(session, "inherited")] == [True] * 6 + [False] * 2
    assert (session.totals()["requests"], len(session.tools), session.turns["prompt"].tolist()) == (
        1,
        0,
        ["Mine."],
    )
    assert store_of(session).loaded().reported is None


def test_a_relays_ids_may_repeat_in_any_order(tmp_path):
    lines = [
        each
        for number, name in enumerate("aababbbbbb")
        for each in (
            user(f"u{number}", number),
            reply(f"r{number}", number, id=name, usage=sized(number + 1)),
        )
    ]
    assert read_every_way(tmp_path, *lines).requests["input_tokens"].tolist() == list(range(1, 11))


def test_sessions_that_were_joined_keep_their_own_context_and_clock(tmp_path):
    later = write(tmp_path / "later", user("u", 900, "Later."), reply("a", 901)).read_text()
    lines = (each | {"sessionId": "t"} for each in (user("v", 0, "Earlier."), reply("b", 2)))
    (tmp_path / "both.jsonl").write_text(later + write(tmp_path / "earlier", *lines).read_text() + later)
    session = tl.open(tmp_path / "both.jsonl")
    assert session.requests["duration_ms"].tolist() == [1000, 2000]
    assert [each.text for each in session.model_input("main/request/msg_b").messages] == ["Earlier."]
    assert (len(session.problems), session.records["branch"].count()) == (0, 0)


@pytest.mark.parametrize("between", [[], [line("system", "h", 6, subtype="stop_hook_summary")]])
def test_a_compaction_that_hangs_from_copied_lines_abandons_nothing(tmp_path, between):
    first = user("u", 0), reply("a", 1)
    facts = {"logicalParentUuid": "h" if between else "a", "compactMetadata": {"trigger": "manual"}}
    boundary = line("system", "c", 7, subtype="compact_boundary", parentUuid=None, **facts)
    session = read(tmp_path, *first, user("v", 2), reply("b", 3), *first, *between, boundary)
    assert session.records["branch"].count() == 0


def test_a_snapshot_is_the_prompt_and_the_tools_and_an_attachment_is_sent_as_rendered(tmp_path):
    snapshot = {"type": "prompt_snapshot", "systemPrompt": ["Brew.", "Pour."]}
    full = snapshot | {"cliPrefix": "Hello.", "tools": [{"name": "Weigh", "schema": WEIGH}]}
    rendered = [{"content": "<system-reminder>It is noon.</system-reminder>"}]
    session = read(
        tmp_path,
        user("u", 0),
        line("attachment", "p", 0, attachment=snapshot),
        reply("a", 1),
        line("attachment", "q", 2, attachment=full),
        line("attachment", "d", 2, attachment={"type": "date", "date": "noon"}, rendered=rendered),
        reply("b", 3),
    )
    first, second = map(session.model_input, session.requests["key"])
    assert (first.system, first.tools, second.system) == ("Brew.\n\nPour.", None, "Hello.\n\nBrew.\n\nPour.")
    assert [(each.name, each.parameters) for each in second.tools] == [("Weigh", {"type": "object"})]
    assert [each.text for each in second.messages] == ["Go on.", "Done.", rendered[0]["content"]]
    assert visible(session, "preview")[-2] == ("It is noon.",)


def hash_of(role, *content):
    text = json.dumps(
        {"role": role, "content": content}, sort_keys=True, separators=(",", ":"), ensure_ascii=False
    )
    return hashlib.sha256(text.encode()).hexdigest()


def attempt(name, second, *tail, base=None, keep=0):
    fields = {"id": name, "shapeHash": "h", "params": {"max_tokens": 9}, "base": base, "keep": keep}
    return line("api-request", None, second, tail=tail, **fields)


def blob(name, role, *texts):
    content = [{"type": "text", "text": each} for each in texts]
    return {"type": "api-request-blob", "hash": name, "message": {"role": role, "content": content}}


def recorded_session(folder, lost=()):
    results = result("r", 5, "t", "9 g"), result("s", 6, "v", "茶")
    answers = hash_of("user", *(each["message"]["content"][0] for each in results))
    shape = {"system": [{"type": "text", "text": "Brew."}], "tools": [WEIGH]}
    return read_every_way(
        folder,
        user("u", 0, "Weigh it."),
        {"type": "api-request-shape", "shapeHash": "h", "shape": shape},
        blob("asked", "user", "Be brief.", "Weigh it."),
        blob("dropped", "user", "Only for now."),
        attempt("one", 2, "asked", "dropped"),
        reply("a", 3, use("t"), id="m", requestRef="one"),
        reply("b", 4, use("v"), id="m", requestRef="one"),
        *results,
        blob("note", "system", "It is noon."),
        attempt(
            "two", 8, hash_of("assistant", use("t"), use("v")), answers, "note", *lost, base="one", keep=1
        ),
        line("system", "e", 9, subtype="api_error", error="busy"),
        attempt("three", 11, base="two", keep=4 + len(lost)),
        reply("c", 12, requestRef="three"),
    )


def test_a_request_starts_when_it_was_first_sent_and_its_input_is_as_recorded(tmp_path):
    session = recorded_session(tmp_path)
    timing = session.requests[["duration_ms", "timing", "attempts"]].to_numpy().tolist()
    assert timing == [[2000, "recorded", 1], [4000, "recorded", 2]]
    given = session.model_input("main/request/msg_c")
    assert (given.fidelity, given.system, [each.name for each in given.tools]) == (
        "recorded",
        "Brew.",
        ["Weigh"],
    )
    assert [(each.part, each.key, each.text) for each in given.messages] == [
        ("user", "main/u", "Be brief.\nWeigh it."),
        ("calls", "main/reply/m", ""),
        ("result", "main/call/t", "9 g"),
        ("result", "main/call/v", "茶"),
        ("system", None, "It is noon."),
    ]
    assert [each.part for each in session.model_input("main/request/m").messages] == ["user", "context"]


def test_an_input_with_a_hash_that_nothing_has_is_partial(tmp_path):
    given = recorded_session(tmp_path, lost=["unknown"]).model_input("main/request/msg_c")
    assert (given.fidelity, given.system, len(given.messages)) == ("partial", "Brew.", 4)


def test_a_call_id_that_a_later_response_uses_for_other_work_is_another_call(tmp_path):
    lines = [user("u", 0)]
    for at, name in enumerate(("menu.py", "prices.py"), 1):
        lines += (
            reply(f"a{at}", at, use("Read:0", "Read", file_path=name)),
            result(f"r{at}", at, "Read:0", name),
        )
    session = read_every_way(tmp_path, *lines)
    assert (
        session.tools["target"].tolist()
        == session.tools["result_preview"].tolist()
        == ["menu.py", "prices.py"]
    )
    assert session.problems.empty


def test_a_providers_own_call_id_counts_once(tmp_path):
    name = "toolu_01Tq7Zk3Wm9Xb4Ld8Hs2Vn"
    first = reply("a", 1, use(name, command="ls")), result("r", 2, name)
    session = read(tmp_path, user("u", 0), *first, reply("b", 3, use(name, command="make")))
    assert (len(session.tools), len(session.problems)) == (1, 1)


def test_a_sub_agent_that_writes_a_summary_makes_a_compactions_request(tmp_path):
    talk = user("u", 0), reply("a", 1)
    order = user("v", 2, "Your task is to create a detailed summary of the conversation so far.")
    copy = tmp_path / "s/subagents/agent-acompact-1.jsonl"
    write(copy, *talk, order, reply("b", 3), isSidechain=True, agentId="acompact-1")
    session = read(tmp_path, *talk)
    assert session.requests["purpose"].tolist() == ["generate", "compaction"]
    assert session.records.query("kind == 'user' and not inherited")["preview"].tolist() == ["Go on."]
    session.to_ndjson(tmp_path / "copy.ndjson")
    session.to_atif(tmp_path / "copy.json")
    for name in ("copy.ndjson", "copy.json"):
        assert tl.open(tmp_path / name).totals() == session.totals()


@pytest.mark.parametrize(("between", "expected"), [((), [6000, 3]), ((user("v", 3),), [3000, 2])])
def test_messages_that_are_sent_again_are_a_retry_with_no_error_logged(tmp_path, between, expected):
    again = attempt("two", 4, base="one", keep=1), attempt("three", 6, base="two", keep=1)
    lines = user("u", 0), attempt("one", 1, "asked"), *between, *again, reply("a", 7, requestRef="three")
    requests = read_every_way(tmp_path, *lines).requests
    assert requests[["duration_ms", "attempts"]].to_numpy().tolist() == [expected]


def test_a_fork_counts_only_its_own_part_of_a_sub_agent_that_it_copied(tmp_path):
    copied = user("c", 2, sessionId="parent"), reply("d", 3, use("t"), sessionId="parent")
    lines = *copied, result("r", 4, "t", sessionId="parent"), user("e", 7), reply("f", 8)
    write(tmp_path / "s/subagents/agent-x.jsonl", *lines, isSidechain=True, agentId="x")
    mark = {"forkedFrom": {"sessionId": "parent"}}
    session = read(tmp_path, user("u", 0, **mark), reply("a", 1, **mark), user("v", 5), reply("b", 6))
    assert (session.requests["response_id"].tolist(), len(session.tools)) == (["msg_b", "msg_f"], 0)
