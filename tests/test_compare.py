"""Two runs side by side."""

import json
import random
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import trajledger as tl
from tests.every_format import every_story, shared
from tests.handmade import Agent, session_of
from tests.support import T0
from trajledger._analysis.compare import alignment
from trajledger._model.entities import Metadata, Spawn, Usage
from trajledger._model.payload import Payload
from trajledger._model.text import preview
from trajledger._readers.work.actions import action_and_target

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def call(agent, name, arguments, status="ok", **fields):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return agent.add(
        "tool", preview(text), payload=Payload(arguments=text), name=name, status=status, **fields
    )


def run(*calls):
    agent = Agent()
    for each in calls:
        call(agent, *(("bash", {"command": each}) if isinstance(each, str) else each))
    return session_of(agent)


def changes(a, b):
    steps = tl.compare(a, b).steps
    return steps["differs"].fillna(steps["change"]).tolist()


def shown(comparison):
    return re.sub(r"<[^>]*>", "", comparison._repr_html_())


def test_steps_say_what_changed_and_lead_to_each_side():
    a = run("ls", ("read", {"path": "a"}), "make", ("bash", {"command": "test"}, "error"), "push")
    b = run("ls", ("grep", {"for": "x"}), "make -j", "test", "push", "tag")
    assert changes(a, b) == ["same", "only_a", "only_b", "arguments", "outcome", "same", "only_b"]
    comparison = tl.compare(a, b)
    assert comparison.divergence["name"].to_dict() == {1: "read", 2: "grep"}
    view = comparison.b.view()
    view.show(comparison.divergence["key_b"])
    assert view.records["name"].tolist() == ["grep"]
    assert repr(comparison).startswith(
        "The runs part at step 1. 7 steps: 2 same, 2 changed, 1 only in a, 2 only in b."
    )


@pytest.mark.parametrize(
    ("a", "b", "change"),
    [
        ('{"command":"ls","n":1}', '{ "n": 1,\n "command": "ls" }', "same"),
        ({"command": "ls", "description": "List"}, {"command": "ls", "description": "Look"}, "same"),
        ({"description": "One"}, {"description": "Two"}, "arguments"),
        ({"text": "x" * 300 + "a"}, {"text": "x" * 300 + "b"}, "arguments"),
        ({"text": "a b"}, {"text": "a  b"}, "arguments"),
        ('{"text":"\\u00e9"}', '{"text":"é"}', "same"),
        ("", "{}", "same"),
        ("not json", "not JSON", "arguments"),
        ("[" * 3000 + "]" * 3000, "[]", "arguments"),
    ],
    ids=range(9),
)
def test_arguments_are_compared_whole_and_by_meaning(a, b, change):
    runs = run(("Bash", a)), run(("bash", b))
    assert changes(*runs) == [change]
    assert "Bash" in shown(tl.compare(*runs))


def test_a_log_that_cannot_tell_failures_has_no_other_outcome():
    agent = Agent()
    agent.builder.unknown.add("tool_errors")
    call(agent, "bash", {})
    assert changes(session_of(agent), run(("bash", {}, "error"))) == ["same"]


def worked(*calls, cwd=None, request=None):
    agent = Agent()
    agent.builder.metadata = Metadata(cwd=cwd)
    for name, arguments, *code in calls:
        action, target = action_and_target(name, json.dumps(arguments))
        call(
            agent, name, arguments, action=action, target=target, request=request, exit_code=(*code, None)[0]
        )
    return session_of(agent)


def shell(command, *code):
    return "Bash", {"command": command}, *code


def read(path, **more):
    return "Read", {"file_path": path, **more}


@pytest.mark.parametrize(
    ("one", "two", "slash"), [("/work/1", "/work/12", "/"), ("C:\\one", "D:\\two", "\\")]
)
def test_another_checkout_is_no_difference(one, two, slash):
    def within(cwd, known):
        return worked(read(f"{cwd}{slash}a.py"), shell(f"cd {cwd} && make"), cwd=known)

    assert changes(within(one, one), within(two, two)) == ["same", "same"]
    assert changes(within(one, one), within(one, None)) == ["same", "same"]
    assert changes(within(one, one), within(f"{one}x", one)) == ["arguments", "arguments"]


