"""The ATIF export: that it is valid for any session, and that it reads back with the same figures."""

import io
import json
import shutil
from itertools import pairwise

import pytest

import trajledger as tl
from tests.atif_logs import document as document_of
from tests.atif_logs import opened_as, reply
from tests.atif_rules import checked, results_of, trajectories
from tests.every_format import copied, every_story, logs_of, names_of, opened
from tests.handmade import Agent, rewound, session_of
from tests.reports import KEY, planted
from tests.support import CASES, FIXTURES, T0, fixture, store_of
from trajledger._cli.main import main
from trajledger._export.atif.document import Document
from trajledger._export.atif.images import ImageFolder
from trajledger._export.redaction import Redactor
from trajledger._model.entities import TOKEN_FIELDS, Spawn, Turn
from trajledger._model.payload import DeclaredCall, Image, Payload

PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)


@pytest.fixture
def written(tmp_path):
    """Gives the document, once it has passed the rules and has read back with the same figures."""

    def written(session, **options):
        path = session.to_atif(tmp_path / "out.json", **options).path
        document, again = checked(path), tl.open(path)
        assert again.totals() == session.totals()
        warning = "the log that this was exported from has problems, so something may be missing"
        assert list(again.problems.cause) == [warning] * (not session.problems.empty)
        return document

    return written


def said_in(trajectory):
    return [(step["source"], step["message"]) for step in trajectory["steps"]]


def rows_of(frame, *columns):
    return sorted(map(str, frame[list(columns)].to_numpy().tolist()))


@every_story
def test_every_format_reads_back_with_the_same_figures(name, written, tmp_path):
    session = opened(name)
    document, again = written(session, redact=False), tl.open(tmp_path / "out.json")
    assert rows_of(again.requests, *TOKEN_FIELDS) == rows_of(session.requests, *TOKEN_FIELDS)
    calls = [each.tools.query("kind != 'subtool'").fillna({"name": ""}) for each in (again, session)]
    assert rows_of(calls[0], "name") == rows_of(calls[1], "name")
    assert len(list(trajectories(document))) == len(session.agents)
    assert document["final_metrics"].get("total_prompt_tokens") == session.totals()["input_tokens"]


def test_a_step_holds_a_reply_with_its_calls_results_and_tokens(written):
    session = fixture("v4")
    document, request, call = written(session), session.requests.iloc[0], session.tools.iloc[0]
    system, user, step = (
        next(s for s in document["steps"] if s["source"] == source) for source in ("system", "user", "agent")
    )
    assert system["message"] == session.model_input(request.key).system
    assert (user["source"], user["message"]) == ("user", session.turns.prompt[0])
    assert step["timestamp"] == request.end.isoformat().replace("+00:00", "Z")
    assert (step["model_name"], step["llm_call_count"]) == (request.model, 1)
    assert step["metrics"]["prompt_tokens"] == request.input_tokens
    assert step["tool_calls"][0]["arguments"] == session.detail(call.key)["arguments"]
    assert results_of(step)[0] == {
        "source_call_id": call.call_id,
        "content": session.detail(call.key)["result"],
        "extra": {"is_error": False},
    }
    tools = [tool["function"]["name"] for tool in document["agent"]["tool_definitions"]]
    assert tools == [tool.name for tool in session.model_input(request.key).tools]


@pytest.mark.parametrize("metrics", [{"prompt_tokens": 30}, None])
def test_summed_calls_are_counted_once(metrics, written, tmp_path):
    summed = reply(llm_call_count=3, metrics=metrics)
    session = opened_as(tmp_path / "in.json", document_of(reply(), summed, summed))
    assert [step["llm_call_count"] for step in written(session)["steps"]] == [1, 3, 3]
    assert tl.open(tmp_path / "out.json").requests["key"].equals(session.requests["key"])


def test_a_sum_that_is_one_request_reads_back_as_one(written):
    agent = Agent()
    agent.reply("Yes.", summed_calls=3)
    (step,) = written(session_of(agent))["steps"]
    assert (step["llm_call_count"], step["extra"]["requests"]) == (3, 1)


def test_a_compaction_follows_the_request_that_made_it(written):
    steps = written(fixture("compaction-v4"))["steps"]
    at = next(i for i, step in enumerate(steps) if step.get("extra", {}).get("purpose") == "compaction")
    assert steps[at]["metrics"]["prompt_tokens"] == 636
    assert steps[at + 1]["extra"]["context_management"] == {"type": "compaction", "boundary": "replace"}
    assert results_of(steps[at + 1]) == [{"content": "First summary: the rate in tax.py was wrong."}]
    failed = [step.get("extra", {}) for step in written(fixture("compaction-failed"))["steps"]]
    assert {"type": "compaction"} in [extra.get("context_management") for extra in failed]


