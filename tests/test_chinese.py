"""With `lang="zh"`, what the kernel words is Chinese too."""

import html
import json
import re
from pathlib import Path

import pytest

import trajledger as tl
from tests.every_format import ALL_CASES, shared
from tests.support import Browser
from trajledger._analysis.chinese import CHINESE
from trajledger._analysis.findings.advice import ADVICE

PHRASES = json.loads((Path(__file__).parents[1] / "js/src/common/kernelPhrases.zh.json").read_text("utf-8"))
KNOWN = re.compile("|".join(re.escape(phrase).replace(r"\{\}", ".+") for phrase in PHRASES))
# Units, and names that Chinese leaves as they are.
KEPT = {"UTC", "ms", "min", "main", "Python", "MCP", "JavaScript"}


def test_every_problem_and_all_that_an_input_lacks_has_a_translation():
    phrases = set()
    for name in ALL_CASES:
        session = shared(name)
        browser = Browser(session.view())
        phrases |= set(session.problems["cause"])
        for key in session.requests["key"].tolist()[-3:]:
            phrases |= set(browser.call("input", {"key": key, "attempt": None})["missing"])
    assert len(phrases) > 25
    assert {phrase for phrase in phrases if not KNOWN.fullmatch(phrase)} == set()


@pytest.mark.parametrize(
    "filters",
    [
        {"failures_only": True, "agent": "all"},
        {"query": "e", "regex": True, "kinds": ["tool", "assistant"]},
        {"actions": ["edit", "search"], "time_range": ("2026-01-01", "2027-01-01")},
        {"kinds": []},
    ],
)
def test_a_summary_and_a_report_s_title_have_no_english_but_the_log_s(filters, tmp_path):
    session = tl.demo()
    view = session.view(lang="zh", **filters)
    view.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    title, fallback = (re.search(f"<{tag}>(.*)</{tag}>", page, re.DOTALL)[1] for tag in ("title", "noscript"))
    for text in (title, fallback, view._repr_mimebundle_()[0]["text/html"]):
        # Without the findings, and each row's own text.
        own = re.sub(r'<ol.*</ol>|<td [^>]*left">.*?</td>', "", text)
        words = set(re.findall("[A-Za-z]{2,}", html.unescape(re.sub("<[^>]*>", " ", own))))
        assert words - KEPT - set(re.findall("[A-Za-z]+", " ".join(session.tools["name"]))) == set()
    assert "Static summary" in session.view(**filters)._repr_mimebundle_()[0]["text/html"]


def test_findings_are_chinese_in_a_summary_and_english_in_the_table():
    session = tl.demo()
    assert "bash make migrate failed 6 times" in session.findings()["title"].tolist()
    summary = session.view(lang="zh")._repr_mimebundle_()[0]["text/html"]
    first = re.sub("<[^>]*>", "", re.search("<li>(.*?)</li>", summary)[1])
    assert first.startswith("bash make migrate 失败了 6 次")
    assert set(re.findall("[A-Za-z]{2,}", first)) - KEPT == {"bash", "make", "migrate"}
    assert set(ADVICE.values()) <= set(CHINESE)