def test_calls_are_matched_by_what_they_do():
    a = worked(shell("ls"), shell("cd x && pytest -q"), read("a"), read("b"))
    b = worked(shell("pytest -x"), read("b", limit=9))
    assert changes(a, b) == ["only_a", "arguments", "only_a", "arguments"]
    a = worked(shell("make", 0), shell("test", 1), read("a"), ("Edit", {"file_path": "a", "new_string": "1"}))
    b = worked(
        ("exec_command", {"cmd": "make"}, 0), ("exec_command", {"cmd": "test"}, 0),
        ("read_file", {"path": "a"}), ("write_file", {"path": "a", "content": "2"}),
    )  # fmt: skip
    assert changes(a, b) == ["same", "outcome", "same", "arguments"]


def test_the_order_of_one_replys_reads_is_no_difference():
    def swapped(*calls, request):
        return changes(worked(*calls, request=request), worked(*calls[::-1], request=request))

    assert swapped(read("a"), read("b"), request="r") == ["same", "same"]
    assert swapped(read("a"), read("b"), request=None).count("same") == 1
    assert swapped(shell("make"), shell("test"), request="r").count("same") == 1


def family(order, last="done"):
    main, children = Agent(), []
    spawns = {task: call(main, "task", {"prompt": task}, start=T0) for task in ("north", "south")}
    for number, task in enumerate(order):
        child = Agent(f"child{number}", "main")
        main.builder.spawns[spawns[task]] = Spawn(call=spawns[task], child=child.agent)
        child.add("user", task, start=T0 + number)
        for step in range(2):
            call(child, "read", {"path": f"{task}{step}"}, start=T0 + 10 * step + number)
        children.append(child)
    call(main, "bash", {"command": last}, start=T0 + 100)
    return session_of(main, *children)


def test_the_interleaving_of_sub_agents_is_no_difference():
    comparison = tl.compare(family(["north", "south"]), family(["south", "north"]))
    assert comparison.divergence.empty
    assert comparison.steps["agent_b"].tolist() == ["main", *["child1"] * 2, "main", *["child0"] * 2, "main"]


def test_a_sub_agent_of_one_side_follows_its_call():
    assert changes(family(["south"]), family(["south", "north"], "other")) == [
        "same", "only_b", "only_b", "same", "same", "same", "arguments",
    ]  # fmt: skip


def test_abandoned_calls_are_counted_but_not_aligned():
    agent = Agent()
    first = call(agent, "bash", {"command": "ls"})
    spawn = call(agent, "task", {})
    agent.builder.spawns[spawn] = Spawn(call=spawn, child="child")
    call(child := Agent("child", "main"), "read", {})
    agent.builder.rewind(first)
    call(agent, "bash", {"command": "make"})
    comparison = tl.compare(session_of(agent, child), run("ls", "make"))
    assert comparison.divergence.empty
    assert comparison.totals.loc["tool_calls"].tolist() == [4, 2, -2, 0.5]
    assert "In a, the steps leave out 2 abandoned calls." in repr(comparison)


def test_totals_have_cost_and_time_and_leave_the_unknown_null():
    def timed(*models):
        agent = Agent()
        for at, model in enumerate(models):
            usage = Usage(1_000_000, output_tokens=0)
            agent.reply("…", usage=usage, model=model, start=T0 + 3000 * at, end=T0 + 3000 * at + 1000)
        return session_of(agent)

    prices = {"ours": {"input": 3, "output": 15}}
    totals = tl.compare(timed("ours"), timed("ours", "ours"), prices=prices).totals
    assert totals.loc["cost_usd"].tolist() == pytest.approx([3, 6, 3, 2])
    assert totals.loc[["wall_ms", "model_ms", "waiting_ms"], "b"].tolist() == [4000, 2000, 2000]
    assert totals.loc["waiting_ms", "ratio"] is pd.NA
    assert totals.loc["reasoning_tokens"].isna().all()
    partly = tl.compare(timed("ours"), timed("ours", "theirs"), prices=prices)
    for measure in ("cost_usd", "cost_usd_estimate"):
        assert partly.totals.loc[measure].tolist() == [3, pd.NA, pd.NA, pd.NA]
    assert "In b, no price is known for 1 request, so the costs are not compared" in repr(partly)
    assert re.search(r"Estimated cost +\$3.00 +≥ \$3.00 *\n", repr(partly))
    assert "Estimated cost$3.00≥ $3.00Wall time" in shown(partly)


