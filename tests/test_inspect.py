"""Evaluation logs of Inspect AI."""

import base64
import json
import zipfile

import pandas as pd
import pytest

import trajledger as tl
from scripts.logs.inspect_ai import SYSTEM, Run, header, with_agents, write_eval, write_json
from tests.scans import checked
from tests.support import FIXTURES
from trajledger._readers.inspect_ai import reader, sample

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")

SHOP = FIXTURES / "inspect/shop.eval"
both_forms = pytest.mark.parametrize("write", [write_eval, write_json])


@pytest.fixture
def opened(tmp_path):
    return lambda sample, **head: tl.open(write_eval(tmp_path / "run.eval", [sample], header(**head)))


def rows(session, *columns, agent="main"):
    records = session.records[(session.records["kind"] != "event") & (session.records["agent"] == agent)]
    return records[list(columns)].astype(object).where(lambda it: it.notna(), None).to_numpy().tolist()


def answered(name=1, epoch=1, score="C"):
    run = Run(name, epoch)
    run.reply("42")
    return run.sample(score)


@pytest.mark.parametrize("old", [False, True])
def test_a_sample_has_its_agents_work_and_score(opened, old):
    session = opened(with_agents(old))
    assert session.metadata | {"cwd": None} == {
        "format": "inspect", "id": "total_epoch_1", "title": "Mend the total.", "cwd": None, "repo": None,
        "git_branch": None, "agent_name": "Inspect AI", "agent_version": "0.3.299", "task": "shop/total",
        "scores": {"match": 1},
    }  # fmt: skip
    tools, agents = session.tools.query("agent == 'main'"), session.agents
    assert tools["action"].tolist() == ["shell", "edit", "agent", "finish"]
    assert (tools["exit_code"].iloc[0], tools["status"].iloc[0]) == (1, "ok")
    assert session.detail(tools["key"].iloc[0])["result"].endswith("assert 41 == 42\n")
    assert "-41\n+42" in session.detail(tools["key"].iloc[1])["diff"]
    assert agents[["label", "requests"]].to_numpy()[1:].tolist() == [["checker", 2], ["match", 1]]
    assert agents["spawned_by"].dropna().tolist() == [tools["key"].iloc[2]]
    assert session.tools.query("status == 'error'")["result_preview"].tolist() == ["Timed out."]
    assert rows(session, "name", "preview")[-1] == ["score", "match: correct · Answer: 42 · Target: 42"]
    assert session.turns["status"].tolist() == ["ok"] * 3
    assert session.requests["duration_ms"].eq(500).all()
    assert session.costs()["cost_usd"].notna().all()
    assert session.interventions.empty


@pytest.mark.parametrize("export", ["to_ndjson", "to_atif"])
def test_an_export_keeps_the_task_and_scores(tmp_path, export):
    getattr(tl.open(SHOP, session="total_epoch_1"), export)(path := tmp_path / "copy.json")
    assert tl.scan(path).sessions[["task", "score"]].to_numpy().tolist() == [["shop/total", 1]]


def test_a_folder_named_logs_is_searched_only_if_it_holds_an_evaluation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "logs/monday").mkdir(parents=True)
    (tmp_path / "logs/server.jsonl").write_text('{"level": "info"}\n')
    assert tl.scan().problems.empty
    write_json(tmp_path / "logs/monday/2026-10-01T09-00-00+00-00_shop_a1.json", [answered()])
    assert tl.discover()["session"].tolist() == ["1_epoch_1"]


def test_the_order_of_keys_and_the_layout_change_nothing(tmp_path):
    document = json.dumps({"samples": [with_agents() | {"epoch": 1.0}], **header()})
    (path := tmp_path / "log").write_text(document.replace('"tools": [', '"tools": [ ', 1))
    got, want = (tl.open(each, session="total_epoch_1").records for each in (path, SHOP))
    pd.testing.assert_frame_equal(got, want)


