"""A view's state, and links into reports."""

import json
from urllib.parse import quote

import pytest

import trajledger as tl
from tests.support import FIXTURES, Browser, fixture

STATE = json.loads((FIXTURES / "view-states/v1.json").read_text())


@pytest.mark.parametrize(
    "state", [STATE, json.dumps(STATE), f"file:///r.html#state={quote(json.dumps(STATE))}"]
)
def test_a_state_of_version_1_opens_whole(state):
    view = tl.demo().view(state=state)
    assert view.records["key"].tolist() == STATE["shown"]
    assert view.state == STATE | {"time_range": ["2026-10-01T09:16:30.250000Z", STATE["time_range"][1]]}
    assert Browser(view).keys()[Browser(view).frame["reveal"]["index"]] == view.selected


def test_a_state_restores_a_range_of_positions_and_yields_to_arguments():
    session = fixture("edited")
    view = session.view()
    Browser(view).update(position_range=[1, 3])
    assert session.view(state=json.dumps(view.state)).records.equals(view.records)
    assert session.view(state={"version": 1, "query": "a"}, query="b").query == "b"


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        ({"version": 3}, "has version 3"),
        ({"version": 2}, "must have `within`"),
        ({"version": 1, "within": {}}, "must have `within`"),
        ({"version": 2, "within": {"records": "AAAAAAAA"}}, "does not have"),
        ({}, "version"),
        ("nonsense", "state must be"),
        ({"version": 1, "x": 1}, "x"),
    ],
)
def test_a_wrong_state_says_so(state, cause):
    with pytest.raises(tl.TrajledgerError, match=cause):
        tl.demo().view(state=state)


SLICED = json.loads((FIXTURES / "view-states/v2.json").read_text())


def test_a_state_of_version_2_opens_whole_and_round_trips():
    session = tl.demo()
    view = session.view(state=SLICED)
    both = [session.view(query=query, kinds=["tool"]).records["key"] for query in ("migrate", "lock")]
    assert view.records["key"].tolist() == [key for key in both[0] if key in set(both[1])] != []
    assert (view.query, view.kinds) == ("lock", ["tool"])
    assert session.view(state=json.dumps(view.state)).records.equals(view.records)


@pytest.mark.parametrize("more", [{"query": "e"}, {"kinds": ["tool", "user"]}, {"agent": "all"}])
def test_arguments_never_reach_beyond_a_slice(more):
    session = tl.demo()
    assert session.view(state=SLICED, **more).records.equals(session.view(state=SLICED).records)
