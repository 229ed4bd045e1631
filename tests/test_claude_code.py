"""Requests, calls, turns and times of a Claude Code transcript."""

import json

import pytest

import trajledger as tl
from scripts.logs.claude_code.large import write_large
from tests.claude_code import USAGE, line, read, reply, result, use, user, visible, write
from tests.every_format import opened
from tests.reports import KEY
from tests.support import Browser, assert_same_tables, at, paged, store_of

THOUGHT = {"type": "thinking", "thinking": "Hm."}


def test_lines_of_one_id_are_one_request_with_its_largest_usage_wherever_they_lie(tmp_path):
    session = read(
        tmp_path,
        user("u", 0),
        reply("a", 1, THOUGHT, id="m", stop=None, usage=USAGE | {"output_tokens": 1}, requestId="r1"),
        reply("b", 2, "Other.", id="n"),
        reply("c", 3, "Late.", use("t"), id="m", stop="tool_use", usage=USAGE | {"output_tokens": 90}),
        reply("d", 4, "More.", id="m", stop=None, usage=USAGE | {"output_tokens": 2}, requestId=""),
    )
    columns = ["response_id", "input_tokens", "output_tokens", "output_is_lower_bound", "stop_reason"]
    assert session.requests[columns].to_numpy().tolist() == [
        ["m", 123, 90, False, "tool_use"],
        ["n", 123, 7, False, "end_turn"],
    ]
    detail = session.detail("main/reply/m")
    assert (detail["text"], detail["reasoning"], len(detail["calls"])) == ("Late.\nMore.", "Hm.", 1)
    assert visible(session, "preview")[1] == ("Late.",)


def test_responses_without_an_id_go_by_uuid_and_equal_numbers_merge_nothing(tmp_path):
    lines = [reply("a", 1), reply("b", 2)]
    for each in lines:
        del each["message"]["id"]
    assert read(tmp_path, user("u", 0), *lines).requests["response_id"].tolist() == ["a", "b"]


def test_a_response_of_very_many_lines_keeps_them_all(tmp_path):
    session = read(tmp_path, user("u", 0), *(reply(f"a{n}", 1, f"word{n}", id="m") for n in range(300)))
    assert session.detail("main/reply/m")["text"].split() == [f"word{n}" for n in range(300)]
    assert session.view(query="word299").records["key"].tolist() == ["main/reply/m"]


def test_only_advisors_add_to_the_usage_and_absent_counts_are_unknown(tmp_path):
    advice = {"type": "advisor_message", "model": "claude-big", "input_tokens": 1000, "output_tokens": 50}
    usage = USAGE | {
        "iterations": [USAGE | {"type": "message"}, advice, USAGE | {"type": "fallback_message"}],
        "cache_creation": {"ephemeral_5m_input_tokens": 5, "ephemeral_1h_input_tokens": 15},
        "output_tokens_details": {"thinking_tokens": 4},
    }
    session = read(
        tmp_path,
        user("u", 0),
        reply("a", 1, THOUGHT, id="m", usage=usage),
        reply("b", 2, id="m", usage=usage),
        reply("c", 3, usage=None),
    )
    assert list(session.totals().values()) == [2, 1123, 100, 20, 57, 4, 0, 0, 1, 1]
    request = store_of(session).loaded().locate("main/request/m").entity
    assert [(each.model, each.usage.input_tokens) for each in request.charges] == [("claude-big", 1000)]
    assert request.cache_write_1h_tokens == 15


def test_output_without_a_stop_reason_is_a_lower_bound_and_no_failure():
    session = opened("claude-code/no-stop-reasons")
    assert session.requests["output_is_lower_bound"].all()
    assert {*session.requests["status"], *session.turns["status"]} == {"ok"}
    assert not opened("claude-code/split-lines").requests["output_is_lower_bound"].any()


def test_a_growing_response_is_unfinished_and_is_updated_in_place(tmp_path):
    session = read(
        tmp_path, user("u", 0), reply("a", 1), user("v", 2), reply("b", 3, "So", id="m", stop=None)
    )
    assert session.requests["status"].tolist() == session.turns["status"].tolist() == ["ok", "unfinished"]
    write(tmp_path / "s.jsonl", reply("c", 4, "far", id="m", usage=USAGE | {"output_tokens": 9}), mode="a")
    session.refresh()
    assert session.requests[["status", "output_tokens"]].to_numpy().tolist() == [["ok", 7], ["ok", 9]]


