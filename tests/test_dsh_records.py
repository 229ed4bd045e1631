"""What each kind of work in a DeepSeek Harness log becomes."""

import pytest

import trajledger as tl
from tests.support import Browser, fixture, said, write_events

both_formats = pytest.mark.parametrize("version", ["v0", "v4"])


def of_kind(session, kind):
    return session.records[session.records["kind"] == kind]


@both_formats
def test_text_from_a_failed_attempt_is_not_the_reply(version):
    session = fixture(f"retries-{version}")
    assert session.requests["attempts"].sum() == len(session.requests) + 3
    attempts = [attempt for key in session.requests["key"] for attempt in session.detail(key)["attempts"]]
    (discarded,) = [attempt["discarded"] for attempt in attempts if attempt["discarded"]]
    replies = [session.detail(key)["text"] or "" for key in of_kind(session, "assistant")["key"]]
    assert not any(discarded in reply for reply in replies)


@both_formats
def test_a_cancelled_request_has_a_reply_only_if_it_streamed(version):
    session = fixture(f"cancelled-{version}")
    cancelled = session.requests.query("status == 'cancelled'")
    assert cancelled["key"].isin(of_kind(session, "assistant")["request"]).tolist() == [True, False]
    assert cancelled["input_tokens"].isna().all()
    assert session.turns["status"].tolist()[:3] == ["cancelled"] * 3
    assert (session.tools["status"].tolist(), session.totals()["tool_errors"]) == (["cancelled"] * 2, 0)


def test_a_fatal_error_is_a_failed_row_with_no_text():
    session = fixture("fatal-error")
    (row,) = of_kind(session, "assistant").itertuples()
    detail = session.detail(row.key)
    assert (row.status, detail["text"]) == ("error", None)
    assert detail["error"]["message"] in row.preview
    assert session.requests["error"].item() == row.preview


def test_the_token_limit_is_ok_with_a_stop_reason():
    session = fixture("max-tokens")
    assert session.requests[["status", "stop_reason"]].iloc[-1].tolist() == ["ok", "max-tokens"]
    assert isinstance(session.detail(session.tools["key"][0])["arguments"], str)


def test_a_crash_leaves_work_unfinished_with_all_that_it_streamed():
    streaming = fixture("crash-v0")
    reply = of_kind(streaming, "assistant").iloc[-1]
    assert (reply["status"], streaming.requests["status"].iloc[-1]) == ("unfinished", "unfinished")
    assert streaming.detail(reply["key"])["text"].startswith(reply["preview"])
    assert reply["preview"]
    running = fixture("crash-v4")
    call = running.tools.iloc[-1]
    assert call["status"] == "unfinished"
    assert call[["end", "result_chars"]].isna().all()
    assert running.detail(call["key"])["result"] is None


@both_formats
def test_sub_calls_come_under_their_parents(version):
    session = fixture(f"subtools-{version}")
    path = []
    for call in session.tools.itertuples():
        path = path[: path.index(call.parent) + 1] if call.kind == "subtool" else []
        path.append(call.key)
        assert call.duration_ms >= 0
    subtools = session.tools.query("kind == 'subtool'")
    assert subtools["parent"].isin(subtools["key"]).sum() == 1
    assert (subtools["status"] == "error").sum() == 1


def test_interleaved_sub_calls_of_parallel_calls_are_sorted_out(tmp_path):
    def start(name, parent):
        return 3, "tool/ptc-dispatch-start", {"subCallId": name, "parentCallId": parent, "name": name}

    calls = [(2, "tool/call", {"callId": name, "name": name}) for name in "ab"]
    path = write_events(tmp_path / "log", *calls, start("b1", "b"), start("a1", "a"), start("b2", "b"))
    assert tl.open(path).tools["name"].tolist() == ["a", "a1", "b", "b1", "b2"]


def test_calls_that_share_an_id_pair_in_order(tmp_path):
    calls = [(1, "tool/call", {"callId": "0", "name": name}) for name in "ab"]
    results = [(2, "tool/result", said(text, callId="0")) for text in ("first", "second")]
    tools = tl.open(write_events(tmp_path / "log", *calls, *results)).tools
    assert tools[["name", "result_preview"]].to_numpy().tolist() == [["a", "first"], ["b", "second"]]


