"""Plain lists of messages. test_every_format.py has their totals."""

import json

import pytest

import trajledger as tl
from tests.every_format import opened
from tests.support import FIXTURES, assert_same_tables
from trajledger._readers.head import head_of
from trajledger._storage.files import open_lines

ROWS = FIXTURES / "chat/rows.jsonl"
TALK = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def results(session):
    return [(session.detail(key)["arguments"], session.detail(key)["result"]) for key in session.tools["key"]]


def written(path, *values):
    path.write_text("".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in values))
    return path


def test_a_result_answers_the_latest_open_call_with_its_id():
    assert results(opened("chat/openai")) == [
        ({"at": "lake"}, "Rain."),
        ('{"at": ', "Error: bad arguments"),
        ({"at": "hill"}, "Sun."),
    ]


def test_a_result_may_name_its_call_in_a_list_and_a_submission_is_no_hang(tmp_path):
    def called(name, command):
        call = {"id": name, "function": {"name": "bash", "arguments": json.dumps({"command": command})}}
        return {"role": "assistant", "tool_calls": [call]}

    answer = {"role": "tool", "tool_call_ids": ["a"], "content": "cart.py"}
    talk = [TALK[0], called("a", "make"), answer, called("b", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")]
    session = tl.open(written(tmp_path / "run.json", talk))
    assert [result for _, result in results(session)] == ["cart.py", None]
    assert session.findings().empty
    assert tl.open(written(tmp_path / "cut.json", talk[:2])).findings()["kind"].tolist() == [
        "unfinished_call"
    ]


def test_calls_without_ids_are_answered_in_order_and_a_prompts_tags_are_no_call():
    session = opened("chat/sharegpt")
    assert results(session) == [({"at": "lake"}, "Rain."), ({"at": "hill"}, "Sun."), ({}, "North.")]
    assert session.detail("main/reply/2")["reasoning"] == "Check both."


def test_results_inside_a_prompt_or_a_reply():
    session = opened("chat/anthropic")
    assert [result for _, result in results(session)] == ["No station.", "Sun.", "One path."]
    assert session.records.query("kind == 'user'")["preview"].tolist() == [
        "Lake or hill?",
        "And the way there?",
    ]


def test_an_input_is_the_messages_before_the_reply():
    session = opened("chat/openai")
    given = session.model_input(session.requests["key"].iloc[-1])
    assert (given.system, [tool.name for tool in given.tools], given.fidelity) == (
        "You plan picnics.",
        ["weather"],
        "partial",
    )
    assert [each.role for each in given.messages] == [
        "user",
        "assistant",
        "tool",
        "tool",
        "assistant",
        "tool",
        "user",
    ]
    assert session.requests["model"].unique().tolist() == ["gpt-4o"]
    assert session.records[["start", "duration_ms"]].isna().all(axis=None)


def test_a_harness_is_not_the_user_and_a_rejection_is_no_failure():
    call = {"type": "tool_use", "id": "t", "name": "bash", "input": {}}
    said = "The user doesn't want to proceed with this tool use."
    result = {"type": "tool_result", "tool_use_id": "t", "content": said, "is_error": True}
    reminder = {"type": "text", "text": "<system-reminder>Be brief.</system-reminder>"}
    session = tl.open(
        [
            {"role": "user", "content": [reminder, {"type": "text", "text": "Go."}]},
            {"role": "assistant", "content": [call]},
            {"role": "user", "content": [result, reminder]},
        ]
    )
    assert session.records["kind"].tolist() == ["user", "assistant", "tool", "context"]
    assert (session.turns["prompt"].item(), session.tools["status"].item()) == ("Go.", "cancelled")


def test_whole_completions_and_langchains_messages_are_replies():
    def chained(kind, content, **more):
        return {"type": kind, "content": content, "additional_kwargs": {}, **more}

    call = {"id": "c", "name": "look", "args": {"at": "sky"}}
    used = {"input_tokens": 30, "output_tokens": 4, "input_token_details": {"cache_read": 20}}
    asked = [{"type": "tool_use", "id": "c", "name": "look", "input": {"at": "sky"}}]
    session = tl.open(
        [
            chained("human", "Hi"),
            chained("ai", asked, tool_calls=[call], usage_metadata=used, response_metadata={"model": "a"}),
            {"type": "tool", "data": chained("tool", "No.", tool_call_id="c", status="error")},
            {"model": "b", "usage": {"prompt_tokens": 40}, "choices": [{"message": TALK[1]}]},
        ]
    )
    figures = session.requests[["model", "input_tokens"]].to_numpy().tolist()
    assert (figures, session.totals()["cache_read_tokens"]) == ([["a", 30], ["b", 40]], 20)
    assert (results(session), session.totals()["tool_errors"]) == ([({"at": "sky"}, "No.")], 1)
    assert session.records["preview"].iloc[-1] == "Hello"


def test_a_count_that_is_written_as_text_is_a_number(tmp_path):
    usage = {"prompt_tokens": "123", "completion_tokens": "many"}
    totals = tl.open(written(tmp_path / "log", [TALK[0], TALK[1] | {"usage": usage}])).totals()
    assert (totals["input_tokens"], totals["output_tokens"]) == (123, None)


def test_a_list_may_end_on_a_call():
    assert opened("chat/table-row").tools["status"].tolist() == ["unfinished"]


def test_every_container_of_one_list_reads_the_same(tmp_path):
    in_memory = tl.open(TALK)
    assert in_memory.records["preview"].tolist() == ["Hi", "Hello"]
    layouts = [TALK, [TALK], [json.dumps(TALK, indent=1)], [{"messages": TALK}], [[{"history": TALK}]]]
    for number, values in enumerate(layouts):
        assert_same_tables(tl.open(written(tmp_path / f"{number}.json", *values)), in_memory)


def test_rows_are_chosen_by_number_and_a_broken_one_keeps_its_own(tmp_path):
    path = written(
        tmp_path / "rows.jsonl", {"messages": TALK}, '{"messages": [{"ro', "", {"messages": TALK * 2}
    )
    assert tl.open(path, session="2").totals()["requests"] == 2
    with pytest.raises(tl.TrajledgerError, match="Row 1 of"):
        tl.open(path, session="1")
    for session in (None, "3", "x"):
        with pytest.raises(tl.TrajledgerError, match='from "0" to "2"'):
            tl.open(path, session=session)
    scan = tl.scan(path)
    assert (scan.totals()["requests"], len(scan.problems)) == (3, 1)


def test_a_scan_counts_each_row_and_each_file_of_one_name(tmp_path):
    assert sorted(tl.scan(ROWS).sessions["requests"]) == [1, 2, 3]
    for folder in "abc":
        talk = [*TALK, {"role": "assistant", "content": folder}]
        (tmp_path / folder).mkdir()
        written(tmp_path / folder / "messages.json", talk)
    assert sorted(tl.scan(tmp_path).sessions["requests"]) == [2, 2, 2]


def test_a_damaged_message_is_a_problem_and_the_rest_is_read(tmp_path):
    session = tl.open(written(tmp_path / "log.jsonl", '{"role": "us', *TALK, "7"))
    assert (session.totals()["requests"], len(session.problems)) == (1, 2)


@pytest.mark.parametrize(
    "body",
    [json.dumps(TALK), json.dumps(TALK, indent=1), json.dumps({"messages": TALK})],
    ids=["one line", "indented", "object"],
)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["// Saved at noon"], []),
        (["```json"], ["```"]),
        (["The log:", "---", "2026-10-01", "```"], ["```", "Done", "Really", "Bye"]),
    ],
)
def test_lines_around_the_json_are_problems(body, before, after, tmp_path):
    path = written(tmp_path / "log.json", *before, body, *after)
    session, end = tl.open(path), len(before) + body.count("\n") + 1
    assert session.records.query("kind != 'event'")["key"].tolist() == tl.open(TALK).records["key"].tolist()
    odd = [*range(1, len(before) + 1), *range(end + 1, end + len(after) + 1)]
    assert session.problems[["position", "cause"]].values.tolist() == [
        [line, "the line is not valid JSON"] for line in odd
    ]
    assert tl.scan(path).sessions["requests"].tolist() == [1]