def test_times_are_estimated_and_there_is_no_first_token(tmp_path):
    session = read(
        tmp_path,
        user("u", 0),
        reply("a", 2, use("slow"), id="m", stop=None),
        reply("b", 3, use("quick", "mcp__db__ask"), id="m", stop="tool_use"),
        result("r", 4, "quick"),
        result("q", 9, "slow", "no", failed=True),
        reply("c", 11),
    )
    assert visible(session, "kind", "status", "start", "end", "timing") == [
        ("user", "ok", at(0), at(0), "recorded"),
        ("assistant", "ok", at(0), at(3000), "estimated"),
        ("tool", "error", at(2000), at(9000), "estimated"),
        ("mcp", "ok", at(3000), at(4000), "estimated"),
        ("assistant", "ok", at(9000), at(11_000), "estimated"),
    ]
    assert session.requests[["ttft_ms", "decode_ms"]].isna().all(axis=None)
    assert session.turns["duration_ms"].tolist() == [11_000]


@pytest.mark.parametrize(("back", "problems"), [(1, 0), (500, 2)])
def test_a_backward_clock_gives_unknown_spans_and_keeps_the_order(tmp_path, back, problems):
    session = read(
        tmp_path,
        user("u", 2000),
        reply("a", 2000 - back, use("t"), stop="tool_use"),
        result("r", 2000 - 2 * back, "t"),
        reply("b", 2000 - back + 5),
    )
    assert session.records["duration_ms"].fillna(-1).tolist() == [0, -1, -1, 5000]
    assert len(session.problems) == problems


def test_failed_attempts_belong_to_the_next_request_and_a_local_error_is_none():
    session = opened("claude-code/rewinds")
    assert session.requests["attempts"].tolist() == [1, 1, 2, 2, 2]
    failed, answered = session.detail(session.requests["key"].iloc[-1])["attempts"]
    assert failed["error"] == {"code": "overloaded_error", "message": "Overloaded", "http_status": 529}
    assert (failed["retry_delay_ms"], answered["status"]) == (2000, "ok")
    odd = opened("claude-code/oddities")
    assert visible(odd, "kind", "status", "request", "preview")[-1] == (
        "assistant",
        "error",
        None,
        "API Error: 529",
    )
    assert odd.turns["status"].tolist() == ["ok", "error"]


@pytest.mark.parametrize("model", ["<synthetic>", "claude-x"])
def test_an_api_error_is_no_request_and_takes_the_time_of_its_retries(tmp_path, model):
    session = read(
        tmp_path,
        user("u", 0),
        reply("a", 1, use("t"), stop="tool_use"),
        result("r", 2, "t"),
        reply("b", 4, "Half", stop=None),
        line("system", "e", 5, subtype="api_error"),
        reply("c", 34, "API Error", model=model, usage=dict.fromkeys(USAGE, 0), isApiErrorMessage=True),
    )
    assert session.requests["status"].tolist() == ["ok", "error"]
    assert visible(session, "status", "duration_ms", "timing")[-1] == ("error", 30_000, "estimated")
    assert session.detail("main/c")["error"]["message"] == "API Error"


def test_a_turn_lasts_until_its_commands_output_and_not_until_a_resume(tmp_path):
    session = read(
        tmp_path,
        user("a", 0, "<bash-input>make</bash-input>"),
        user("b", 7, "<bash-stdout>built</bash-stdout>"),
        user("c", 10),
        user("d", 12, "[Request interrupted by user]"),
        reply("e", 9000, "No response requested.", model="<synthetic>"),
    )
    assert session.turns["duration_ms"].tolist() == [7000, 2000]


def test_only_what_a_human_typed_starts_a_turn(tmp_path):
    command = (
        "<command-message>x</command-message><command-name>/fix</command-name><command-args>it</command-args>"
    )
    session = read(
        tmp_path,
        user("a", 0, "Caveat", isMeta=True),
        user("b", 1, command),
        user("c", 2, "<local-command-stdout>Set</local-command-stdout>"),
        user("d", 3, "<bash-input>ls</bash-input>"),
        user("e", 4, "<bash-stdout>a</bash-stdout>"),
        user("f", 5, "<ide_selection>1</ide_selection>Explain."),
        line("attachment", "g", 6, attachment={"type": "queued_command", "prompt": "Briefly."}),
        user("h", 7, '<teammate-message id="1">Hi'),
        user("i", 8, "<task-notification>Done"),
        reply("j", 9, "It is", stop=None),
        user("k", 10, "[Request interrupted by user]"),
    )
    assert session.turns[["prompt", "status"]].to_numpy().tolist() == [
        ["/fix it", "ok"],
        ["! ls", "ok"],
        ["Explain.", "cancelled"],
    ]
    said = session.records.query("kind == 'user'")
    assert said["key"].tolist() == ["main/b", "main/d", "main/f", "main/g"]
    assert session.requests["status"].tolist() == ["cancelled"]


