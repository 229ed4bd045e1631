"""ATIF v1."""

import base64
import json
import os

import pytest

import trajledger as tl
from tests.atif_logs import USER, case, causes, document, opened_as, reply, shown, texts_sent
from tests.handmade import Agent, session_of
from tests.support import FIXTURES, store_of
from trajledger._readers.atif import documents

PNG = (FIXTURES / "atif/story/images/error.png").read_bytes()


@pytest.fixture
def log(tmp_path):
    return lambda content: opened_as(tmp_path / "run/trajectory.json", content)


def called(ids, *results):
    calls = [{"tool_call_id": each, "function_name": "f", "arguments": {}} for each in ids]
    return reply(tool_calls=calls, observation={"results": list(results)})


def delegating(**reference):
    return called("a", {"source_call_id": "a", "subagent_trajectory_ref": reference})


def test_the_story_has_its_setup_costs_image_and_sub_agent():
    session = case("story")
    system, child = session.records.query("kind == 'system'")["key"].item(), session.agents.iloc[1]
    assert session.detail(system)["text"].startswith("You are a careful engineer.")
    assert session.detail(child["spawned_by"])["schema"]["name"] == "delegate"
    assert (child["label"], child["parent"], child["requests"]) == ("explorer", "main", 2)
    (image,) = session.detail(session.tools["key"][2])["images"]
    assert store_of(session).log.image(image["id"]) == PNG
    requests = store_of(session).loaded().main.blocks[0].requests
    assert [request.recorded_cost_usd for request in requests][:2] == [0.017, 0.0042]
    assert len(session.view(query="ZONEINFO").records) == 1


def test_the_gap_between_steps_is_no_duration():
    session = case("story")
    assert session.records["duration_ms"].isna().all()
    assert session.requests[["duration_ms", "ttft_ms"]].isna().all(axis=None)
    assert set(session.tools["timing"]) == {"estimated"}
    assert case("v1.0").records["start"].isna().all()


def test_an_input_starts_anew_at_a_compaction_and_keeps_the_prompt():
    session = case("story")
    given = session.model_input(session.requests["key"].iloc[-1])
    assert [message.part for message in given.messages] == ["context", "user", "calls", "result"]
    assert (given.fidelity, len(given.tools), given.system[:7]) == ("partial", 4, "You are")
    replaced = session.detail(session.records.query("kind == 'compaction'")["key"].item())["replaced"]
    before = session.records.query("agent == 'main' and turn == 1 and kind != 'compaction'")
    assert [before["kind"].iloc[0], *replaced] == ["system", *before["key"][1:]]


def test_an_unmarked_compaction_is_told_by_its_summarisers():
    session = case("summarised")
    assert session.requests["purpose"].tolist() == ["generate", "generate", "compaction"]
    assert texts_sent(session, 1) == ["So far: I listed the readings."]
    assert session.detail(session.agents["spawned_by"][1])["kind"] == "compaction"
    assert session.tools["result_preview"].tolist() == ["$ ls", "$ tar cf readings.tar ."]


def test_a_continuation_is_the_same_agent_and_sees_only_its_own_file():
    session = case("continued")
    assert session.records.query("inherited")["kind"].tolist() == ["user", "assistant", "tool"]
    assert texts_sent(session) == ["Plot the readings.", "Running ls.", "$ ls"]
    assert causes(session) == "the sub-agent in absent.json was not read: it is missing"


def test_flattened_sub_agents_are_taken_apart_and_nested():
    session = case("flattened")
    assert session.agents["parent"][1:].tolist() == ["main", "agent:a1"]
    assert session.agents["spawned_by"][1:].tolist() == session.tools["key"][:2].tolist()
    assert texts_sent(session, 2) == ["Task a2"]
    assert session.tools["kind"].iloc[-1] == "mcp"


@pytest.mark.parametrize(
    ("ids", "results", "want"),
    [
        ("ab", [("b", "2"), ("a", "1")], [["tool", "ok", "1"], ["tool", "ok", "2"]]),
        ("aa", [("a", "1"), ("a", "2")], [["tool", "ok", "1"], ["tool", "ok", "2"]]),
        ("ab", [("a", "1"), ("a", "2")], [["tool", "ok", "1 2"], ["tool", "unfinished", None]]),
        ("a", [(None, "1")], [["tool", "ok", "1"]]),
        ("ab", [(None, "1")], [["tool", "ok", None], ["tool", "ok", None], ["context", "ok", None]]),
        ("a", [("z", "1")], [["tool", "unfinished", None], ["context", "ok", None]]),
    ],
)
def test_results_pair_with_calls(log, ids, results, want):
    step = called(ids, *({"source_call_id": call, "content": text} for call, text in results))
    assert shown(log(document(step)), "kind", "status", "result_preview")[1:] == want