def test_copied_history_is_marked_and_has_no_tokens(written):
    steps = written(fixture("fork-v0"))["steps"]
    copies = [step for step in steps if step.get("is_copied_context")]
    assert {"user", "agent"} <= {step["source"] for step in copies}
    assert copies == steps[: len(copies)] != steps
    assert not any("metrics" in step for step in copies)


def test_sub_agents_are_inside_their_parents_and_named_by_their_calls(written):
    family = list(trajectories(written(fixture("subagents-grandchild"))))
    assert len(family) == 3
    for parent, child in pairwise(family):
        results = (result for step in parent["steps"] for result in results_of(step))
        references = [each for result in results for each in result.get("subagent_trajectory_ref", [])]
        assert references == [{"trajectory_id": child["trajectory_id"]}]


def test_a_long_chain_of_sub_agents_stays_shallow(written):
    agents = [Agent()]
    for number in range(120):
        parent = agents[-1]
        agents.append(Agent(f"child{number}-", parent.agent))
        call = parent.call(parent.reply("Go.")[0], "a")
        parent.builder.spawns[call] = Spawn(call=call, child=agents[-1].agent)
    family = list(trajectories(written(session_of(*agents))))
    parents = [each["extra"]["parent_trajectory_id"] for each in family[1:]]
    assert parents == [each["trajectory_id"] for each in family[:-1]]


def test_sub_tools_are_kept_but_are_no_calls_of_the_model(written):
    step = next(step for step in written(fixture("subtools-v4"))["steps"] if "tool_calls" in step)
    below, (outer,) = step["extra"]["sub_calls"], step["tool_calls"]
    assert [each["function_name"] for each in below] == ["read", "read", "run_code", "bash"]
    assert [each["parent_call_id"] for each in below] == [outer["tool_call_id"]] * 3 + [
        below[2]["tool_call_id"]
    ]
    assert [each["result"]["extra"]["is_error"] for each in below] == [False, True, False, False]


def test_abandoned_branches_are_marked_and_counted(written):
    document = written(session_of(rewound()))
    branches = [step.get("extra", {}).get("abandoned_branch") for step in document["steps"]]
    assert branches == [None, None, 2, 2, 1, 1, 2, 2, None, None]
    assert document["extra"]["abandoned_branches"] == [
        {"branch": 1, "after_step_id": 4},
        {"branch": 2, "after_step_id": 2},
    ]
    assert document["final_metrics"]["total_prompt_tokens"] == 50


def test_an_empty_session_has_one_empty_step(written):
    document = written(session_of(Agent(), Agent("child", "main")))
    assert [said_in(each) for each in trajectories(document)] == [[("system", "")]] * 2
    assert document["final_metrics"] == {"total_steps": 1}


def test_odd_calls(written):
    agent, deep = Agent(), '{"a":' * 300 + "1" + "}" * 300
    request, _ = agent.reply("Many.")
    for call_id, arguments in (("a", "[1]"), ("a", "{broken"), ("a#2", None), (None, deep)):
        agent.call(request, call_id, arguments, result=f"of {call_id}")
    agent.add("user", "Meanwhile.")
    agent.call(request, "late", '{"n": 1}', result=None, status="unfinished")
    step, _ = written(session_of(agent))["steps"]
    assert "timestamp" not in step
    assert [(call["tool_call_id"], call["arguments"]) for call in step["tool_calls"]] == [
        ("a", {"raw": "[1]"}),
        ("a#2", {"raw": "{broken"}),
        ("a#2#2", {}),
        ("call", {"raw": deep}),
        ("late", {"n": 1}),
    ]
    assert [result["content"] for result in results_of(step)] == ["of a", "of a", "of a#2", "of None"]
    assert step["tool_calls"][1]["extra"] == {"original_id": "a"}
    assert step["tool_calls"][4]["extra"] == {"status": "unfinished"}


def test_output_with_no_request_is_no_model_call(written):
    agent = Agent()
    agent.add("thinking", "Hmm.")
    agent.add("assistant", payload=Payload(text="Look.", calls=[DeclaredCall("b", "lost", "{}")]))
    agent.call(None, "a")
    agent.add("assistant", "Seen.")
    first, second = written(session_of(agent))["steps"]
    assert (first["message"], first["llm_call_count"], len(first["tool_calls"])) == ("Look.", 0, 1)
    assert first["extra"] == {
        "reasoning_content": "Hmm.",
        "calls_not_made": [{"tool_call_id": "b", "function_name": "lost"}],
    }
    assert (second["message"], second["llm_call_count"]) == ("Seen.", 0)