def test_calls_and_results_pair_by_id_or_stay_alone(tmp_path):
    search = {"type": "server_tool_use", "id": "web", "name": "web_search", "input": {"query": "tea"}}
    found = {
        "type": "web_search_tool_result",
        "tool_use_id": "web",
        "content": [{"type": "page", "url": "u"}],
    }
    session = read(
        tmp_path,
        user("u", 0),
        result("early", 3, "late", "abc", failed=True),
        reply("a", 2, use("late"), use("never"), search, found, stop="tool_use"),
        result("alone", 4, "lost", "Whose?"),
        reply("b", 5, use("late")),
    )
    assert session.tools[["call_id", "status"]].to_numpy().tolist() == [
        ["late", "error"],
        ["never", "unfinished"],
        ["web", "ok"],
    ]
    assert session.detail("main/call/late")["result"] == "abc"
    assert session.detail("main/call/web")["other"] == found["content"]
    assert session.detail("main/result/lost")["text"] == "Whose?"
    assert session.problems["position"].tolist() == [4, 5]


def test_a_wrong_type_costs_only_its_field(tmp_path):
    session = read(
        tmp_path,
        user("u", 0) | {"timestamp": "yesterday"},
        reply("a", 1, "Kept.", 5, usage=USAGE | {"output_tokens": 10**30}, parentUuid=[]),
        {"type": "assistant", "uuid": "b", "message": None},
    )
    assert (session.totals()["input_tokens"], session.totals()["output_tokens"]) == (123, None)
    assert visible(session, "preview", "end") == [("Go on.", None), ("Kept.", at(1000))]
    assert session.problems["position"].tolist() == [1, 2, 3]


def test_a_line_nested_too_deeply_costs_only_itself(tmp_path):
    path = write(tmp_path / "s.jsonl", user("u", 0), user("deep", 1, toolUseResult="X"), reply("a", 2))
    path.write_text(path.read_text().replace('"X"', "[" * 50_000 + "]" * 50_000))
    session = tl.open(path)
    assert (session.totals()["requests"], session.problems["position"].tolist()) == (1, [2])
    assert "lines that could not be read" in session.model_input("main/request/msg_a").missing


def test_unknown_lines_blocks_and_half_surrogates_are_kept():
    session = opened("claude-code/oddities")
    assert session.records.query("kind == 'event'")["name"].tolist() == ["mood-ring", "weather"]
    first = session.records.query("kind == 'assistant'")["key"].iloc[0]
    assert session.detail(first)["other"] == [{"type": "hologram", "text": {"depth": 3}}]
    detail = session.detail(session.tools["key"][0])
    assert detail["arguments"] == {"command": "cat caf\ufffd"}
    assert detail["result"].startswith("caf\ufffd \u2028 \x00")


def test_a_session_without_a_title_is_named_by_its_first_prompt(tmp_path):
    session = read(tmp_path, user("u", 0, "Brew  the\ntea"), reply("a", 1), user("v", 2, "Pour it"))
    assert store_of(session).loaded().title == "Brew the tea"


def test_the_last_title_of_the_best_kind_names_the_session(tmp_path):
    titles = [
        ("custom-title", "customTitle", "Old"),
        ("custom-title", "customTitle", "Mine"),
        ("ai-title", "aiTitle", "Its"),
    ]
    session = read(tmp_path, user("u", 0), *({"type": kind, field: text} for kind, field, text in titles))
    assert session.agents["label"].tolist() == ["Mine"]


def test_pictures_load_on_demand():
    session = opened("claude-code/story")
    (image,) = session.detail(session.records.query("kind == 'user'")["key"].iloc[0])["images"]
    assert store_of(session).log.image(image["id"]).startswith(b"\x89PNG")
    assert store_of(session).log.image("../cases.json") is None


def test_a_mentioned_file_that_is_a_picture_is_shown_as_one(tmp_path):
    picture = {"type": "image", "file": {"base64": "iVBORw0KGgo=", "type": "image/png"}}
    attached = line("attachment", "f", 0, attachment={"type": "file", "content": picture})
    session = read(tmp_path, user("u", 0, "See @a.png"), attached, reply("a", 1))
    (image,) = session.detail("main/f")["images"]
    assert store_of(session).log.image(image["id"]) == b"\x89PNG\r\n\x1a\n"
    assert session.model_input("main/request/msg_a").messages[1].blocks[0]["type"] == "image"