@pytest.mark.parametrize("body", [json.dumps(TALK), json.dumps(TALK, indent=1), {"messages": TALK}])
def test_a_comment_after_the_json_is_a_problem(body, tmp_path):
    session = tl.open(written(tmp_path / "log.json", body, "# See [1]"))
    assert (session.totals()["requests"], len(session.problems)) == (1, 1)


def test_comments_before_one_message_a_line_or_within_a_document(tmp_path):
    session = tl.open(written(tmp_path / "log.jsonl", "# One", "# Two", "# Three", *TALK))
    assert (session.totals()["requests"], len(session.problems)) == (1, 3)
    first, rest = json.dumps(TALK, indent=1).split("\n", 1)
    session = tl.open(written(tmp_path / "log.json", first, "  // The prompt", rest))
    assert (session.totals()["requests"], session.problems["position"].tolist()) == (1, [2])


def test_what_pandas_and_people_write_reads_the_same(tmp_path):
    odd = [each | {"role": each["role"].title(), "tool_calls": float("nan")} for each in TALK]
    assert_same_tables(tl.open(written(tmp_path / "log.json", odd)), tl.open(TALK))


def test_a_list_that_is_saved_again_is_followed(tmp_path):
    session = tl.open(written(tmp_path / "log.json", TALK))
    assert len(session.requests) == 1
    written(tmp_path / "log.json", TALK * 3)
    session.refresh()
    assert len(session.requests) == 3