@both_formats
def test_a_compaction_is_a_request_and_names_what_it_replaced(version):
    session = fixture(f"compaction-{version}")
    inside, between = of_kind(session, "compaction").itertuples()
    assert session.requests.query("purpose == 'compaction'")["key"].tolist() == [
        inside.request,
        between.request,
    ]
    assert of_kind(session, "compaction")["turn"].isna().tolist() == [False, True]
    checkpoint = of_kind(session, "context").query("request == @inside.request")["key"].item()
    assert session.detail(between.key)["replaced"][0] == checkpoint
    assert of_kind(session, "user")["key"].iloc[0] in session.detail(inside.key)["replaced"]


def test_an_overflow_is_a_second_attempt_after_the_compaction():
    requests = fixture("compaction-overflow").requests
    at = requests.index[requests["attempts"] == 2].item()
    assert requests.loc[at : at + 1, ["purpose", "status"]].to_numpy().tolist() == [
        ["generate", "ok"],
        ["compaction", "ok"],
    ]


@both_formats
def test_pruning_leaves_the_call_alone(version):
    session = fixture(f"pruning-{version}")
    pruned = session.detail(session.records.query("name == 'prune'")["key"].item())
    (call,) = pruned["replaced"]
    assert (
        len(pruned["text"])
        < len(session.detail(call)["result"])
        == session.tools.set_index("key")["result_chars"][call]
    )


def test_a_system_row_appears_only_for_a_real_change():
    assert of_kind(fixture("prompt-v0"), "system")["name"].tolist() == ["prompt+tools", "prompt", "tools"]
    assert of_kind(fixture("prompt-v4"), "system")["name"].tolist() == [
        "prompt+tools",
        "prompt",
        "prompt",
        "prompt",
    ]


def test_a_prompt_change_has_a_diff_and_belongs_to_its_request():
    session = fixture("prompt-v0")
    browser = Browser(session.view())
    first, reworded, extended = (browser.detail(key) for key in of_kind(session, "system")["key"])
    assert first["prompt"]["previous_state"] == "unavailable"
    diff = reworded["prompt"]["system_diff"]["text"]
    assert diff == "@@ -1 +1,2 @@\n-Prompt one.\n+Prompt two.\n+Plan before you act."
    assert (extended["prompt"]["system_diff"], len(extended["prompt"]["tools_added"])) == (None, 1)
    request = browser.detail(reworded["links"]["request"]["key"])
    assert request["links"]["prompt_change"]["key"] == reworded["key"]


def test_a_call_has_the_schema_of_its_own_request(tmp_path):
    def step(number, description):
        place, tools = {"turn": 1, "step": number}, [{"name": "read", "description": description}]
        return [
            (number, "step/start", place),
            (number, "request/header", {"header": {"tools": tools}}),
            (number, "assistant/message", said("", **place)),
            (number, "tool/call", {"callId": str(number), "name": "read"}),
        ]

    session = tl.open(write_events(tmp_path / "log", *step(1, "old"), *step(2, "new")))
    assert [session.detail(key)["schema"]["description"] for key in session.tools["key"]] == ["old", "new"]


@pytest.mark.parametrize("name", ["fork-v0", "fork-of-fork", "fork-mid-turn"])
def test_copied_history_is_in_records_only(name):
    session = fixture(name)
    inherited = session.records.query("inherited")
    assert "assistant" in set(inherited["kind"])
    assert session.records["inherited"].is_monotonic_decreasing
    assert not inherited["key"].isin(session.tools["key"]).any()
    assert not inherited["turn"].isin(session.turns["turn"]).any()
    assert "error" not in set(inherited["status"])


@pytest.mark.parametrize(
    "name",
    ["subagents-background", "subagents-foreground-v0", "subagents-foreground-v3", "subagents-grandchild"],
)
def test_each_child_is_tied_to_the_call_that_started_it(name):
    session = fixture(name)
    browser = Browser(session.view())
    children = session.agents.iloc[1:]
    assert len(children) == 2
    for child in children.itertuples():
        call = session.detail(child.spawned_by)
        assert (call["agent"], call["arguments"]["description"]) == (child.parent, child.label)
        task = browser.detail(browser.detail(child.spawned_by)["links"]["spawned"]["key"])
        assert (task["agent"]["id"], task["links"]["spawned_by"]["key"]) == (child.agent, child.spawned_by)


