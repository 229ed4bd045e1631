"""Tasks and scores in the session browser, its static summary, and a session's header."""

import re

import pytest

import trajledger as tl
from tests.reports import index_of
from tests.session_browser import Page
from tests.support import Browser
from tests.test_datasets import SECRET, frame


@pytest.fixture
def page():
    """shop-0 passes three times in six, and shop-1 never."""
    browser = tl.scan(frame()).view()
    yield Page(browser)
    browser.close()


def test_a_dataset_has_only_the_columns_and_groups_that_it_has_data_for(page):
    assert page.frame["columns"] == ["title", "task", "requests", "tool_calls", "findings", "score"]
    assert (page.frame["groupings"], page.frame["bars"]) == (["task", "score"], None)
    assert [line["session"] for line in page.lines()] == [f"DataFrame#{at}" for at in range(12)]
    page.change(tab="findings")
    assert page.frame["cause_columns"] == []


def test_groups_and_totals_have_pass_rates_and_sort_by_them(page):
    def rates():
        return [(it["name"], it["sums"]["passed"], it["sums"]["judged"]) for it in page.lines("group")]

    assert [page.frame["totals"]["sums"][name] for name in ("passed", "judged", "tool_calls")] == [3, 12, 18]
    page.change(group_by="task", sort="score", descending=False)
    assert rates() == [("shop-1", 0, 6), ("shop-0", 3, 6)]
    page.change(sort="task")
    assert rates() == [("shop-0", 3, 6), ("shop-1", 0, 6)]
    page.change(group_by="score")
    assert rates() == [("1", 3, 3), ("0", 0, 9)]


def test_tasks_sort_by_their_numbers():
    page = Page(tl.scan(frame(3, instance_id=[10, 9, 100])).view())
    page.change(sort="task", descending=False)
    assert ([line["task"] for line in page.lines()], page.frame["tasks"]) == (["9", "10", "100"], "most")
    page.browser.close()


def test_a_failed_run_leads_to_a_passing_one_of_its_task(page):
    assert [line["passing"] for line in page.lines()[:4]] == ["DataFrame#2", None, None, None]
    page.open("DataFrame#4")
    page.open("DataFrame#4", page.frame["opened"]["passing"])
    runs = page.call("compare", {"op": "outline", "args": None})["runs"]
    assert [run["evaluation"]["scores"][0]["passed"] for run in runs] == [False, True]


def test_the_static_summary_has_the_scores_and_no_empty_column():
    html = tl.scan(frame())._repr_html_()
    assert re.findall("<th .*?>(.*?)</th>", html) == [
        "Session",
        "Task",
        "Title",
        "Requests",
        "Tool calls",
        "Score",
    ]
    assert ("3 of 12" in html, html.count("✓ 1"), html.count("✕ 0")) == (True, 2, 8)
    assert "cost" not in html
    assert "Mean score" in tl.scan(frame(score=7))._repr_html_()


def test_a_header_has_the_task_and_scores_and_a_report_masks_them(tmp_path):
    session = tl.open(frame(instance_id=f"at {SECRET}", reward=0).iloc[2])
    scores = [
        {"name": "resolved", "value": 1, "passed": True},
        {"name": "reward", "value": 0, "passed": None},
    ]
    assert Browser(session.view()).frame["evaluation"] == {"task": f"at {SECRET}", "scores": scores}
    session.to_html(tmp_path / "report.html")
    shown = index_of(tmp_path / "report.html")["evaluation"]
    assert (shown["scores"], shown["task"][:3], SECRET in shown["task"]) == (scores, "at ", False)
    fallback = (tmp_path / "report.html").read_text("utf-8").partition("<noscript>")[2]
    assert "resolved" in fallback
    assert SECRET not in fallback
    assert Browser(tl.demo().view()).frame["evaluation"] is None