def test_tau2_leaves_out_the_greeting_and_the_users_own_calls():
    call = {"id": "c", "name": "look", "arguments": {}}
    messages = [
        {"role": "assistant", "content": "How can I help?", "turn_idx": 0, "usage": None},
        {"role": "user", "content": None, "tool_calls": [call], "usage": {"prompt_tokens": 500}},
        {"role": "tool", "id": "c", "requestor": "user", "content": "seen", "error": False},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [call],
            "usage": {"prompt_tokens": 7},
            "cost": 0.5,
        },
        {"role": "tool", "id": "c", "requestor": "assistant", "content": "no", "error": True},
    ]
    totals = tl.open({"info": {}, "simulations": [{"messages": messages}]}).totals()
    assert [totals[name] for name in ("requests", "input_tokens", "tool_calls", "tool_errors")] == [
        1,
        7,
        1,
        1,
    ]


@pytest.mark.parametrize(
    "value",
    [
        {"messages": ["Saved", "Failed"]},
        [{"role": "admin", "name": "root"}],
        {"input": [{"type": "reasoning"}]},
    ],
)
def test_a_keys_name_is_not_enough(value, tmp_path):
    with pytest.raises(tl.TrajledgerError, match="unknown format"):
        tl.open(written(tmp_path / "other.json", value))


def test_a_refusal_and_thoughts_beside_the_content_are_the_replys():
    refused = {"role": "assistant", "content": None, "refusal": "I cannot.", "thinking": "Better not."}
    detail = tl.open([TALK[0], refused]).detail("main/reply/1")
    assert (detail["text"], detail["reasoning"]) == ("I cannot.", "Better not.")


