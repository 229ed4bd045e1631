"""An output count from mid-reply, its sums and its cost say "at least", and have an estimate beside them."""

import json

import pytest

import trajledger as tl
from tests.handmade import Agent, session_of
from tests.reports import index_of
from tests.support import Browser
from tests.transcript import OUTPUT, PRICES, SONNET, Transcript
from trajledger._analysis.words import bounded_count, bounded_dollars
from trajledger._cli.main import main

BOUNDS = ["output_is_lower_bound", "output_tokens_estimate"]


def logged(folder, *, is_final=False, text="tea " * 3000):
    """A turn of 100 tokens, and one whose reply of 12,000 bytes was counted at 8. The list's price is $15."""
    folder.mkdir(exist_ok=True)
    log = Transcript(folder)
    log.reply()
    log.prompt("More.")
    log.reply({"type": "text", "text": text}, output=8)
    log.rows[-1]["message"]["stop_reason"] = "end_turn" if is_final else None
    return log.opened()


@pytest.mark.parametrize(
    ("count", "estimate", "words", "brief"),
    [
        (8, None, "8", "8"),
        (8, 412, "at least 8, about 410", "≥ 8 (about 410)"),
        (8, 125, "at least 8, about 130", "≥ 8 (about 130)"),
        (0, 0, "at least 0", "≥ 0"),
        (1260, 1260, "at least 1,260", "≥ 1,260"),
        (951_008, 951_412, "at least 951,008, about 951,410", "≥ 951,008 (about 951,410)"),
    ],
)
def test_an_estimate_adds_two_digits_and_never_repeats_the_count(count, estimate, words, brief):
    assert (bounded_count(count, estimate), bounded_count(count, estimate, brief=True)) == (words, brief)


def test_dollars_are_worded_alike():
    said = [bounded_dollars(1.2, estimate, sign="≈ ") for estimate in (None, 1.201, 1.5)]
    assert said == ["≈ $1.20", "at least $1.20", "at least $1.20, about $1.50"]


def test_each_table_that_sums_has_the_flag_and_the_estimate(tmp_path):
    session = logged(tmp_path)
    sessions = tl.scan(tmp_path).sessions
    assert session.turns[["output_tokens", *BOUNDS]].to_numpy().tolist() == [
        [100, False, 100],
        [8, True, 4000],
    ]
    for table in (session.agents, sessions):
        assert table[["output_tokens", *BOUNDS]].to_numpy().tolist() == [[108, True, 4100]]
    for table, flags in (
        (session.costs(), [False, True]),
        (session.turns, [False, True]),
        (sessions, [True]),
    ):
        assert table["cost_is_lower_bound"].tolist() == flags
        more = table["cost_usd_estimate"] - table["cost_usd"]
        assert more.tolist() == pytest.approx([flag * 3992 * 15e-6 for flag in flags])
    own = session.costs(prices=PRICES).iloc[1]
    assert own.cost_usd_estimate - own.cost_usd == pytest.approx(3992 * OUTPUT)


def test_a_recorded_cost_is_no_lower_bound():
    agent = Agent()
    key, _ = agent.reply(
        "A.", model=SONNET, output_is_lower_bound=True, output_bytes=900, recorded_cost_usd=2
    )
    session = session_of(agent)
    row = session.costs().iloc[0]
    assert (row.output_is_lower_bound, row.cost_is_lower_bound, row.cost_usd_estimate) == (True, False, 2)
    assert Browser(session.view()).detail(key)["request"]["cost"]["usd_estimate"] is None
    assert "at least 1 output token, about 300 · ≈ $2.00" in session.view().to_markdown()
    assert session.charts.cost().title.subtitle[0].startswith("$2.00 for 1 request")


@pytest.mark.parametrize(
    ("other", "is_bound"),
    [({"model": "homemade"}, True), ({"usage": None}, True), ({"usage": None, "stop_reason": None}, False)],
)
def test_a_turn_that_lacks_a_cost_has_a_lower_bound(tmp_path, other, is_bound):
    log = Transcript(tmp_path)
    log.reply()
    log.reply()
    log.rows[-1]["message"] |= other
    assert log.opened().turns["cost_is_lower_bound"].tolist() == [is_bound]
    assert tl.scan(tmp_path).sessions["cost_is_lower_bound"].tolist() == [is_bound]


