"""Python and the browser agree on one view."""

import datetime
import re

import pandas as pd
import pytest

import trajledger as tl
from tests.support import T0, Browser, at, fixture, said, write_events


@pytest.fixture(scope="module")
def demo():
    return tl.demo()


@pytest.fixture
def view(demo):
    return demo.view()


def test_the_first_rows_and_marks_are_sent_unasked_and_are_no_state(demo, monkeypatch):
    sent = []
    monkeypatch.setattr(tl.View, "send", lambda view, message: sent.append(message.get("pushed")))
    state = demo.view().get_state()
    last = demo.records.query("agent == 'main' and kind != 'event'")["key"].iloc[-1]
    assert (last in sent[-1]["frame"], last in str(state)) == (True, False)
    assert '"ttft"' in sent[-1]["strips"]
    assert sum(len(str(value)) for value in state.values()) < 100_000


def test_a_range_is_inclusive_and_keeps_what_touches_it(tmp_path):
    session = tl.open(
        write_events(
            tmp_path / "log",
            *[
                (0, "tool/call", {"callId": name, "name": name})
                for name in ("before", "ends at", "across", "open")
            ],
            (99, "tool/result", said("", callId="before")),
            (100, "tool/result", said("", callId="ends at")),
            (150, "tool/call", {"name": "untimed"}, {"time": None}),
            (200, "tool/call", {"name": "starts at"}),
            (201, "tool/call", {"name": "after"}),
            (300, "tool/result", said("", callId="across")),
        )
    )
    view = session.view(time_range=(at(200), at(100)))
    assert view.records["name"].tolist() == ["ends at", "across", "starts at"]
    assert view.time_range == (at(100), at(200))
    assert Browser(view).frame["controls"]["time_range"] == [T0 + 100, T0 + 200]


def test_times_without_a_zone_are_in_the_views_zone(demo):
    naive = ("2026-10-01 17:00", datetime.datetime(2026, 10, 1, 17, 1))
    assert demo.view(time_range=naive, tz="Asia/Shanghai").time_range == (at(0), at(60_000))
    assert demo.view(time_range=naive).time_range[0] == at(8 * 3_600_000)


def test_the_browsers_changes_reach_traits_and_observers(view):
    seen = []
    view.observe(lambda change: seen.append((change.new, len(view.records))), "time_range")
    Browser(view).update(time_range=[T0, T0 + 60_000], kinds=["tool"], query="bash")
    assert (view.time_range, view.kinds, view.query) == ((at(0), at(60_000)), ["tool"], "bash")
    assert seen == [(view.time_range, len(Browser(view).rows()))]
    Browser(view).update(time_range=None)
    assert view.time_range is None


def test_a_log_without_times_is_brushed_by_position():
    view = fixture("edited").view()
    browser = Browser(view)
    keys = browser.keys()
    browser.update(position_range=[2, 4])
    assert (view.records["key"].tolist(), view.time_range) == (keys[2:5], None)


def test_filters_combine_and_the_strip_adds_up_what_they_leave(demo, view):
    view.kinds, view.failures_only, view.query = ["tool"], True, "MAKE MIGRATE"
    loop = demo.tools.query("status == 'error' and preview.str.contains('make migrate')")
    assert view.records["key"].tolist() == Browser(view).keys() == loop["key"].tolist()
    assert view.requests["key"].tolist() == loop["request"].tolist()
    totals, requests = Browser(view).frame["totals"], view.requests
    assert (totals["turns"], totals["requests"], totals["tool_calls"], totals["failures"]) == (1, 6, 6, 6)
    assert (totals["tool_ms"], totals["model_ms"]) == (
        loop["duration_ms"].sum(),
        requests["duration_ms"].sum(),
    )
    assert totals["usage"]["input_tokens"] == requests["input_tokens"].sum()
    assert totals["cache_hit_rate"] == requests["cache_read_tokens"].sum() / requests["input_tokens"].sum()
    assert totals["usage"]["reasoning_tokens"] is None


def test_all_agents_are_the_whole_session_in_the_tables_order(demo):
    view = demo.view(agent="all")
    browser = Browser(view)
    assert (
        browser.keys()
        == view.records["key"].tolist()
        == demo.records.query("kind != 'event'")["key"].tolist()
    )
    numbers = {point["key"]: point["number"] for row in browser.rows() for point in row["points"]}
    assert numbers == demo.requests.set_index("key")["number"].to_dict()
    assert browser.frame["totals"]["turns"] == len(demo.turns)


