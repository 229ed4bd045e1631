"""Rewinds: the lineage, and the branch that a view shows."""

import json

import pytest

import trajledger as tl
from tests.handmade import Agent, rewound, session_of
from tests.support import Browser
from tests.trees import Grown
from trajledger._model import builder

PEAR, PLUM = "main/2", "main/4"
LIVE = ["Name a fruit.", "Apple.", "Now a nut.", "Hazel."]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(builder, "BLOCK_RECORDS", 5)


@pytest.fixture
def session():
    return session_of(rewound())


def previews(view):
    return [row["preview"] for row in Browser(view).rows()]


def forks(view):
    return {row["preview"]: row["fork"] for row in Browser(view).rows() if row["fork"]}


def test_the_lineage_is_a_plain_tree():
    for seed in range(300):
        agent = Grown(seed, 0)
        lineage = agent.builder.lineage
        for _ in range(4):
            agent.grow(15)
            visible = [key for key in agent.parents if key not in agent.hidden]
            live = agent.path(agent.head)
            # It learns of records only at the next rewind.
            unbranched = lineage.live + agent.builder.keys[agent.builder._keys_in_lineage :]
            assert [key for key in unbranched if key not in agent.hidden] == live
            assert [key for key in visible if key not in lineage.branch_of] == live
            assert sorted([*unbranched, *lineage.branch_of]) == sorted(agent.parents)
            assert set(lineage.branch_of.values()) == set(lineage.branches)
            for branch in lineage.branches.values():
                own = [key for key in visible if lineage.branch_of.get(key) == branch.id]
                assert (own[0], branch.after in agent.hidden) == (branch.id, False)
                assert agent.path(branch.after) + own == agent.path(own[-1])


@pytest.mark.parametrize("seed", range(12))
def test_each_branch_shows_its_path_while_the_log_grows(seed, small_blocks):
    agent = Grown(seed, 10)
    session = session_of(agent)
    view = session.view()
    browser = Browser(view)
    for _ in range(3):
        agent.grow(15)
        session.refresh()
        visible = session.records.query("kind != 'event'")
        ends = {"live": agent.head} | dict(visible.dropna(subset="branch")[["branch", "key"]].to_numpy())
        assert view.branch in ends
        for branch in [view.branch, *ends]:
            view.branch, path = branch, agent.path(ends[branch])
            assert browser.keys() == path
            assert [agent.reply_of[key] for key in view.requests.key] == [
                key for key in path if key in agent.reply_of.values()
            ]
            parts = filter(None, (browser.frame["totals"], browser.frame["elsewhere"]))
            assert (
                sum(part["usage"]["input_tokens"] or 0 for part in parts)
                == session.requests.input_tokens.sum()
            )
        for row in Browser(session.view(branch="all")).rows():
            stem = agent.path(row["key"])[:-1]
            sides = [key for key in visible.key if agent.path(key)[:-1] == stem]
            if len(sides) > 1:
                assert row["fork"]["place"] == sides.index(row["key"]) + 1
                assert row["fork"]["count"] - len(sides) in (0, 1)


def test_the_live_branch_shows_first_and_the_rest_is_accounted_for(session):
    view = session.view()
    frame = Browser(view).frame
    assert (view.branch, previews(view)) == ("live", LIVE)
    assert [(b["id"], b["number"], b["preview"]) for b in frame["branches"]] == [
        (PEAR, 1, "Another."),
        (PLUM, 2, "A third."),
    ]
    assert (frame["totals"]["usage"]["input_tokens"], frame["elsewhere"]["usage"]["input_tokens"]) == (20, 30)
    assert json.loads(view._display.pushed["strips"])[0]["abandoned"] == [2, 3, 4, 5, 6, 7]
    view.branch = "all"
    assert (len(view.records), Browser(view).frame["elsewhere"]) == (10, None)


def test_a_session_without_rewinds_has_no_branches():
    view = tl.demo().view()
    frame = Browser(view).frame
    assert (frame["branches"], frame["elsewhere"], forks(view)) == ([], None, {})
    assert "branch" not in view.state
    assert "live branch" not in view.to_markdown(max_chars=1)


def test_a_mark_leads_to_the_other_side_and_back(session):
    view = session.view()
    browser = Browser(view)
    browser.call("cross", forks(view)["Now a nut."]["next"])
    assert (view.branch, view.selected) == (PEAR, None)
    assert previews(view) == ["Name a fruit.", "Apple.", "Another.", "Pear.", "A red one.", "Cherry."]
    assert browser.frame["reveal"]["index"] == 2
    view.selected = "main/0"
    browser.call("cross", forks(view)["A red one."]["next"])
    assert (view.branch, view.selected, previews(view)[-2:]) == (PLUM, PLUM, ["A third.", "Plum."])
    browser.call("cross", forks(view)["Another."]["next"])
    assert previews(view) == LIVE


