"""Finding your way in a view: actions, patterns, hidden hits, links and Back, and long searches."""

import gc
import json
import re
import threading
import weakref

import pytest

import trajledger as tl
from tests.support import Browser, paged, said, write_events
from trajledger._errors import OptionError
from trajledger._store.full_text import Query
from trajledger._view import answers
from trajledger._view.costs import Costs

SECRET = "ghp_" + "a1B2c3D4e5Zq8Wm3Xv7Lk0Pn6Rt9YsF6g7H8"


@pytest.fixture(scope="module")
def demo():
    return tl.demo()


@pytest.fixture
def long_log(tmp_path):
    """Of several blocks."""
    events = [
        event
        for step in range(3000)
        for event in (
            (step, "step/start", {"turn": 1, "step": step}),
            (step, "assistant/message", said(f"{'and ' * 30}word {step}", turn=1, step=step)),
            (step, "step/end", {"turn": 1, "step": step}),
        )
    ]
    return write_events(tmp_path / "log", *events)


def test_actions_keep_only_such_calls(demo):
    view, tools = demo.view(actions=["edit", "read"], agent="all"), demo.tools
    assert set(view.records.key) == set(tools[tools.action.isin(["edit", "read"])].key) != set()
    assert set(Browser(view).frame["actions"]) == set(tools.action)
    assert demo.view(state=json.dumps(view.state)).records.equals(view.records)
    Browser(view).update(actions=[])
    assert (view.actions, len(view.records), len(view.requests)) == ([], 0, 0)
    with pytest.raises(OptionError, match="Each of actions"):
        view.actions = ["bash"]


def test_a_pattern_finds_what_the_session_s_search_does(demo):
    pattern = r"\d+ (passed|failed)"
    view = demo.view(query=pattern, regex=True, agent="all", branch="all")
    assert set(view.records.key) == set(demo.search(pattern, regex=True).key) != set()
    assert demo.view(state=view.state).records.equals(view.records)
    assert not demo.view(state=view.state, query="(").regex
    view.regex = False
    assert view.records.empty


def test_a_search_reads_a_call_s_target(demo):
    calls = demo.tools[demo.tools.action == "shell"]
    command = calls.target.iloc[0]
    view = demo.view(query=f"^{re.escape(command)}$", regex=True, agent="all", actions=["shell"])
    assert set(calls[calls.target == command].key) <= set(view.records.key)


def test_a_bad_pattern_changes_nothing(demo):
    with pytest.raises(OptionError, match="no regular expression"):
        demo.view(query="(", regex=True)
    view = demo.view(query="(")
    rows = Browser(view).keys()
    with pytest.raises(OptionError, match="no regular expression"):
        view.regex = True
    assert Browser(view).call("update", {"change": {"regex": True}, "viewport": None}) == "bad_pattern"
    assert (view.regex, Browser(view).keys()) == (False, rows)


def test_the_regex_switch_alone_scrolls_nowhere(demo):
    browser = Browser(demo.view())
    before = browser.frame["reveal"]
    browser.update(query="", regex=True)
    assert (browser.view.regex, browser.frame["reveal"]) == (True, before)


@pytest.mark.parametrize(
    "pattern", [rf"{SECRET[4:24]}\w+", f"(nothing|{SECRET[8:30]})", f"[a]{SECRET[5:20]}.*"]
)
def test_a_pattern_that_spells_a_piece_of_a_secret_is_masked(tmp_path, pattern):
    session = tl.open(write_events(tmp_path / "log", (0, "assistant/message", said(f"Use {SECRET} now"))))
    view = session.view(query=pattern, regex=True)
    assert len(view.records) == 1
    for text in (view.to_markdown(), view._repr_mimebundle_()[0]["text/html"]):
        assert SECRET[8:20] not in text


def test_hits_that_other_filters_hide_are_counted_and_can_be_shown(demo):
    every = demo.view(query="items", agent="all").records
    browser = Browser(demo.view(query="items", kinds=["user"]))
    shown = browser.keys()
    assert every.agent.nunique() > 1
    assert browser.frame["hidden_hits"] == len(every) - len(shown) > 0
    browser.call("lift")
    assert browser.view.records.equals(every)
    assert (browser.frame["hidden_hits"], browser.view.query) == (0, "items")
    browser.call("back")
    assert (browser.keys(), browser.frame["can_go_back"]) == (shown, False)