def test_a_handoff_repeats_no_record_and_inputs_lead_back_to_records(opened):
    session = opened(with_agents())
    assert ["user"] not in rows(session, "kind", agent="agent-1")
    given = session.model_input(session.requests.query("agent == 'agent-1'")["key"].iloc[-1])
    assert (given.fidelity, given.system, len(given.tools)) == ("recorded", SYSTEM, 2)
    kinds = dict(session.records[["key", "kind"]].to_numpy())
    assert [kinds[each.key] for each in given.messages] == [
        "user", "assistant", "tool", "assistant", "tool", "assistant", "assistant", "tool"
    ]  # fmt: skip
    assert (given.messages[-1].text, given.messages[-1].name) == ("Timed out.", "bash")


def test_parallel_sub_agents_are_told_apart_by_their_spans(opened):
    run = Run()
    run.reply("", ("ask", {"input": "a"}), ("ask", {"input": "b"}))
    for name in "ab":
        run.event("span_begin", id=f"t{name}", type="tool", name="ask")
    for name, call in zip("ab", run.talk[-1]["tool_calls"], strict=True):
        run.event("tool", **call, result=name, agent_span_id=name)
        run.event("span_begin", id=name, parent_id=f"t{name}", type="agent", name=name)
    for name in "bab":
        run.reply(name, span_id=name)
    session = opened(run.sample())
    calls = session.tools["key"].tolist()
    assert session.agents[["label", "requests", "spawned_by"]].to_numpy()[1:].tolist() == [
        ["a", 1, calls[0]],
        ["b", 2, calls[1]],
    ]


def test_a_summary_is_a_compaction_with_its_request():
    session = tl.open(SHOP, session="total_epoch_2")
    assert session.requests["purpose"].tolist() == ["generate", "compaction", "generate", "generate"]
    (key,) = session.records.query("kind == 'compaction'")["key"]
    given = session.model_input(session.requests["key"].iloc[2])
    assert [each.key for each in given.messages] == [*session.records.query("kind == 'user'")["key"], key]
    assert session.context()[["user_tokens", "summary_tokens"]].iloc[2].gt(0).all()
    assert session.context()["result_tokens"].iloc[2] == 0
    assert session.turns["status"].tolist() == ["error"]
    assert rows(session, "name", "status", "preview")[-1] == ["error", "error", "Overloaded"]


def test_trimming_takes_out_only_what_the_next_input_lacks(opened):
    run = Run()
    for name in "abc":
        run.call("bash", {"command": name}, name * 90)
    run.event("compaction", type="trim", tokens_before=900)
    del run.talk[2:4]
    run.reply("42")
    session = opened(run.sample())
    (key,) = session.records.query("kind == 'compaction'")["key"]
    assert session.detail(key)["replaced"] == [kept for (kept,) in rows(session, "key")[2:4]]
    assert len(session.requests) == 4


@pytest.mark.parametrize("old", [False, True])
def test_prompts_come_from_inputs_and_nudges_are_context(opened, old):
    run = Run(old=old)
    run.say("41", "assistant")
    run.say("Again.")
    for said in ["Please proceed to the next step using your best judgement."] * 2 + ["Sure?"]:
        run.reply("Hmm")
        run.say(said)
    run.call("bash", {"command": "ls"})
    run.say("Stop that.", source="operator")
    run.reply("42")
    session = opened(run.sample())
    assert [each for each in rows(session, "kind", "name", "turn") if each[0] in ("user", "context")] == [
        ["user", None, 1], ["context", "assistant", 1], ["user", None, 1],
        ["context", "solver", 1], ["context", "solver", 1], ["user", None, 2], ["user", None, 2],
    ]  # fmt: skip
    assert session.interventions[["kind", "text"]].to_numpy().tolist() == [["steer", "Stop that."]]