@pytest.mark.parametrize(
    ("result", "errors"),
    [
        ({}, None),
        ({"extra": {"is_error": False}}, 0),
        ({"extra": {"tool_result_is_error": True}}, 1),
        ({"extra": {"error": "timed out"}}, 1),
        ({"content": "No.\n\n[error] tool reported failure"}, 1),
        ({"content": "[error] tool reported failure is what the converter appends"}, None),
    ],
)
def test_tool_errors_are_unknown_without_marks(log, result, errors):
    assert log(document(called("a", result))).totals()["tool_errors"] == errors


@pytest.mark.parametrize(
    ("text", "extra", "want"),
    [
        ("The user doesn't want to proceed with this tool use.", {"tool_result_is_error": True}, "cancelled"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", {"is_error": True}, "cancelled"),
        ("[Request interrupted by user for tool use]\n[error] tool reported failure", {}, "cancelled"),
        ("Wall time: 3.1 seconds\naborted by user", {}, "cancelled"),
        ("patch rejected by user", {}, "cancelled"),
        ("patch rejected by user", {"is_error": False}, "ok"),
        ("log.txt: aborted by user", {"is_error": True}, "error"),
    ],
)
def test_a_call_that_was_called_off_is_cancelled(log, text, extra, want):
    session = log(document(called("a", {"source_call_id": "a", "content": text, "extra": extra})))
    assert session.tools["status"].item() == want


def test_what_a_harness_says_as_the_user_is_context_and_no_title(log):
    said = [
        "<environment_context>\n<cwd>/a</cwd></environment_context>",
        "# AGENTS.md instructions for /a",
        "<system-reminder>Be brief.</system-reminder>",
        "<command-name>/model</command-name>",
        "<local-command-stdout>Set.</local-command-stdout>",
        "<ide_opened_file>a.py</ide_opened_file> Count the teas.",
    ]
    steps = [USER | {"message": text} for text in said]
    session = log(document(*steps, reply(), USER | {"message": "[Request interrupted by user]"}, USER))
    assert session.records.query("kind == 'user'")["preview"].tolist() == ["/model", "Count the teas.", "Go."]
    assert session.agents["label"].item() == "Count the teas."
    assert session.turns["status"].tolist() == ["cancelled", "unfinished"]
    assert texts_sent(session) == said


def test_the_title_of_a_terminus_run_is_its_task(log):
    prompt = (
        "You are an AI assistant tasked with solving command-line tasks.\n\n"
        "Task Description:\nCount the teas.\n\nCurrent terminal state:\n$"
    )
    session = log(document(USER | {"message": prompt}, reply()))
    assert (session.agents["label"].item(), session.detail("main/1")["text"]) == ("Count the teas.", prompt)


def test_an_input_keeps_the_system_s_role_and_links_only_to_records(log):
    system = {"source": "system", "message": "Hurry."}
    dispatch = called("a", {"content": "1"}) | {"message": "", "metrics": None, "llm_call_count": 0}
    messages = log(document(USER, system, dispatch, reply())).model_input("main/4/request").messages
    assert [(each.role, each.key) for each in messages] == [
        ("user", "main/1"),
        ("system", "main/2"),
        ("assistant", None),
        ("tool", "main/3/1"),
    ]


def test_stated_totals_stand_in_only_for_what_no_step_has(log):
    stated = {"total_prompt_tokens": 1500, "total_completion_tokens": 20, "total_cached_tokens": 0}
    session = log(document(USER, reply(), final_metrics=stated | {"total_cost_usd": 0.5}))
    totals = session.totals()
    assert (totals["input_tokens"], totals["output_tokens"], totals["cache_read_tokens"]) == (10, 20, None)
    assert (session.reported["input_tokens"], session.reported["cost_usd"]) == (1500, 0.5)
    assert "≈ $0.50 · the log's own total: 1,500 input tokens" in session.view().to_markdown()


def test_harbor_s_copy_of_claude_s_usage_sets_the_price(log):
    def cost(tokens=1000, model="claude-opus-5-5", **extra):
        metrics = {"prompt_tokens": tokens, "completion_tokens": 0, "extra": extra}
        return log(document(reply(model_name=model, metrics=metrics))).costs()["cost_usd"].item()

    advisor = {"type": "advisor_message", "model": "claude-sonnet-4-5", "input_tokens": 500}
    iterations = [{"type": "message", "input_tokens": 1000}, advisor]
    assert cost(speed="fast", inference_geo="us") == pytest.approx(2.2 * cost())
    assert cost(server_tool_use={"web_search_requests": 2}) == pytest.approx(cost() + 0.02)
    assert cost(iterations=iterations) == pytest.approx(cost() + cost(500, "claude-sonnet-4-5"))


def test_summed_calls_are_priced_by_their_mean_prompt_also_in_an_export(log, tmp_path):
    def summed(calls):
        metrics = {"prompt_tokens": 30_000 * calls, "completion_tokens": 500 * calls}
        return log(document(reply(model_name="gpt-5.5", llm_call_count=calls, metrics=metrics)))

    one, session = summed(1).costs()["cost_usd"].sum(), summed(10)
    for each in (session, tl.open(session.to_atif(tmp_path / "out.json"))):
        assert (each.costs()["cost_usd"].sum(), each.totals()["requests"]) == (pytest.approx(10 * one), 10)


def test_our_own_export_keeps_a_cancelled_call_and_its_wait(tmp_path):
    agent = Agent()
    agent.call(agent.reply("Go.")[0], "a", status="cancelled", wait_ms=4000.0)
    again = tl.open(session_of(agent).to_atif(tmp_path / "out.json"))
    assert again.tools[["status", "wait_ms"]].to_numpy().tolist() == [["cancelled", 4000]]


def test_token_ids_are_dropped_and_python_s_infinities_read(log):
    metrics = {"prompt_tokens": 7, "prompt_token_ids": [1, 2], "logprobs": [float("-inf")]}
    session = log(document(reply(metrics=metrics, extra={"score": float("nan"), "note": "NaN"})))
    (raw,) = session.detail("main/1")["raw"]
    assert raw["metrics"] == {"prompt_tokens": 7, "prompt_token_ids": "(not kept)", "logprobs": "(not kept)"}
    assert raw["extra"] == {"score": None, "note": "NaN"}
    assert session.problems.empty


def test_half_a_surrogate_pair_keeps_the_step(log):
    session = log(document(reply(message="cut \ud83d")))
    assert (shown(session, "preview"), session.totals()["input_tokens"]) == ([["cut \ufffd"]], 10)


@pytest.mark.parametrize(
    "value",
    [b"[" * 300 + b"]" * 300, b"[" * 50_000 + b"]" * 50_000, b"9" * 5000, b'"\xff"', b"oops"],
    ids=range(5),
)
def test_an_unreadable_step_costs_only_itself(log, value):
    content = json.dumps(document(reply(1), reply(20, extra="HERE"), reply(300))).encode()
    session = log(content.replace(b'"HERE"', value))
    assert (session.totals()["input_tokens"], len(session.problems), session.complete) == (301, 1, True)


def test_a_document_that_is_cut_anywhere_keeps_its_whole_steps(log):
    content = json.dumps(document(*[reply(message='"}],\\')] * 3)).encode()
    for cut in range(content.index(b"steps"), len(content), 3):
        session = log(content[:cut])
        assert (session.totals()["requests"], session.complete) == (content[:cut].count(b"10}}"), False)


def test_a_repeated_step_counts_once_and_a_repeated_id_twice(log):
    session = log(document(reply(), reply(step_id=1), reply(5, step_id=1)))
    assert (session.totals()["input_tokens"], len(session.problems)) == (15, 1)


def test_a_huge_call_count_is_refused(log):
    session = log(document(reply(llm_call_count=10**9)))
    assert (session.totals()["requests"], len(session.problems)) == (1, 1)


def test_a_second_document_in_the_file_is_reported(log):
    assert "what follows" in causes(log((json.dumps(document(reply())) + "\n").encode() * 2))


def test_a_bare_version_needs_steps_of_the_right_shape(log):
    assert log(document(reply(), schema_version="1.4")).totals()["requests"] == 1
    with pytest.raises(tl.TrajledgerError, match="unknown format"):
        log(document({"role": "assistant", "text": "Hello."}, schema_version="1.4"))


def test_cycles_of_files_end(log, tmp_path):
    back = document(
        delegating(trajectory_path="../trajectory.json"), continued_trajectory_ref="../trajectory.json"
    )
    opened_as(tmp_path / "run/more/next.json", back)
    log(document(reply(), continued_trajectory_ref="more/next.json"))
    session = tl.open(tmp_path / "run")
    assert session.totals()["input_tokens"] == 20
    assert "leads back" in causes(session)


@pytest.mark.parametrize(
    "way",
    ["../outside", "ABSOLUTE", "link", "https://example.org/a", "a\0", "x" * 5000, "pipe"],
    ids=range(7),
)
def test_no_path_leads_out_of_the_folder(log, tmp_path, way):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/link").symlink_to(outside := tmp_path / "outside")
    os.mkfifo(tmp_path / "run/pipe")
    way = str(outside) if way == "ABSOLUTE" else way
    outside.write_text(json.dumps(document(reply(1000))))
    session = log(document(delegating(trajectory_path=way), continued_trajectory_ref=way))
    assert (session.totals()["input_tokens"], len(session.problems), session.complete) == (10, 2, False)
    assert tl.open(tmp_path / "run", session="trajectory.json").totals() == session.totals()
    outside.write_bytes(PNG)
    assert store_of(session).log.image(way) is None


def test_images_are_pictures_beside_their_own_file_or_inline(log, tmp_path):
    paths = ["a.png", "child.json", f"data:image/png;base64,{base64.b64encode(PNG).decode()}"]
    message = [{"type": "image", "source": {"media_type": "image/png", "path": path}} for path in paths]
    opened_as(tmp_path / "run/sub/child.json", document(USER | {"message": message}))
    (tmp_path / "run/sub/a.png").write_bytes(PNG)
    session = log(document(delegating(trajectory_path="sub/child.json")))
    images = session.detail("agent:child/1")["images"]
    assert [store_of(session).log.image(image["id"]) for image in images] == [PNG, None, PNG]


def test_embedded_sub_agents_nest_and_may_share_an_id(log):
    inner = document(reply(1), trajectory_id="x")
    middle = document(delegating(trajectory_id="x"), trajectory_id="x", subagent_trajectories=[inner])
    agents = log(document(reply(), subagent_trajectories=[middle])).agents.fillna({"spawned_by": ""})
    assert agents[["agent", "parent", "spawned_by"]][1:].to_numpy().tolist() == [
        ["agent:x", "main", ""],
        ["agent:x~2", "agent:x", "agent:x/1/1"],
    ]


def test_a_refresh_sees_a_rewritten_file_and_a_late_sub_agent(log, tmp_path):
    session = log(document(reply()))
    keys = session.records["key"].tolist()
    (tmp_path / "run/trajectory.json").write_bytes(b"")
    session.refresh()
    log(document(reply(), delegating(trajectory_path="child.json")))
    session.refresh()
    assert (session.records["key"][:2].tolist(), len(session.problems)) == (keys, 1)
    opened_as(tmp_path / "run/child.json", document(reply()))
    session.refresh()
    assert (session.totals()["input_tokens"], len(session.problems)) == (30, 0)


@pytest.mark.parametrize("name", ["steps", "events", "story"])
def test_our_own_export_keeps_branches_sub_tools_and_statuses(name, tmp_path):
    session = case(name)
    again = tl.open(session.to_atif(tmp_path / "out.json"))
    for table, columns in {"tools": ["kind", "name", "status"], "requests": ["purpose", "attempts"]}.items():
        got, want = (getattr(each, table).sort_values(columns)[columns] for each in (again, session))
        assert got.to_numpy().tolist() == want.to_numpy().tolist()
    got, want = (each.records.dropna(subset="branch").query("kind != 'event'") for each in (again, session))
    assert got["preview"].tolist() == want["preview"].tolist()


def test_only_a_document_with_a_fault_is_taken_apart(log, monkeypatch):
    split, elements = [], documents.elements
    monkeypatch.setattr(documents, "elements", lambda data: split.append(len(data)) or elements(data))
    steps = [reply(number, message="tea " * 20_000) for number in range(1, 4)]
    assert len(log(document(*steps)).requests) == 3
    assert max(split, default=0) < 200_000
    steps[1]["extra"] = {"deep": json.loads("[" * 300 + "]" * 300)}
    session = log(document(*steps))
    assert len(session.requests) == 2
    assert "nested deeper" in session.problems["cause"].item()
    assert max(split) > 200_000