def test_a_link_lifts_only_what_hides_its_record_and_back_returns(demo):
    child = demo.tools.query("agent != 'main'").iloc[-1]
    view = demo.view(time_range=(child.end, child.end), kinds=["tool"], actions=[child.action])
    view.selected = child.key
    browser, before = Browser(view), view.state
    parent = browser.detail(child.key)["links"]["spawned_by"]["key"]
    browser.call("reveal", {"target": parent})
    assert browser.keys()[browser.frame["reveal"]["index"]] == view.selected == parent
    assert (view.agent, view.actions, view.kinds) == ("main", None, ["tool"])
    browser.call("back")
    assert view.state == before
    browser.call("reveal", {"target": parent})
    assert browser.frame["can_go_back"]
    browser.update(kinds=None)
    assert not browser.frame["can_go_back"]


def test_a_long_search_is_done_in_parts_and_reads_nothing_twice(long_log, monkeypatch):
    browser, read, snippets = Browser(tl.open(long_log).view()), [], Query.snippets

    def counted(query, agent, records, **options):
        read.extend(record.key for record in records)
        return snippets(query, agent, records, **options)

    monkeypatch.setattr(Query, "snippets", counted)
    monkeypatch.setattr(answers, "_SEARCH_SECONDS", 0)
    reply = browser.reply("update", {"change": {"query": "word 299"}, "viewport": None})
    assert (reply["json"], browser.view.query) == ('"unfinished"', "")
    assert 0 < len(read) < 3000
    browser.update(selected=browser.window(0, 1)["rows"][0]["key"])
    assert len(browser.keys()) == 3000
    browser.update(query="word 299")
    assert (len(browser.keys()), len(read)) == (11, 3000)


def test_a_view_answers_while_new_pages_are_searched_and_can_cancel_that(long_log, monkeypatch):
    browser, snippets = Browser(paged(long_log, 20_000).view()), Query.snippets
    browser.update(query="word")
    rows, begun, go_on, blocks = browser.keys(), threading.Event(), threading.Event(), []

    def slow(*args, **options):
        blocks.append(begun.set())
        assert go_on.wait(30)
        return snippets(*args, **options)

    monkeypatch.setattr(Query, "snippets", slow)
    loading = threading.Thread(target=browser.load, args=["all"])
    loading.start()
    assert begun.wait(30)
    browser.update(selected=rows[0])
    assert (browser.keys(), browser.detail(rows[0])["key"]) == (rows, rows[0])
    browser.update(query="")
    go_on.set()
    loading.join()
    assert (len(blocks), len(browser.keys())) == (1, 3000)


def test_a_closed_view_leaves_nothing_of_its_session():
    session = tl.demo()
    view = session.view()
    Browser(view).appraise()
    parts = [weakref.ref(each) for each in (view._analysis.costs, view._controller.layout.snapshot)]
    view.close()
    del session, view
    gc.collect()
    assert [part() for part in parts] == [None, None]


def test_an_error_in_the_analysis_is_shown_and_the_findings_still_come(demo, monkeypatch):
    def fail(*_):
        raise RuntimeError("no prices")

    view = demo.view()
    monkeypatch.setattr(Costs, "total", fail)
    view._analysis_thread.set_on_show(True)
    for thread in threading.enumerate():
        if thread.name == "trajledger-analysis":
            thread.join(60)
    assert Browser(view).frame["error"] == "no prices"
    assert json.loads(view._display.pushed["findings"])["count"] > 0


def test_following_stops_with_the_last_output_however_many_pages_went_unheard(demo, monkeypatch):
    sent, view = [], demo.view(follow=True)
    monkeypatch.setattr(view, "send", sent.append)
    for on_show in (True, True, False):
        view._on_call(view, {"on_show": on_show}, [])
    assert view._follower._running is None
    assert {"roll_call": True} in sent
    view._on_call(view, {"on_show": True}, [])
    assert view._follower._running is not None
    view.close()