@pytest.mark.parametrize(
    ("model", "counts", "want"),
    [
        ("openai/gpt-4o", (100, 20, 120, 50, 5), (100, 20)),
        ("openai/gpt-4o", (100, 20, 170, 50, 5), (150, 20)),
        ("google/gemini-2.5-pro", (100, 20, 125, 50, 5), (100, 25)),
        ("google/gemini-2.5-pro", (100, 20, 175, 50, 5), (150, 25)),
        ("google/vertex/gemini-2.5-pro", (100, 20, 170, 50, 5), (150, 20)),
    ],
)
def test_tokens_include_the_cache_and_reasoning_once(opened, model, counts, want):
    names = ("input_tokens", "output_tokens", "total_tokens", "input_tokens_cache_read", "reasoning_tokens")
    run, usage = Run(), dict(zip(names, counts, strict=True))
    run.reply("42", model=model, usage=usage)
    session = opened(run.sample(model_usage={model: usage}))
    for figures in (session.totals(), session.reported):
        assert (figures["input_tokens"], figures["output_tokens"]) == want
    assert session.costs()["cost_usd"].gt(0).all()


def test_retries_replays_and_costs(opened):
    run = Run()
    run.reply("41", usage={"input_tokens": 5, "total_cost": 0.25}, retries=2)
    run.reply("42", ("bash", {"command": "ls"}), cache="read")
    run.reply(pending=True, usage=None)
    session = opened(run.sample(error_retries=[{"message": "Boom", "events": run.events}]))
    assert session.requests[["attempts", "status"]].to_numpy().tolist() == [[3, "ok"], [1, "unfinished"]]
    assert session.costs()["cost_usd"].iloc[0] == 0.25
    assert (session.totals()["input_tokens"], session.totals()["tool_calls"]) == (5, 1)
    assert rows(session, "preview")[0] == ["An earlier try failed, and is not counted: Boom"]


def test_calls_without_an_event_or_a_reply_count_once(opened):
    run = Run()
    served = {"type": "tool_use", "id": "w", "name": "web_search", "arguments": "{}", "result": "found"}
    run.reply([served], ("bash", {"command": "a"}))
    run.say("from an input", "tool", tool_call_id=run.talk[-1]["tool_calls"][0]["id"])
    run.event("tool", id="own", function="bash", arguments={"command": "b"}, result="by the solver")
    run.reply("", ("bash", {"command": "c"}), ("bash", {"command": "d"}))
    run.say("at the end", "tool", tool_call_id=run.talk[-1]["tool_calls"][0]["id"])
    tools = opened(run.sample(messages=run.talk)).tools
    assert tools["result_preview"].tolist()[:4] == ["found", "from an input", "by the solver", "at the end"]
    assert tools["status"].tolist() == ["ok"] * 4 + ["unfinished"]


@pytest.mark.parametrize(("approver", "stepped_in"), [("human", ["rejection"]), ("policy", [])])
def test_a_rejected_call_is_cancelled_and_a_persons_time_is_a_wait(opened, approver, stepped_in):
    run = Run()
    run.reply("", ("bash", {"command": "rm a.py"}))
    (call,) = run.talk[-1]["tool_calls"]
    for _ in range(5):
        run.event("info")
    run.event("approval", call=call, approver=approver, decision="reject")
    run.event("tool", **call, error={"type": "approval", "message": "No."})
    session = opened(run.sample())
    assert (session.tools["status"].tolist(), session.totals()["tool_errors"]) == (["cancelled"], 0)
    assert session.tools["wait_ms"].dropna().tolist() == [6500] * len(stepped_in)
    assert session.interventions["kind"].tolist() == stepped_in


@pytest.mark.parametrize(
    ("facts", "status", "ending"),
    [
        ({"limit": {"type": "token"}}, "success", ["error", "token_limit"]),
        ({"limit": {"type": "operator"}}, "success", ["cancelled", "operator_limit"]),
        ({"error": {"message": "CancelledError()"}}, "cancelled", ["cancelled", "cancelled"]),
        ({"error": {"message": "CancelledError()"}}, "error", ["unfinished", "cancelled"]),
    ],
)
def test_a_turn_says_why_its_sample_stopped(opened, facts, status, ending):
    run = Run()
    run.call("bash", {"command": "ls"})
    session = opened(run.sample(**facts), status=status)
    assert session.turns[["status", "outcome"]].to_numpy().tolist() == [ending]
    assert len(session.interventions) == (ending[0] == "cancelled")


