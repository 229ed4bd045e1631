"""Times and usage, against events written out with round numbers."""

import pandas as pd
import pytest

import trajledger as tl
from tests.support import T0, at, fixture, said, write_events

STEP = {"turn": 1, "step": 1}
OPENING = [(0, "turn/start", {"turn": 1}), (100, "step/start", STEP)]
FAILED = {"type": "finish", "reason": {"kind": "error", "failure": {"code": "SERVER", "message": "Busy"}}}


def chunk(time, **fields):
    return {"type": "chunk", "time": T0 + time, "chunk": fields}


def only_request(tmp_path, *events, version=4):
    session = tl.open(write_events(tmp_path / "log", *OPENING, *events, version=version))
    assert session.problems.empty
    (request,) = session.requests.itertuples()
    return request


@pytest.mark.parametrize(
    ("stream", "ttft"),
    [
        (
            [
                chunk(200, type="block-start"),
                chunk(300, type="text-delta", text=""),
                chunk(400, type="text-delta", text="a"),
            ],
            300,
        ),
        ([chunk(250, type="reasoning-delta", text="a"), chunk(400, type="text-delta", text="b")], 150),
        ([chunk(350, type="tool-call-delta", name="read", argumentsDelta="")], 250),
        ([{"type": "text-chunks", "time0": T0 + 200, "dt": [30, 40, 50], "texts": ["", "", "a", "b"]}], 170),
        (
            [{"type": "tool-call-chunks", "time0": T0 + 200, "dt": [30], "name": "read", "args": ["", "{"]}],
            100,
        ),
        ([{"type": "tool-call-chunks", "time0": T0 + 200, "dt": [30], "args": ["", "{"]}], 130),
    ],
)
def test_ttft_ends_at_the_first_token_that_is_not_empty(tmp_path, stream, ttft):
    request = only_request(tmp_path, (1100, "assistant/message", said("ab", stream=stream, **STEP)))
    assert (request.start, request.end, request.duration_ms) == (at(100), at(1100), 1000)
    assert (request.ttft_ms, request.decode_ms) == (ttft, 1000 - ttft)


def test_a_packed_row_of_format_0_holds_gaps_not_offsets(tmp_path):
    packed = {"dt": [30, 40], "texts": ["", "", "a"], **STEP}
    times = {"seq": None, "time": None, "seq0": 2, "time0": T0 + 200}
    request = only_request(
        tmp_path, (0, "text-chunks", packed, times), (1100, "assistant/message", said("a", **STEP)), version=0
    )
    assert request.ttft_ms == 170


def test_without_chunks_ttft_is_unknown(tmp_path):
    request = only_request(tmp_path, (1100, "assistant/message", said("a", **STEP)))
    assert request.duration_ms == 1000
    assert request.ttft_ms is request.decode_ms is request.input_tokens is pd.NA


def test_retries_are_one_request_that_pays_for_every_attempt(tmp_path):
    spent = chunk(250, type="usage", usage={"inputTokens": 7, "outputTokens": 1})
    usage = {
        "inputTokens": 10,
        "cacheReadTokens": 200,
        "cacheWriteTokens": 3000,
        "outputTokens": 5,
        "reasoningTokens": 2,
    }
    stream = [chunk(1500, type="text-delta", text="a"), chunk(1600, type="usage", usage=usage)]
    request = only_request(
        tmp_path,
        (300, "assistant/attempt", {"stream": [spent, chunk(300, **FAILED)], **STEP}),
        (301, "llm/retry", {"delayMs": 999.5, **STEP}),
        (1300, "llm/retry-started", STEP),
        (1700, "assistant/message", said("a", stream=stream, usage=usage, **STEP)),
    )
    assert (request.status, request.attempts, request.ttft_ms) == ("ok", 2, 1400)
    assert (request.input_tokens, request.cache_read_tokens) == (3217, 200)
    assert (request.output_tokens, request.reasoning_tokens) == (6, 2)
    first, second = tl.open(tmp_path / "log").detail(request.key)["attempts"]
    assert (first["end"], first["error"]["code"], first["retry_delay_ms"]) == (at(300), "SERVER", 999.5)
    assert (second["start"], second["first_token"], second["end"]) == (at(1300), at(1500), at(1700))