def test_show_keeps_the_rows_of_any_query_across_agents(demo, view):
    slow = demo.tools.nlargest(12, "duration_ms")
    view.show(slow)
    assert (set(Browser(view).keys()), view.agent) == (set(slow["key"]), "all")
    requests = demo.requests.nlargest(2, "output_tokens")
    view.show(pd.DataFrame({"keys": [list(requests["key"])]}))
    assert set(view.records["key"]) == set(demo.records[demo.records["request"].isin(requests["key"])]["key"])
    assert set(view.requests["key"]) == set(requests["key"])
    view.show(slow.iloc[0])
    assert Browser(view).keys() == [slow["key"].iloc[0]]
    view.show(slow.iloc[:0])
    assert view.records.empty
    view.show(None)
    assert len(view.requests) == len(demo.requests)
    with pytest.raises(tl.TrajledgerError, match="`key` or `keys` column"):
        view.show(demo.problems)


def test_show_refuses_text_that_is_no_key_and_keeps_what_it_showed(demo, view):
    key = demo.tools["key"].iloc[0]
    view.show([key, "of another session"])
    for wrong in ("error", demo.tools["name"]):
        with pytest.raises(KeyError, match="none of those keys"):
            view.show(wrong)
    assert view.records["key"].tolist() == [key]


@pytest.mark.parametrize("time", ["09:16", "9:16:30.5", "09:16Z", "09:16+08:00", "9:16 PM"])
def test_a_time_needs_its_date(demo, time):
    with pytest.raises(ValueError, match="with their dates"):
        demo.view(time_range=(time, "2026-10-01 09:19"))


def test_selecting_switches_agent_and_opens_folds(demo, view):
    browser, key = Browser(view), demo.tools.query("agent != 'main'")["key"].iloc[-1]
    browser.update(fold_turns=True, fold_calls=True)
    view.selected = key
    assert view.agent == demo.detail(key)["agent"]
    assert browser.keys()[browser.frame["reveal"]["index"]] == key


def test_a_bar_lifts_only_the_filters_that_hide_its_record(demo, view):
    browser, call = Browser(view), demo.tools.iloc[0]
    view.selected = call["key"]
    mark = browser.frame["selected_mark"]
    view.selected, view.kinds, view.time_range = None, ["user"], (call["start"], call["end"])
    browser.call("reveal", {"target": mark})
    assert (view.selected, view.kinds, view.time_range) == (call["key"], None, (call["start"], call["end"]))


def test_two_views_are_independent(demo, view):
    other = demo.view()
    count = len(other.records)
    view.query, view.selected = "migrate", demo.tools["key"][0]
    assert (other.query, other.selected, len(other.records)) == ("", None, count)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kinds", ["tools"]), ("kinds", ["event"]), ("agent", "nobody"), ("query", 3), ("theme", "black"),
        ("lang", "fr"), ("tz", "Mars/Olympus"), ("height", "tall"), ("height", 10), ("follow", "yes"),
        ("time_range", (1, 2)), ("time_range", ("soon", "later")), ("time_range", (at(0), pd.NaT)),
        ("time_range", at(0)),
    ],
)  # fmt: skip
def test_a_wrong_option_says_what_to_pass(demo, view, name, value):
    with pytest.raises(tl.TrajledgerError, match=f"{name} must be"):
        demo.view(**{name: value})
    before = getattr(view, name)
    with pytest.raises(ValueError, match=f"{name} must be"):
        setattr(view, name, value)
    assert getattr(view, name) == before


def test_a_misspelt_option_or_key_is_an_error(demo, view):
    with pytest.raises(TypeError, match="kind"):
        demo.view(kind="tool")
    with pytest.raises(tl.TrajledgerError, match="has no key"):
        view.selected = "nothing"


@pytest.mark.parametrize(("op", "args"), [("detail", {"key": "nothing"}), ("window", {}), ("reply", None)])
def test_a_failing_call_is_answered_with_its_error(view, op, args):
    reply = Browser(view).reply(op, args)
    assert reply["id"] == "1"
    assert reply["error"]


def test_the_static_summary_is_small_and_holds_log_text_as_text(demo):
    data, _ = demo._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert "72 requests" in data["text/html"]
    before, picture, after = re.split(r"(<img [^>]*>)", data["text/html"])
    assert (len(before + after) < 6000, len(picture) < 6000) == (True, True)
    hostile = fixture("hostile-markup")._repr_mimebundle_()[0]["text/html"]
    assert "&lt;script" in hostile or "&lt;img" in hostile
    hostile = re.sub(r'<img src="data:image/svg\+xml;base64,[^>]*>', "", hostile, count=1)
    assert not any(tag in hostile for tag in ("<script", "<img", "<style", "<svg", "<a "))