def test_reasoning_and_pictures(opened):
    run, picture = Run(), "data:image/png;base64," + base64.b64encode(b"\x89PNG" * 9).decode()
    run.say(
        [{"type": "image", "image": "attachment://p"}, {"type": "image", "image": "https://a.test/b.png"}]
    )
    run.reply([{"type": "reasoning", "reasoning": "cipher", "redacted": True, "summary": "In short"}])
    session = opened(run.sample(attachments={"p": picture}))
    assert rows(session, "preview")[-2:] == [["image, image"], ["In short"]]
    shown = session.model_input(session.requests["key"].iloc[0]).messages[-1].blocks
    assert session._whole.store.log.image(shown[0]["id"]) == b"\x89PNG" * 9
    assert shown[1]["value"]["image"] == "https://a.test/b.png"


def test_without_events_the_final_conversation_is_read(opened):
    run = Run()
    run.call("bash", {"command": "ls"}, "a.py")
    run.reply("42")
    used = {header()["eval"]["model"]: {"input_tokens": 700}}
    session = opened(run.sample(events=[], messages=run.talk, model_usage=used))
    assert rows(session, "kind") == [["system"], ["user"], ["assistant"], ["tool"], ["assistant"]]
    assert (session.totals()["requests"], session.totals()["input_tokens"]) == (2, 700)
    assert session.model_input(session.requests["key"].iloc[1]).fidelity == "partial"
    assert rows(opened(Run().sample()), "preview") == [["Mend the total."]]


@both_forms
def test_scores_are_numbers_where_inspect_counts_them(tmp_path, write):
    values = ["C", "I", "P", "N", True, "no", "0.25", 7, {"a": "I", "b": 1}, float("nan"), "good", [1], None]
    sessions = tl.scan(write(tmp_path / "log", [answered(n, 1, v) for n, v in enumerate(values)])).sessions
    scores = sessions.set_index("task")["score"][[f"shop/{n}" for n in range(len(values))]]
    assert scores.tolist() == [1, 0, 0.5, 0, 1, 0, 0.25, 7, 0, *[pd.NA] * 4]


@both_forms
def test_a_sample_is_chosen_by_its_whole_name(tmp_path, write):
    path = write(tmp_path / "log", [answered("a/b_epoch_1", epoch) for epoch in range(10, 40)])
    assert tl.open(path, session="a/b_epoch_1_epoch_12").metadata["task"] == "shop/a/b_epoch_1"
    with pytest.raises(tl.TrajledgerError, match=r"(?s)holds 30 sessions.*_epoch_10 .*and 10 more"):
        tl.open(path)
    with pytest.raises(tl.TrajledgerError, match="holds no session"):
        tl.open(path, session="a/b_epoch_1_epoch_1")


def test_alike_samples_all_count_and_a_copy_of_their_log_does_not(tmp_path):
    samples = [answered(name, epoch) for name in (1, 2) for epoch in (1, 2)]
    write_eval(tmp_path / "a.eval", samples)
    write_json(tmp_path / "converted.json", samples)
    write_eval(tmp_path / "b.eval", samples, header("other"))
    runs = checked(tl.scan(tmp_path))
    assert runs.sessions.groupby("task")["requests"].sum().to_dict() == dict.fromkeys(
        ["other/1", "other/2", "shop/1", "shop/2"], 2
    )
    assert len(runs.sessions) == 8
    assert runs.problems.empty


def test_the_index_is_read_once_and_a_sample_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("INSPECT_LOG_DIR", str(tmp_path))
    path, calls = write_eval(tmp_path / "a.eval", map(answered, range(30))), []
    for name in ("members_of", "read_member"):
        real = getattr(reader, name)
        monkeypatch.setattr(reader, name, lambda *a, name=name, real=real: calls.append(name) or real(*a))
    found = tl.discover()
    assert (len(found), set(found["format"])) == (30, {"inspect"})
    assert len(tl.open(path, session="7_epoch_1").requests) == 1
    assert calls == ["members_of", "read_member", "read_member"]
    for _ in range(2):
        assert len(tl.scan(path).sessions) == 30
        assert calls[3:] == ["read_member"] * 30
    assert tl.scan(found[:2]).sessions["id"].isin(found["session"][:2]).tolist() == [True] * 2