def test_bedrocks_results_answer_its_calls_and_are_no_prompt():
    calls = [
        {"toolUse": {"toolUseId": at, "name": "weather", "input": {"at": at}}} for at in ("lake", "hill")
    ]
    thought = {"reasoningContent": {"reasoningText": {"text": "Check both."}}}
    answers = [
        {"toolResult": {"toolUseId": "hill", "content": [{"json": {"sun": True}}]}},
        {"toolResult": {"toolUseId": "lake", "content": [{"text": "No station."}], "status": "error"}},
    ]
    said = [{"role": "assistant", "content": [thought, *calls]}, {"role": "user", "content": answers}]
    session = tl.open([TALK[0], *said, TALK[1]])
    assert results(session) == [({"at": "lake"}, "No station."), ({"at": "hill"}, '{"sun":true}')]
    assert (session.tools["status"].tolist(), session.totals()["tool_errors"]) == (["error", "ok"], 1)
    assert (len(session.turns), session.detail("main/reply/1")["reasoning"]) == (1, "Check both.")


def test_geminis_parts_and_usage():
    calls = [{"functionCall": {"name": "weather", "args": {"in": place}}} for place in ("Oslo", "Rome")]
    answers = [
        {"functionResponse": {"name": "weather", "response": it}} for it in ({"output": "9"}, {"error": "no"})
    ]
    used = {"promptTokenCount": 50, "candidatesTokenCount": 4, "thoughtsTokenCount": 6}
    contents = [
        {"role": "user", "parts": [{"text": "Warm?"}]},
        {"role": "model", "parts": [{"text": "Ask.", "thought": True}, *calls]},
        {"role": "user", "parts": answers},
        {"candidates": [{"content": {"role": "model", "parts": [{"text": "No."}]}}], "usageMetadata": used},
    ]
    setup = {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "tools": [{"functionDeclarations": [{"name": "weather"}]}],
    }
    session = tl.open(setup | {"contents": contents})
    assert results(session) == [({"in": "Oslo"}, "9"), ({"in": "Rome"}, "no")]
    assert [session.totals()[name] for name in ("input_tokens", "output_tokens", "tool_errors")] == [
        50,
        10,
        1,
    ]
    given = session.model_input(session.requests["key"].iloc[-1])
    assert (given.system, given.tools[0].name, len(session.turns)) == ("Be brief.", "weather", 1)
    assert session.text()["reasoning"].dropna().tolist() == ["Ask."]


def test_other_readers_are_shown_only_the_start_of_a_long_list(tmp_path):
    talk = [each | {"content": f"{number} " * 100} for number in range(400) for each in TALK]
    path = written(tmp_path / "long.json", {"messages": talk, "model": "last"})
    (start,) = head_of(open_lines(path))
    assert json.loads(start) == {"messages": talk[:60], "model": "last"}
    assert list(tl.open(path).requests["model"]) == ["last"] * 400


def test_content_may_be_one_block_without_a_list():
    call = {"type": "tool_use", "id": "c", "name": "weigh", "input": {}}
    said = [
        {"type": "text", "text": "Hi"},
        call,
        {"type": "tool_result", "tool_use_id": "c", "content": "9 g"},
    ]
    session = tl.open(
        [
            {"role": role, "content": each}
            for role, each in zip(("user", "assistant", "user"), said, strict=True)
        ]
    )
    assert (session.turns["prompt"].tolist(), results(session)) == (["Hi"], [({}, "9 g")])


def test_usage_that_is_all_zeros_is_not_recorded():
    totals = tl.open([TALK[0], TALK[1] | {"usage": {"input_tokens": 0, "output_tokens": 0}}]).totals()
    assert (totals["input_tokens"], totals["requests_without_usage"]) == (None, 1)


def test_the_opening_of_a_checkpoint_is_not_the_persons():
    opening = {
        "role": "user",
        "parts": [{"text": "This is the Gemini CLI. We are setting up the context for us."}],
    }
    assert tl.open([opening, *TALK]).records["kind"].tolist() == ["context", "user", "assistant"]


def test_a_reply_that_is_only_a_file_was_understood():
    session = tl.open([TALK[0], {"role": "assistant", "content": [{"type": "file", "path": "a.xlsx"}]}])
    assert (session.records["preview"].tolist(), len(session.problems)) == (["Hi", "file"], 0)