def test_a_prompt_that_only_an_input_or_a_turn_holds_is_written_once(written):
    agent = Agent()
    agent.builder.put_turn(Turn(number=1, prompt="First"))
    agent.builder.put_turn(Turn(number=2, prompt="Second, in…"))
    for status in ("error", "ok"):
        agent.add("input", payload=Payload(text="First", producer="user"), turn=1)
        agent.reply(status, status=status, turn=1)
    agent.add("input", payload=Payload(text="A result", producer="tool"), turn=2)
    agent.reply("Two.", turn=2)
    messages = [message for _, message in said_in(written(session_of(agent)))]
    assert messages == ["First", "error", "ok", "Second, in…", "Two."]


@pytest.mark.parametrize(("costs", "total"), [((0.5, 0.25), 0.75), ((0.5, None), None)])
def test_a_total_cost_needs_the_cost_of_every_request(costs, total, written):
    agent = Agent()
    for cost in costs:
        agent.reply("Yes.", recorded_cost_usd=cost, start=T0, end=T0 + 1)
    assert written(session_of(agent))["final_metrics"].get("total_cost_usd") == total


def pictured():
    agent, images = Agent(), {"../../png": PNG, "svg": b"<svg/>"}
    agent.add("user", payload=Payload(text="See.", images=[Image(name, name) for name in (*images, "lost")]))
    agent.reply("Seen.")
    return session_of(agent, images=images)


def test_images_are_saved_beside_the_file(written, tmp_path):
    user, _ = written(pictured())["steps"]
    text, image = user["message"]
    (saved,) = (tmp_path / "out.images").iterdir()
    assert (text["text"], tmp_path / image["source"]["path"], saved.read_bytes()) == ("See.", saved, PNG)
    assert user["extra"]["missing_images"] == [{"name": "svg"}, {"name": "lost"}]
    again = tl.open(tmp_path / "out.json")
    assert checked(again.to_atif(tmp_path / "two.json").path)["steps"][0]["message"][0] == text
    assert [each.read_bytes() for each in (tmp_path / "two.images").iterdir()] == [PNG]


def test_an_export_that_fails_leaves_no_image(tmp_path):
    def cancel(share):
        if share == 1:
            raise KeyboardInterrupt

    snapshot = store_of(pictured()).whole()
    with pytest.raises(KeyboardInterrupt), ImageFolder(tmp_path / "out.json", snapshot) as images:
        Document(snapshot, Redactor(True), images).write(io.BytesIO(), cancel)
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "out.images").touch()
    with pytest.raises(tl.TrajledgerError, match=r"out\.images.*cannot be written"):
        pictured().to_atif(tmp_path / "out.json")
    assert [each.name for each in tmp_path.iterdir()] == ["out.images"]


def test_it_is_redacted_unless_told_otherwise(written, tmp_path):
    session, _ = planted(tmp_path / "logs")
    assert KEY in json.dumps(written(session, redact=False))
    text = json.dumps(written(session, redact=[r"(?:in|out)side\w+"]))
    assert (KEY[:16] in text, "outside" in text, "inside" in text) == (False, False, False)
    assert session.to_atif(tmp_path / "out.json").masked == 1


@pytest.mark.parametrize("name", [*names_of("atif", "otlp"), "dsh/subagents-background"])
def test_it_is_never_written_over_a_file_that_the_session_reads(name, tmp_path):
    session = opened(name, copied(name, tmp_path))
    for log in logs_of(name):
        shutil.move(tmp_path / log, tmp_path / "aside")
        try:
            is_read = not opened(name, tmp_path).records.equals(session.records)
        except tl.TrajledgerError:
            is_read = True
        shutil.move(tmp_path / "aside", tmp_path / log)
        if is_read:
            with pytest.raises(tl.TrajledgerError, match="own log"):
                session.to_atif(tmp_path / log)


def test_the_command_line_writes_the_same_file(tmp_path):
    log = FIXTURES / CASES["subagents-background"]["open"]
    assert main(["export", str(log), "-o", str(tmp_path / "a"), "--format", "atif"]) == 0
    assert (tmp_path / "a").read_bytes() == tl.open(log).to_atif(tmp_path / "b").path.read_bytes()