def test_a_rewind_that_nothing_follows_marks_the_last_live_record():
    agent = Agent()
    kept = agent.add("user", "Keep.")
    agent.add("user", "Drop.")
    agent.builder.rewind(kept)
    fork = forks(session_of(agent).view())["Keep."]
    assert (fork["ends"], fork["next"]["branch"]) == (True, "main/1")


def test_selecting_reveals_a_record_or_request_of_another_branch(session):
    view = session.view()
    view.selected = "main/5"
    assert view.branch == PLUM
    view.selected = "main/3"
    assert view.branch == PLUM
    view.selected = "main/request/7"
    assert view.branch == PEAR
    browser = Browser(view)
    browser.call("reveal", {"target": {"strip": browser.frame["strips"][0]["id"], "index": 9}})
    assert (view.branch, view.selected) == ("live", "main/9")


@pytest.mark.parametrize(
    ("keys", "branch"),
    [(["main/1"], "live"), (["main/0", "main/3", "main/5"], PLUM), (["main/5", "main/9"], "all")],
)
def test_show_picks_a_branch_that_holds_every_row(session, keys, branch):
    view = session.view()
    view.show(session.records[session.records.key.isin(keys)])
    assert (view.branch, list(view.records.key)) == (branch, keys)


def test_a_search_steps_through_every_branch(session):
    view = session.view(query="r")
    browser, visited = Browser(view), []
    assert (browser.frame["totals"]["records"], browser.frame["elsewhere"]["records"]) == (1, 5)
    for _ in range(6):
        browser.call("step", {"by": 1})
        assert view.selected in set(view.records.key)
        visited.append((browser.frame["selected_hit"], view.branch))
    assert visited == list(enumerate(["live", PEAR, PEAR, PLUM, PEAR, PEAR], 1))


def test_a_branch_belongs_to_its_agent():
    child = Grown(3, 30, agent="child", parent="main")
    session = session_of(rewound(), child)
    branch = next(iter(child.builder.lineage.branches))
    assert session.view(branch=branch).agent == "child"
    view = session.view()
    view.branch = branch
    assert view.agent == "child"
    view.agent = "all"
    assert list(view.records.query("agent == 'main'").preview) == LIVE
    view.agent = "main"
    assert view.branch == "live"


def test_the_state_keeps_the_branch_and_a_wrong_one_is_refused(session):
    state = session.view(branch=PLUM).state
    assert (state["version"], session.view(state=state).branch) == (1, PLUM)
    assert session.view(state=state, branch="live").branch == "live"
    assert session.view(branch=session.records.branch[0]).branch == "live"
    for wrong in ("main/3", 1, ["all"]):
        with pytest.raises(tl.TrajledgerError, match=f"branch must be .*'{PEAR}', '{PLUM}'"):
            session.view(branch=wrong)


def test_an_append_keeps_the_work_on_earlier_blocks(small_blocks):
    agent = Grown(5, 80)
    session = session_of(agent)
    view = session.view()
    before = view._controller.layout.parts
    assert sum(part.folding.kept.reach is not None for part in before) > 3
    agent.add("user", "One more.")
    session.refresh()
    after = view._controller.layout.parts
    assert previews(view)[-1] == "One more."
    assert [part.folding for part in after[: len(before) - 1]] == [part.folding for part in before[:-1]]


def test_markdown_and_the_fallback_say_what_other_branches_cost(session):
    view = session.view()
    for text in (view.to_markdown(), view._repr_mimebundle_()[0]["text/html"]):
        assert "the live branch" in text
        assert "20 input tokens" in text
        assert "Other branches, not counted here: 0 turns · 3 requests · 0 tool calls · 30 input" in text
        assert "Pear" not in text
    view.branch = "all"
    assert view.to_markdown().count("abandoned branch 2") == 2
    assert view._repr_mimebundle_()[0]["text/html"].count("[abandoned]") == 6


def test_a_title_goes_with_an_abandoned_first_prompt():
    agent = rewound()
    agent.builder.title = "Fruit"
    assert session_of(agent).view().to_markdown().startswith("# `Fruit`")
    agent.builder.rewind(None)
    agent.add("user", "Start again.")
    assert "Fruit" not in session_of(agent).view().to_markdown()