@both_forms
def test_a_running_evaluation_is_followed(tmp_path, write):
    path, running = tmp_path / "log", header(status="started")
    with pytest.raises(tl.TrajledgerError, match="once one has finished"):
        tl.open(write(path, [], running))
    session = tl.open(write(path, [answered(score=None)], running))
    assert session.metadata["scores"] is None
    path.write_bytes(path.read_bytes()[:-40])
    session.refresh()
    assert len(session.requests) == 1
    with pytest.raises(tl.TrajledgerError, match=r"cut short|cannot be read as a ZIP"):
        tl.open(path)
    write(path, [answered(score="I"), answered(2), answered(score="C")])
    session.refresh()
    assert session.metadata["scores"] == {"match": 1}


def test_a_sample_that_cannot_be_read_costs_only_itself(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "log.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("samples/1_epoch_1.json", json.dumps(answered() | {"events": [7]}))
        archive.writestr("samples/2_epoch_1.json", "{")
        archive.writestr("samples/3_epoch_1/sample.json", "{}")
        archive.writestr("header.json", json.dumps(header()))
    runs = tl.scan(tmp_path)
    assert dict(runs.sessions[["task", "complete"]].to_numpy()) == {"shop/1": True, "shop/2": False}
    for words in ("event 1 of the sample", "not a JSON object", "chunked layout"):
        assert runs.problems["cause"].str.contains(words).sum() == 1
    content = bytearray(write_eval(path, [answered()]).read_bytes())
    content[content.index(b"samples/") + 200] ^= 1
    path.write_bytes(content)
    with pytest.raises(tl.TrajledgerError, match="cannot be read as a ZIP"):
        tl.open(path).totals()


@both_forms
@pytest.mark.parametrize(
    ("status", "dataset", "limit", "lack"),
    [
        ("started", {"samples": 9, "sample_ids": [1, 2, 3]}, 3, "4 of 6 samples: the evaluation was killed"),
        ("cancelled", {"samples": 9}, 4, "6 of 8 samples: the evaluation was cancelled"),
        ("error", {"samples": 9}, None, "16 of 18 samples: the evaluation failed"),
        ("error", {"samples": 9}, [3, 4], None),
        ("success", {"samples": 9}, None, None),
    ],
)
def test_samples_that_were_never_written_are_one_problem(tmp_path, write, status, dataset, limit, lack):
    head = header(status=status)
    head["eval"] |= {"dataset": dataset, "config": {"epochs": 2, "limit": limit}}
    path = write(tmp_path / "log", [answered(), answered(2)], head)
    session = tl.open(path, session="2_epoch_1")
    for problems in (session.problems, tl.scan(path).problems):
        assert [lack in cause for cause in problems["cause"]] == [True] * bool(lack)
    write(path, [answered(), answered(2)], head | {"status": "success"})
    session.refresh()
    assert session.problems.empty


def test_an_input_that_only_grows_is_not_put_together_again(opened, monkeypatch):
    run, taken, pooled = Run(), [], sample.Sample._pooled
    for step in range(30):
        run.call("bash", {"command": f"make {step}"})
        run.say("Go on.")
    for event in (each for each in run.events if each["event"] == "model"):
        event["input_refs"] = [[0, len(event["input_refs"])]]
    monkeypatch.setattr(sample.Sample, "_pooled", lambda *a: taken.extend(found := pooled(*a)) or found)
    session = opened(run.sample())
    assert (session.records["preview"].eq("Go on.").sum(), len(taken)) == (29, 2 + 29 * 3)
    assert len(session.model_input(session.requests["key"].iloc[-1]).messages) == 1 + 29 * 3