def test_the_view_its_report_and_markdown_have_the_estimates(tmp_path):
    session = logged(tmp_path)
    view, estimate = session.view(), session.costs()["cost_usd_estimate"].iloc[1]
    browser = Browser(view)
    facts = browser.detail(session.requests["key"].iloc[1])["request"]
    assert (facts["output_estimate"], facts["cumulative_output_estimate"]) == (4000, 4100)
    assert (browser.frame["totals"]["output_estimate"], facts["cost"]["usd_estimate"]) == (4100, estimate)
    requests = index_of(view.to_html(tmp_path / "report.html").path)["requests"]
    assert (requests["uncounted"], requests["usd_estimate"]) == ([None, 3992], [None, estimate])
    text = view.to_markdown()
    assert "at least 108 output tokens, about 4,100 · at least $0.0830, about $0.14" in text
    assert "≥ 8 (about 4,000) tokens out" in text


def test_the_cost_chart_says_it_in_its_heading_its_tooltips_and_a_layer(tmp_path):
    session = logged(tmp_path)
    chart = session.charts.cost()
    assert chart.title.subtitle[0].startswith("At least $0.0830, about $0.14, for 2 requests")
    data = chart.data
    assert data["cost_usd"].sum() == pytest.approx(session.costs()["cost_usd"].sum())
    assert data["uncounted_usd"].sum() == pytest.approx(3992 * 15e-6)
    assert data["total"].unique().tolist() == ["$0.0765", "at least $0.0065, about $0.0664"]
    assert data.query("amount.str.contains('least')")[["first", "part"]].to_numpy().tolist() == [
        [2, "Output"]
    ]
    assert "Estimated further output" in chart.to_json()
    assert "least" not in logged(tmp_path / "final", is_final=True).charts.cost().to_json()


def test_a_comparison_compares_the_estimates(tmp_path):
    comparison = tl.compare(logged(tmp_path / "a"), logged(tmp_path / "b", is_final=True))
    assert comparison.totals.loc["output_tokens"].tolist() == [108, 108, 0, 1]
    assert comparison.totals.loc["output_tokens_estimate", ["a", "b"]].tolist() == [4100, 108]
    text = " ".join(repr(comparison).split())
    assert "Output tokens ≥ 108 (about 4,100) 108 ≈ −4,000 ≈ 0.026×" in text
    assert "Estimated cost ≥ $0.0830 (about $0.14) $0.0830 ≈ −$0.0599 ≈ 0.58×" in text
    assert 'aria-label="at least 108, about 4,100"' in comparison._repr_html_()


def test_a_scan_and_the_command_line_say_it(tmp_path, capsys):
    logged(tmp_path)
    page = tl.scan(tmp_path)._repr_html_()
    for words in ("at least 108, about 4,100", "at least $0.0830, about $0.14"):
        assert page.count(f'aria-label="{words}"') == 2
    for source in ("log.jsonl", "*.jsonl"):
        main(["summary", str(tmp_path / source)])
        text = " ".join(capsys.readouterr().out.split())
        assert "output tokens at least 108, about 4,100" in text
        assert "estimated cost at least $0.0830, about $0.14" in text
        main(["summary", str(tmp_path / source), "--json"])
        summary = json.loads(capsys.readouterr().out)
        assert [summary[name] for name in (*BOUNDS, "cost_is_lower_bound")] == [True, 4100, True]
        assert summary["cost_usd_estimate"] - summary["cost_usd"] == pytest.approx(3992 * 15e-6)
    assert "≥ $0.0830 (about $0.14) 2 40,100 ≥ 108 (about 4,100)" in text


@pytest.mark.parametrize(("export", "name"), [("to_atif", "run.json"), ("to_ndjson", "run.ndjson")])
def test_an_export_keeps_the_estimate_of_a_reply_that_redaction_shortens(tmp_path, export, name):
    session = logged(tmp_path / "log", text="secret-" * 1000)
    getattr(session, export)(tmp_path / name, redact=["(?:secret-)+"])
    assert "secret-" not in (tmp_path / name).read_text()
    assert tl.open(tmp_path / name).requests[BOUNDS].to_numpy().tolist() == [[False, 100], [True, 2333]]
