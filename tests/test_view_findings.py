"""Findings in a view and in its exports."""

import time

import pytest

import trajledger as tl
from scripts.logs.writer import Attempt, Call, Log, home, save
from tests.reports import KEY, everything_in, index_of
from tests.support import Browser, paged
from tests.transcript import PRICES, Transcript
from trajledger._view.analysis import ViewAnalysis


@pytest.fixture
def log(tmp_path):
    return Transcript(tmp_path)


def fail(log, command, times=3):
    for _ in range(times):
        log.call(command, "locked", fails=True)


def exported(view, folder, **options):
    """The findings of a view's report, and all the text of that report and of its Markdown."""
    path = view.to_html(folder / "report.html", **options).path
    text = everything_in(path.read_text(encoding="utf-8")) + view.to_markdown(**options)
    return index_of(path)["findings"], text


def test_a_view_lists_the_sessions_findings_whatever_its_filters():
    session, prices = tl.demo(), {"deepseek-v4-flash": {"input": 2, "output": 8, "cache_read": 0.1}}
    table = session.findings(prices=prices)
    pushed = Browser(session.view(kinds=["user"], prices=prices)).appraise()
    assert (pushed["count"], pushed["error"]) == (len(table), None)
    assert [(row["kind"], row["key"], row["agent"]) for row in pushed["worst"]] == [
        (row.kind, row.keys[0], row.agent) for row in table.itertuples()
    ]
    assert [row["cost_usd"] or 0 for row in pushed["worst"]] == list(table["cost_usd"].fillna(0))
    assert not any(row["is_estimated"] or row["is_part"] for row in pushed["worst"])


def test_a_view_on_show_works_them_out_by_itself():
    view = tl.demo().view()
    view._repr_mimebundle_()
    deadline = time.monotonic() + 120
    while view._display.pushed["findings"] == "null" and time.monotonic() < deadline:
        time.sleep(0.02)
    assert "make migrate" in view._display.pushed["findings"]
    assert Browser(view).frame["cost"]["usd"] > 0
    view.close()


def test_choosing_one_brushes_its_range_and_lifts_what_would_hide_it():
    session = tl.demo()
    browser = Browser(view := session.view())
    for row, finding in zip(browser.appraise()["worst"], session.findings().itertuples(), strict=True):
        browser.update(query="no such text", kinds=["compaction"], fold_turns=True)
        browser.call("focus", {"key": row["key"], "range": row["range"]})
        assert (view.selected, view.time_range) == (finding.keys[0], (finding.start, finding.end))
        assert (view.agent, view.query, view.kinds) == (finding.agent, "", None)
        assert set(finding.keys) <= {*view.records["key"], *view.requests["key"]}


def test_only_the_worst_are_pushed_and_a_call_gives_all(log):
    for number in range(210):
        log.call(f"job{number}", runs=301_000 + number)
    browser = Browser(log.opened().view())
    pushed, listed = browser.appraise(), browser.call("findings")
    assert (pushed["count"], len(listed), pushed["worst"]) == (210, 210, listed[:200])
    assert listed[0]["subject"] == "job209"


def test_a_part_of_a_log_has_none_until_all_is_loaded(log):
    for number in range(20):
        log.prompt(f"Task {number}.")
        log.reply()
    fail(log, "make")
    log.opened()
    browser = Browser(paged(log.path, 4000).view())
    assert browser.appraise() is None
    assert not browser.frame["history"]["whole"]
    browser.load("all")
    assert [row["subject"] for row in browser.appraise()["worst"]] == ["make"]


def test_a_running_call_is_no_finding_while_following(log):
    log.call("left behind", None)
    log.call("running", None)
    log.hang()
    browser = Browser(log.opened().view())
    assert [row["count"] for row in browser.appraise()["worst"]] == [2]
    browser.update(follow=True)
    assert [(row["subject"], row["count"]) for row in browser.appraise()["worst"]] == [("left behind", 1)]
    browser.view.close()