def test_cancelling_during_the_back_off_is_no_failure(tmp_path):
    request = only_request(
        tmp_path,
        (300, "assistant/attempt", {"stream": [chunk(300, **FAILED)], **STEP}),
        (301, "llm/retry", {"delayMs": 5000, **STEP}),
        (900, "step/end", STEP),
        (901, "turn/end", {"turn": 1, "reason": {"kind": "aborted"}}),
    )
    assert (request.status, request.end) == ("cancelled", at(900))


def test_a_backward_clock_gives_no_duration_and_a_problem(tmp_path):
    session = tl.open(write_events(tmp_path / "log", *OPENING, (40, "assistant/message", said("a", **STEP))))
    assert session.requests["duration_ms"].isna().all()
    assert session.problems["cause"].tolist() == ["the clock went back by 60 ms, so a duration is unknown"]


@pytest.mark.parametrize("name", ["resumed-v0", "resumed-v4"])
def test_the_closers_of_a_crash_have_no_duration(name):
    session = fixture(name)
    closed = session.tools.query("status == 'error'")
    codes = [session.detail(key)["error"]["code"] for key in closed["key"]]
    assert codes == ["TOOL_OUTCOME_UNKNOWN", "TOOL_NOT_STARTED"]
    assert closed["end"].isna().all()
    assert all(session.detail(key)["arguments"] for key in closed["key"])
    assert session.turns.query("outcome == 'interrupted'")["end"].isna().tolist() == [True]


def test_an_edited_log_has_no_times_and_no_schemas():
    session = fixture("edited")
    assert session.records[["start", "end", "duration_ms", "timing", "seq"]].isna().all(axis=None)
    assert session.detail(session.tools["key"][0])["schema"] is None
    system = session.detail(session.records.query("kind == 'system'")["key"].item())
    assert system["text"] is system["tools"] is None


@pytest.mark.parametrize(
    ("outcome", "after", "want"),
    [
        ("allowed-once", 9000, ["ok", 9000, 1000]),
        ("rejected", 9000, ["cancelled", 9000, 1000]),
        ("cancelled", 9000, ["cancelled", 9000, 1000]),
        ("unavailable", 2, ["error", 0, 1002]),
        ("rejected", 2, ["error", 0, 1002]),
    ],
)
def test_a_wait_for_approval_is_not_the_tool_s_time(tmp_path, outcome, after, want):
    result = {"message": {"toolCallId": "a", "content": "", "isError": outcome != "allowed-once"}}
    events = [
        (1000, "tool/call", {"callId": "a", "name": "bash"}),
        (1000, "approval/asked", {"id": "q", "callId": "a", "toolName": "bash"}),
        (1000 + after, "approval/decided", {"id": "q", "outcome": outcome}),
        (2000 + after, "tool/result", result),
    ]
    calls = tl.open(write_events(tmp_path / "log", *OPENING, *events)).tools.fillna({"wait_ms": 0})
    assert calls[["status", "wait_ms", "duration_ms"]].to_numpy().tolist() == [want]


@pytest.mark.parametrize(("named", "want"), [(False, "Count the teas."), (True, "Teas")])
def test_the_title_is_the_session_s_name_or_its_first_prompt(tmp_path, named, want):
    events = [
        (0, "user/message", {"content": "Rules.", "source": {"kind": "agent-instructions"}}),
        (1, "user/message", {"content": "Count the teas.", "source": {"kind": "user"}}),
        *[(2, "session/title", {"title": "Teas"})] * named,
        (3, "user/message", {"content": "And the cups.", "source": {"kind": "user"}}),
    ]
    assert tl.open(write_events(tmp_path / "log", *events)).agents["label"].tolist() == [want]