def test_work_with_no_duration_is_not_called_waiting():
    agent = Agent()
    agent.add("user", "Go.", start=T0)
    agent.reply("Gone.", start=T0 + 5000)
    times = tl.compare(session_of(agent), run()).totals["a"]
    assert times["wall_ms"] == 5000
    assert times[["model_ms", "waiting_ms"]].isna().all()


def test_empty_runs_have_all_columns():
    comparison = tl.compare(run(), run())
    assert comparison.divergence.empty
    assert comparison.steps.dtypes.equals(tl.compare(run("ls"), run()).steps.dtypes)
    assert "Neither run called a tool." in shown(comparison)


@every_story
def test_a_run_equals_its_own_export(name, tmp_path):
    session = shared(name)
    comparison = tl.compare(session, session.to_ndjson(tmp_path / "run.ndjson", redact=False))
    assert comparison.divergence.empty
    assert comparison.steps["key_a"].equals(comparison.steps["key_b"])
    assert comparison.steps["key_a"].is_unique


def test_the_display_is_escaped_redacted_and_folded():
    equal = [f"step {number}" for number in range(100)]
    cut = "x" * 170 + f" {SECRET} <img src=x> "
    a, b = (run(*equal, f"{cut}{last}", ("<b>", {"token": SECRET + last})) for last in ("one", "two"))
    comparison = tl.compare(a, b)
    html = comparison._repr_html_()
    assert "<img" not in html
    assert "&lt;b&gt;" in html
    assert SECRET[4:12] not in html + repr(comparison)
    assert "98 steps the same" in html
    assert "&lt;img src=x&gt; one" in shown(comparison)
    assert "masked value" in html
    assert SECRET[4:12] in tl.compare(a, b, redact=False)._repr_html_()
    assert "step 99" not in tl.compare(a, b, redact=iter([r"step \d+"]))._repr_html_()


def test_ten_thousand_calls_of_one_tool():
    chance = random.Random(1)
    commands = [f"make {chance.randrange(5)}" for _ in range(10_000)]
    other = [f"other {at}" if at % 100 == 50 else each for at, each in enumerate(commands)]
    comparison = tl.compare(run(*commands), run(*other))
    assert comparison.steps["change"].eq("same").sum() == 9900
    assert comparison.divergence.index.tolist() == [50]
    assert comparison._repr_html_().count("<tr") < 70


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"b": 3}, "sessions or the paths"),
        ({"b": "missing.jsonl"}, "missing"),
        ({"prices": 1}, "prices must"),
    ],
)
def test_bad_arguments_are_explained(options, words):
    with pytest.raises(tl.TrajledgerError, match=words):
        tl.compare(**{"a": run(), "b": run(), **options})


def assert_valid(pairs, a, b):
    assert all(a[i] == b[j] for i, j in pairs)
    assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))


@given(st.text("abcd", max_size=30), st.text("abce", max_size=30))
def test_matches_are_a_longest_common_subsequence(a, b):
    lengths = [0] * (len(b) + 1)
    for x in a:
        above = lengths.copy()
        for j, y in enumerate(b):
            lengths[j + 1] = above[j] + 1 if x == y else max(above[j + 1], lengths[j])
    pairs = alignment.matches(a, b)
    assert_valid(pairs, a, b)
    assert len(pairs) == lengths[-1]


def test_a_problem_that_is_too_large_is_split_at_landmarks(monkeypatch):
    monkeypatch.setattr(alignment, "_MOST_CELLS", 400)
    a = [at if at % 3 else "make" for at in range(1000)]
    b = ["make"] * 300 + a[1:-1] + [1]
    pairs = alignment.matches(a, b)
    assert_valid(pairs, a, b)
    assert len(pairs) == 999
    assert_valid(alignment.matches("ab" * 99, "bba" * 99), "ab" * 99, "bba" * 99)


def test_arguments_that_a_log_lacks_do_not_differ():
    agents = Agent(), Agent()
    for agent, arguments in zip(agents, ('{"path":"a"}', None), strict=True):
        agent.call(agent.reply("Reading.")[0], "call", arguments)
    assert tl.compare(*map(session_of, agents)).steps["change"].tolist() == ["same"]
