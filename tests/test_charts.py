"""Charts: their figures, their limits, and what they say when the log does not."""

import json
import re
from functools import cache
from pathlib import Path

import altair as alt
import pytest

import trajledger as tl
from tests.every_format import ALL_CASES, shared
from tests.handmade import Agent, session_of
from tests.support import T0
from trajledger._analysis.charts import look
from trajledger._model.entities import NO_USAGE, Usage
from trajledger._model.payload import Payload

NAMES = ("context", "cost", "latency", "tools", "timeline")
PRICES = {"ours": {"input": 3, "output": 15, "cache_read": 0.3}}
HOSTILE = "</script><!-- ' + alert(1) + \" [a.b] marker"

every_chart = pytest.mark.parametrize("name", NAMES)
demo = cache(tl.demo)


def chart_of(session, name):
    return session.charts.cost(prices=PRICES) if name == "cost" else getattr(session.charts, name)()


def words(chart):
    return " ".join(chart.title.subtitle)


def marks_of(chart):
    return chart.layer[0].layer[-1].data


def work(agent, step, *, tokens=1000, took=500, tool="run", status="ok", model="ours", **fields):
    start, usage = T0 + step * 10_000, Usage(tokens, tokens // 2, output_tokens=10)
    request, _ = agent.reply("…", usage=usage, model=model, start=start, end=start + took, **fields)
    agent.add("tool", "{}", request=request, name=tool, status=status, start=start + 600, end=start + 900)
    return request


@cache
def crowd():
    main = Agent()
    for step in range(6000):
        peak = {"tokens": 900_000, "took": 400_000} if step == 4321 else {"tokens": 1000 + step}
        work(main, step, tool=f"tool {step % 300}", status="ok" if step % 7 else "error", **peak)
    children = [Agent(f"child{number}", "main") for number in range(1200)]
    for number, child in enumerate(children):
        work(child, number)
    return session_of(main, *children)


@every_chart
def test_a_chart_can_be_restyled_and_leads_to_its_records(name):
    chart = chart_of(demo(), name)
    assert isinstance(chart, alt.LayerChart)
    assert chart.config is alt.Undefined
    spec = chart.properties(width=300, title="Mine").configure_axis(labelFontSize=13).to_dict()
    assert (spec["width"], spec["title"], spec["config"]["axis"]) == (300, "Mine", {"labelFontSize": 13})
    assert set(chart.data["key"]) <= {*demo().records["key"], *demo().requests["key"]}
    view = demo().view()
    view.show(chart.data.head(1))
    assert chart.data["key"][0] in {*view.records["key"], *view.requests["key"]}


def test_charts_and_their_combinations_are_shown_without_a_cdn():
    charts = demo().charts
    for chart in (
        charts.tools().interactive(),
        (charts.context() & charts.cost() & charts.latency()) | charts.tools(),
    ):
        data, _ = chart._repr_mimebundle_()
        assert set(data) == {"application/vnd.vegalite.v5+json", "image/png", "text/plain"}
    with alt.renderers.enable("html"):
        assert set(charts.tools()._repr_mimebundle_()) == {"text/html"}


def test_context_keeps_agents_apart_and_marks_what_happened():
    session, chart = demo(), demo().charts.context()
    requests = session.requests.dropna(subset="input_tokens").set_index("key")
    assert chart.data.groupby("key")["tokens"].sum().to_dict() == requests["input_tokens"].to_dict()
    cached = chart.data[chart.data["part"] == "Cached"]
    assert cached["tokens"].sum() == session.totals()["cache_read_tokens"]
    agents = chart.data.sort_values("first")["agent"]
    assert agents.iloc[0] == "main"
    assert (agents != agents.shift()).fillna(True).sum() == 4
    marks = {event: set(keys) for event, keys in marks_of(chart).groupby("event")["key"]}
    assert marks["Cache miss"] == set(session.cache_misses()["key"])
    assert marks["Compaction"] == set(session.compaction_costs()["key"])
    assert "Not drawn: 1 request with no recorded usage." in words(chart)


@pytest.mark.parametrize(
    ("status", "note"), [("ok", "Peak 1,000 tokens · 1 compaction"), ("error", "Peak 1,000 tokens")]
)
def test_a_last_compaction_is_marked_unless_it_failed(status, note):
    agent = Agent()
    work(agent, 0)
    agent.add("compaction", payload=Payload(), status=status, start=T0 + 5000)
    assert words(session_of(agent).charts.context()) == note


@every_chart
def test_a_crowded_session_stays_under_altairs_limit(name):
    spec = chart_of(crowd(), name).to_dict()
    assert 0 < max(map(len, spec["datasets"].values())) < 5000


def test_aggregation_keeps_peaks_and_sums():
    session = crowd()
    context, cost, latency, tools, timeline = (chart_of(session, name).data for name in NAMES)
    peak = session.requests.nlargest(1, "input_tokens")["key"].item()
    assert context.nlargest(1, "high")[["key", "high"]].values.tolist() == [[peak, 900_000]]
    assert latency.nlargest(1, "high")[["key", "duration_ms"]].values.tolist() == [[peak, 400_000]]
    assert cost["cost_usd"].sum() == pytest.approx(session.costs(prices=PRICES)["cost_usd"].sum(), rel=1e-12)
    assert peak in set(cost["key"]) & set(timeline["key"])
    assert tools[["calls", "failures", "duration_ms"]].sum().tolist() == [7200, 858, 7200 * 300]
    assert tools["tool"].iloc[-1] == "286 other tools"
    assert timeline["count"].sum() == 2 * 7200
    assert timeline["duration_ms"].sum() == session.requests["duration_ms"].sum() + 7200 * 300
    assert timeline["lane"].iloc[-1] == "1,191 other agents"


@every_chart
def test_an_empty_session_says_so(name):
    chart = chart_of(session_of(Agent()), name)
    assert chart.data.empty
    assert chart.to_dict()["title"]["subtitle"][0].startswith("The log records no ")


def test_what_was_not_recorded_is_not_drawn_as_zero():
    agent = Agent()
    request, _ = agent.reply("Hello.", usage=NO_USAGE)
    agent.call(request, "1")
    charts = {name: chart_of(session_of(agent), name) for name in NAMES}
    assert {name: words(chart) for name, chart in charts.items()} == {
        "context": "The log records no prompt sizes.",
        "cost": "The log records no usage.",
        "latency": "The log records no request times.",
        "tools": "1 tool · 1 call The log records no times for calls.",
        "timeline": "The log records no times.",
    }
    assert [name for name, chart in charts.items() if len(chart.data)] == ["tools"]


def test_costs_without_a_price():
    agent = Agent()
    work(agent, 0)
    assert words(session_of(agent).charts.cost()).startswith("No price is known")
    work(agent, 1, model="theirs")
    work(agent, 2, model="theirs", recorded_cost_usd=2.0)
    chart = chart_of(session_of(agent), "cost")
    assert chart.data.groupby("part")["cost_usd"].sum().to_dict() == pytest.approx(
        {"Fresh input": 0.0015, "Cache read": 0.00015, "Output": 0.00015, "Not split": 2.0}
    )
    assert words(chart).startswith("At least $2.00 for 3 requests")
    assert "Not drawn: 1 request with no known price." in words(chart)
    with pytest.raises(tl.TrajledgerError, match="prices must"):
        demo().charts.cost(prices={"ours": 3})


def test_estimated_times_say_so():
    agent = Agent()
    work(agent, 0, estimated=True)
    charts = session_of(agent).charts
    assert "Estimated time (milliseconds)" in charts.latency().to_json()
    assert "estimated" in words(charts.timeline())
    assert "estimated" not in words(demo().charts.latency())


@every_chart
def test_log_text_is_only_ever_data(name):
    main, child = Agent(), Agent(HOSTILE, "main")
    for step, agent in enumerate((main, child)):
        work(agent, step, tool=HOSTILE, model=HOSTILE, recorded_cost_usd=1.0)
    chart = chart_of(session_of(main, child), name)
    spec = chart.to_dict()
    assert "alert(1)" in json.dumps(spec.pop("datasets"))
    assert "alert(1)" not in json.dumps(spec)
    page, plain = chart.to_html(), chart_of(demo(), name).to_html()
    assert page.count("</script") == plain.count("</script")
    assert "<!--" not in page


def test_names_that_look_alike_stay_apart():
    agent = Agent()
    for step, tool in enumerate(("x" * 50 + "a", "x" * 50 + "b", None)):
        work(agent, step, tool=tool)
    assert session_of(agent).charts.tools().data["tool"].nunique() == 3


def test_colours_are_the_widgets():
    theme = (Path(__file__).parent.parent / "js/src/common/theme.css").read_text().split("dark")[0]
    bars = dict(re.findall(r"--(\w+)-bar: (#\w+)", theme))
    roles = [bars[role] for role in ("input", "model", "tools", "quiet")]
    assert roles == [look.INPUT, look.MODEL, look.TOOLS, look.QUIET]


@pytest.mark.parametrize("case", {name.split("/")[0]: name for name in ALL_CASES}.values())
def test_every_format_is_drawn(case):
    session = shared(case)
    charts = {name: chart_of(session, name) for name in NAMES}
    assert all(chart.to_dict()["layer"] for chart in charts.values())
    assert sum(charts["tools"].data.get("calls", [])) == session.totals()["tool_calls"]