def test_a_failure_to_work_them_out_is_shown(monkeypatch):
    def broken(*_):
        raise OSError("The disk is gone.")

    monkeypatch.setattr(ViewAnalysis, "findings", broken)
    assert Browser(tl.demo().view()).appraise() == {"count": 0, "worst": [], "error": "The disk is gone."}


def test_an_estimated_time_says_so(log):
    log.call("find /", runs=80_000)
    view = log.opened().view()
    assert Browser(view).appraise()["worst"][0]["is_estimated"]
    assert "≈ 1 min 20 s at stake" in view.to_markdown()


def test_an_export_has_the_findings_of_its_slice_and_no_other(log, tmp_path):
    fail(log, "outsideloop")
    log.call("outsidestall", runs=400_000)
    log.call("outsidebig", "x" * 500_000)
    fail(log, "insideloop")
    view = log.opened().view(query="insideloop", prices=PRICES)
    findings, text = exported(view, tmp_path)
    assert findings == [row for row in Browser(view).appraise()["worst"] if row["subject"] == "insideloop"]
    assert "`Bash insideloop failed 3 times`" in text
    assert "outside" not in text


def test_a_slice_without_findings_has_no_section(tmp_path):
    findings, text = exported(tl.demo().view(kinds=["compaction"]), tmp_path)
    assert findings == []
    assert "## Findings" not in text


def test_a_loop_that_is_cut_counts_only_what_is_kept(log, tmp_path):
    fail(log, "make", times=5)
    session = log.opened()
    view, kept = session.view(), session.tools.tail(2)
    view.show(kept)
    (row,), text = exported(view, tmp_path)
    assert (row["key"], row["count"], row["is_part"]) == (kept["key"].iloc[0], 2, True)
    assert (row["time_ms"], row["cost_usd"]) == (None, None)
    assert "failed 2 times" in text
    assert "the rest of its evidence is left out" in text


def test_calls_made_together_are_named_after_one_that_is_kept(tmp_path):
    log = Log()
    with log.turn("Go."):
        log.step(
            Call("outsidetool", {"command": "outsidecall"}, "", ms=900_000),
            Call("bash", {"command": "insidecall"}, "", ms=400_000),
        )
    save(home(log), tmp_path / "log")
    session = tl.open(tmp_path / "log")
    assert session.findings()["keys"].map(len).tolist() == [2]
    view = session.view()
    view.show(session.tools.query("name == 'bash'"))
    (row,), text = exported(view, tmp_path)
    assert (row["name"], row["subject"], row["count"]) == ("bash", "insidecall", 1)
    assert row["time_ms"] == view.records["duration_ms"].item()
    assert "outside" not in text


@pytest.mark.parametrize("filler", [0, 40, 180], ids=["whole", "cut by a title", "cut by a preview"])
def test_findings_are_redacted_before_they_are_cut(tmp_path, filler):
    secret = f"{'x' * filler} {KEY} ticket-4711"
    log = Log()
    with log.turn("Go."):
        for _ in range(3):
            log.step(Call("bash", {"command": secret}, "denied", error="DENIED"))
        log.step(say="Done.", retries=[Attempt("SERVER", secret, 500, backoff_ms=30_000)] * 3)
    save(home(log), tmp_path / "log")
    session = tl.open(tmp_path / "log")
    session.findings()
    view = session.view(redact=[r"ticket-\d+"])
    findings, text = exported(view, tmp_path)
    fallback = view._repr_mimebundle_()[0]["text/html"]
    view.close()
    assert {row["kind"] for row in findings} == {"repeated_failure", "retry_storm"}
    assert "Worst findings" in fallback
    assert [word for word in ("sk-ant", "Zq7", "ticket-4711") if word in text + fallback] == []
    assert "sk-ant" in exported(session.view(), tmp_path, redact=False)[0][0]["subject"]