@pytest.mark.parametrize("ensure_ascii", [True, False])
@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Straße", "STRASSE"),
        ("a ﬁne tea", "fine"),
        ("红茶和绿茶", "绿茶"),
        ('say "a/b"', '"A/B"'),
        ("re\x1b[1md", "red"),
    ],
)
def test_search_finds_text_however_it_is_written(tmp_path, text, query, ensure_ascii):
    # The second call's result straddles the end of the first piece that is read.
    for padding in range(15_700, 16_400, 100):
        long = "." * 300 + text
        lines = [
            user("u", 0),
            reply("a", 1, use("t", x=long), use("w")),
            result("r", 2, "w", "." * padding + text),
        ]
        path = tmp_path / "s.jsonl"
        path.write_text("\n".join(json.dumps(each, ensure_ascii=ensure_ascii) for each in lines), "utf-8")
        view = tl.open(path).view(query=query)
        assert view.records["key"].tolist() == ["main/call/t", "main/call/w"]
        view.close()


def test_a_long_turn_is_paged_between_responses(tmp_path):
    steps = [
        each
        for n in range(20)
        for each in (
            reply(f"a{n}", n, use(f"t{n}"), id=f"m{n}", stop=None),
            result(f"r{n}", n, f"t{n}"),
            reply(f"b{n}", n, use(f"w{n}"), id=f"m{n}", stop="tool_use"),
            result(f"q{n}", n, f"w{n}"),
        )
    ]
    path = write(tmp_path / "s.jsonl", user("u", 0), *steps)
    session = paged(path, 3000)
    store, browser, pages = store_of(session), Browser(session.view()), 1
    while not (snapshot := store.loaded()).whole:
        records = list(snapshot.main.records())
        assert [record.kind for record in records] == ["assistant", "tool", "tool"] * (len(records) // 3)
        assert browser.detail(records[0].key)["turn"] is None
        store.older()
        pages += 1
    assert pages > 5
    assert_same_tables(session, tl.open(path))


def test_the_large_generator_knows_what_it_wrote(tmp_path):
    expected = write_large(tmp_path, 3, seed=2)
    session = tl.open(tmp_path)
    assert session.totals() == expected.totals
    assert (len(session.turns), len(session.problems)) == (expected.turns, 0)
    assert (session.records["kind"] == "compaction").sum() == expected.compactions > 0
    loop = session.tools[session.tools["preview"].str.contains(expected.loop.command)]
    assert loop["call_id"].tolist() == expected.loop.call_ids
    assert [
        time.isoformat(timespec="milliseconds")[:23] for time in (loop["start"].min(), loop["end"].max())
    ] == [
        expected.loop.start[:23],
        expected.loop.end[:23],
    ]
    cold = session.requests.query("cache_read_tokens == 0")["response_id"].tolist()
    assert cold[1:] == [expiry.response_id for expiry in expected.cache_expiries] != []
    assert len(Browser(session.view(query=expected.needle)).rows()) == 1


@pytest.mark.parametrize(
    ("attachment", "shown"),
    [
        (
            {"type": "task_reminder", "content": [{"id": "1", "subject": "Weed"}, {"subject": "Sow"}]},
            "Weed, Sow",
        ),
        ({"type": "todo_reminder", "content": [], "itemCount": 0}, ""),
        ({"type": "date_change", "newDate": "2026-10-02"}, "2026-10-02"),
        ({"type": "compact_file_reference", "filename": "/shop/a.py", "displayPath": "a.py"}, "a.py"),
        ({"type": "hook_success", "hookName": "Stop", "stdout": '{"continue": true}'}, "Stop"),
        (
            {"type": "hook_success", "stdout": '{"hookSpecificOutput": {"additionalContext": "Be brief"}}'},
            "Be brief",
        ),
    ],
)
def test_an_attachment_is_not_previewed_as_json(tmp_path, attachment, shown):
    session = read(tmp_path, user("u", 0), line("attachment", "f", 1, attachment=attachment))
    assert session.records["preview"].fillna("").tolist()[-1] == shown
    assert session.detail("main/f")["text"].startswith("{")


def test_a_secret_in_a_hooks_message_is_masked_where_its_preview_cuts_it(tmp_path):
    said = json.dumps({"systemMessage": f"{'so ' * 58}\n{KEY}"})
    session = read(
        tmp_path, user("u", 0), line("attachment", "f", 1, attachment={"type": "hook", "stdout": said})
    )
    assert KEY[:22] in session.records["preview"].iloc[-1]
    assert KEY[:22] not in tl.redact(session.records).to_csv() + session.view().to_markdown()


@pytest.mark.parametrize(
    "sent",
    [
        "<uploaded_files>\n<file>a.png</file>\n</uploaded_files>\n\nWeigh the tea",
        "<fork-boilerplate>\nYou are a fork.\n</fork-boilerplate>\n\nYour directive: Weigh the tea",
    ],
)
def test_a_task_shows_without_what_an_app_puts_ahead_of_it(tmp_path, sent):
    assert read(tmp_path, user("u", 0, sent)).turns["prompt"].tolist() == ["Weigh the tea"]
