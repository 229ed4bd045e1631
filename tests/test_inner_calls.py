"""Waits for approval, and the calls that other calls make."""

import pytest

from tests.handmade import Agent, session_of
from tests.support import T0
from trajledger._cli.summary import summary_of, summary_text


def asking():
    agent = Agent()
    return agent, agent.reply("On it.", start=T0, end=T0 + 1000)[0]


def split(session):
    return session.time_split().set_index("part")["duration_ms"][["tools", "waiting"]].tolist()


def test_a_wait_for_approval_is_not_the_tools_time():
    agent, request = asking()
    key = agent.call(request, "a", start=T0 + 241_000, end=T0 + 241_500, wait_ms=240_000)
    session = session_of(agent)
    assert session.tools[["wait_ms", "duration_ms"]].values.tolist() == [[240_000, 500]]
    assert split(session) == [500, 240_000]
    assert session.time_split()["keys"].iloc[-1] == [key]
    assert session.findings().empty


def test_nor_is_it_the_time_of_the_call_around_it():
    agent, request = asking()
    outer = agent.call(request, "a", start=T0 + 1000, end=T0 + 242_000)
    agent.call(
        request, "b", kind="subtool", parent=outer, start=T0 + 241_000, end=T0 + 241_500, wait_ms=240_000
    )
    session = session_of(agent)
    assert split(session) == [1000, 240_000]
    assert session.findings().empty


def test_a_call_that_runs_during_anothers_wait_is_work():
    agent, request = asking()
    agent.call(request, "a", start=T0 + 1000, end=T0 + 5000)
    agent.call(request, "b", start=T0 + 11_000, end=T0 + 12_000, wait_ms=10_000)
    assert split(session_of(agent)) == [5000, 6000]


@pytest.mark.parametrize(
    ("turns", "found", "line"),
    [
        ([["ok", "ok"]], [], "0 of 2 calls"),
        ([["error", "ok"]], [], "1 of 2 calls"),
        ([["error"], ["ok"]], [], "1 of 2 calls"),
        ([["error"], ["error"]], [2], "2 of 2 calls"),
        ([["ok"], ["error", "cancelled", "error"]], [2], "2 of 4 calls"),
    ],
)
def test_scripts_that_succeed_while_all_their_commands_fail(turns, found, line):
    agent, request = asking()
    for turn, statuses in enumerate(turns, 1):
        outer = agent.call(request, f"script{turn}", turn=turn)
        for at, status in enumerate(statuses):
            agent.call(request, f"{turn}.{at}", kind="subtool", parent=outer, status=status, turn=turn)
    session = session_of(agent)
    assert [len(keys) for keys in session.findings().query("kind == 'failed_subtools'")["keys"]] == found
    assert line in summary_text(summary_of(session._whole.tables(), []))