def test_a_missing_child_is_a_problem():
    (cause,) = fixture("subagents-absent").problems["cause"]
    assert "sub-agent" in cause
    assert "missing" in cause


@pytest.mark.parametrize(
    ("name", "found"), [("images", [True, False]), ("zip-export", [True]), ("hostile-markup", [True, False])]
)
def test_images_load_on_demand_and_only_from_the_store(name, found):
    session = fixture(name)
    browser = Browser(session.view())
    images = [
        (key, image["id"])
        for key in session.records["key"]
        for image in session.detail(key).get("images", [])
    ]
    urls = [browser.call("image", {"key": key, "id": image}) for key, image in images]
    assert [url is not None and url.startswith("data:image/png;base64,") for url in urls] == found


def test_a_huge_result_is_whole_in_python_and_on_request_in_the_browser():
    session = fixture("huge-result")
    browser, key = Browser(session.view()), session.tools["key"].item()
    whole, shown = session.detail(key)["result"], browser.detail(key)["call"]["result"]
    assert whole.rstrip().endswith("the very last line")
    assert (shown["clipped"], shown["chars"], len(shown["text"])) == (True, len(whole), 32_000)
    assert browser.call("text", {"key": key, "path": shown["path"]}) == whole
    assert session.tools["result_preview"].str.len().item() <= 200


def test_content_of_an_unknown_structure_is_kept_as_json(tmp_path):
    block = {"type": "hologram", "depth": [1, 2]}
    session = tl.open(write_events(tmp_path / "log", (0, "user/message", {"content": [block]})))
    assert session.detail(session.records["key"].item())["other"] == [block]


def test_a_foreign_block_or_source_costs_its_message_nothing(tmp_path):
    block = {"type": "web-search-result", "content": {"url": "x"}, "id": 7}
    message = {"content": [block, {"type": "text", "text": "Found."}], "source": {"model": {"id": 1}}}
    reply = {"message": message, "usage": {"inputTokens": 5}}
    session = tl.open(write_events(tmp_path / "log", (0, "step/start", {}), (1, "assistant/message", reply)))
    detail = session.detail(session.records["key"].item())
    assert (detail["text"], detail["other"], session.totals()["input_tokens"]) == ("Found.", [block], 5)
    assert session.problems.empty


def test_a_compaction_retires_the_appended_prompt_that_it_covers(tmp_path):
    path = write_events(
        tmp_path / "log",
        (0, "system/message", said("First.")),
        (1, "system/message", said("Second.")),
        (2, "compaction/start", {}),
        (3, "compaction/summary", {"shadowedSeqs": [1]}),
        (4, "step/start", {}),
    )
    session = tl.open(path)
    assert session._whole.snapshot().locate(session.requests["key"][1]).payload().setup.system == "First."


@both_formats
def test_search_finds_why_an_attempt_failed(version):
    session = fixture(f"retries-{version}")
    request = session.requests.query("attempts > 1")["key"].iloc[0]
    message = session.detail(request)["attempts"][0]["error"]["message"]
    assert request in set(session.view(query=message).records["request"])


def test_search_finds_a_calls_error_code():
    assert tl.demo().view(query="tool_timeout").records["status"].tolist() == ["error"] * 6


def test_a_header_that_is_only_repeated_gives_a_retry_no_input_of_its_own(tmp_path):
    def distinct(second_prompt):
        path = write_events(
            tmp_path / "log",
            (0, "step/start", {}),
            (1, "request/header", {"header": {"system": "First."}}),
            (2, "llm/retry", {}),
            (3, "request/header", {"header": {"system": second_prompt}}),
            (4, "assistant/message", said("Done.")),
        )
        session = tl.open(path)
        return session.model_input(session.requests["key"].item()).distinct_attempts

    assert (distinct("First."), distinct("Second.")) == ((1,), (1, 2))
