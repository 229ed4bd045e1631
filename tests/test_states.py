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
        ({"version": 2}, "has version 2"),
        ({}, "version"),
        ("nonsense", "state must be"),
        ({"version": 1, "x": 1}, "x"),
    ],
)
def test_a_wrong_state_says_so(state, cause):
    with pytest.raises(tl.TrajledgerError, match=cause):
        tl.demo().view(state=state)
