"""`tl.report`: what its file holds."""

import base64
import io
import json
import shutil
from collections import namedtuple
from urllib.parse import unquote

import altair as alt
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from bs4 import BeautifulSoup
from IPython import display
from matplotlib.figure import Figure
from PIL import Image, PngImagePlugin

import trajledger as tl
from scripts.logs.writer import Call, Log, home, save
from tests.reports import KEY, LATE_KEY, elements, everything_in
from tests.support import FIXTURES

# No rule knows it by itself.
BARE = "qv7Lm2xTz9Rk4w"
MARKUP = "</script></td><img src=x onerror=alert(1)> **b**"


def logged(folder, word, hours=0):
    """All of these have the same keys."""
    log = Log(4)
    log.wait(minutes=60 * hours)
    with log.turn(f"Do {word}"):
        log.step(
            Call("bash", {"command": f"echo {word}"}, f"DB_PASSWORD={BARE}" if word == "one" else MARKUP),
            Call("bash", {"command": LATE_KEY}, "done"),
        )
    save(home(log), folder / word)
    return tl.open(folder / word)


@pytest.fixture
def pair(tmp_path):
    return logged(tmp_path, "one"), logged(tmp_path, "two", hours=1)


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    """Without the charts' still pictures, which the browser tests see."""
    monkeypatch.setattr("trajledger._export.article.chart.picture_of", lambda spec: None)


class Page:
    def __init__(self, *parts, **options):
        self.export = tl.report(*parts, **options).to_html("~/report.html")
        self.text = self.export.path.read_text(encoding="utf-8")
        self.soup, self.data = BeautifulSoup(self.text, "html.parser"), elements(self.text)
        images = (each["src"].partition(",")[2] for each in self.soup.select(".picture img"))
        self.images = [base64.b64decode(each) for each in images]
        self.all = "\n".join([everything_in(self.text), *(each.decode("latin-1") for each in self.images)])

    def texts(self, selector):
        return [each.get_text() for each in self.soup.select(selector)]

    def chart(self, number=1):
        return json.loads(self.data[f"chart-{number}-spec"])

    def opens(self):
        """By table: the views that each row opens."""
        return [
            [[int(a["href"][6]) for a in row.select("a.opens")] for row in table.select("tbody tr")]
            for table in self.soup.select("figure.table")
        ]


def figure(title):
    drawn = Figure(figsize=(2, 1))
    drawn.subplots().set_title(title)
    return drawn


def test_every_kind_of_part_is_there_in_order_and_the_code_once(pair, tmp_path):
    one, two = pair
    runs, compared = tl.scan(tmp_path), tl.compare(one, two)
    parts = {
        "prose": ["# Title\n## First", display.Markdown("# Top\n### First")],
        "chart": [one.charts.cost() & one.charts.tools()],
        "table": [one.tools, one.tools.iloc[0], one.tools.style, one.tools[:0]],
        "picture": [figure("a"), figure("b").axes[0], Image.new("RGB", (2, 2)), display.SVG("<svg></svg>")],
        "view": [one.view(query="echo"), two],
        "summary": [compared, compared.view(), runs, runs.view()],
    }
    page = Page(*(part for each in parts.values() for part in each))
    assert [each["class"][0] for each in page.soup.select("main > *")] == [
        kind for kind, each in parts.items() for _ in each
    ]
    assert page.texts("title") == page.texts("body h1") == ["Title"]
    assert [each.name for each in page.soup.select(".prose [id]")] == ["h3", "h2", "h4"]
    listed = [each["href"][1:] for each in page.soup.select("nav a")]
    assert listed[:4] == ["first", "top", "view-1", "view-2"]
    assert all(len(page.soup.select(f'[id="{name}"]')) == 1 for name in listed)
    assert page.text.count('id="bundle"') == 1
    assert ["Do one" in page.data["view-1-chunk-0"], "Do two" in page.data["view-2-chunk-0"]] == [False, True]
    assert "Nothing in a picture is masked." in page.texts("footer")[0]


def test_a_part_is_taken_as_it_was(pair):
    view, frame = pair[0].view(query="echo"), pd.DataFrame({"a": ["before"]})
    report = tl.report(view, frame)
    view.query, frame.loc[0, "a"] = "", "after"
    shown = everything_in(report._repr_html_())
    assert "<td>before</td>" in shown
    assert "Do one" not in shown


@pytest.mark.parametrize("source", ["view", "table", "chart", "comparison", "scan", "merged"])
def test_a_secret_of_any_session_is_masked_in_every_part(source, pair, tmp_path):
    one, two = pair
    telling = {
        "view": lambda: one.view(kinds=["user"]),
        "table": lambda: one.costs(),
        "chart": lambda: one.charts.cost(),
        "comparison": lambda: tl.compare(two, one),
        "scan": lambda: tl.scan(tmp_path),
        "merged": lambda: pd.DataFrame({"n": one.tools.groupby("name").size().to_dict()}),
    }[source]()
    frame = two.tools.assign(
        text=BARE, items=[[BARE], {"a": BARE}], error=ValueError(BARE), kind=pd.Categorical([BARE] * 2)
    )
    frame = frame.assign(**{BARE: 1}).set_axis(pd.Index([BARE, "x"], name=BARE))
    chart = alt.Chart(frame.drop(columns=BARE), title=alt.Title(BARE, subtitle=BARE)).mark_point()
    chart = chart.encode(alt.X("text:N", sort=[BARE], title=BARE), tooltip=["items:N", "error:N", "preview"])
    styled = frame.style.format(lambda text: text[:10], subset=["text"]).set_caption(BARE)
    pieces = f"<tspan>{BARE[:3]}</tspan><tspan>{BARE[3:]}</tspan>"
    svg = f'<svg><!-- {BARE} --><text id="{BARE}">{pieces}</text></svg>'
    parts = f"## {BARE}\n[a](https://h/{BARE})", frame, styled, chart, figure(BARE), display.SVG(svg)
    page = Page(*parts, telling, title=f"On {BARE}")
    assert page.texts("title") == ["On [REDACTED]"]
    for secret in (BARE[:8].lower(), BARE[3:].lower(), KEY[:11].lower()):
        assert secret not in page.all.lower()
    assert page.export.masked == 2


def test_what_one_part_gives_away_is_masked_in_the_others(tmp_path):
    log = Log(4)
    with log.turn(f"try {BARE}"):
        log.step(say="ticket-4711 and 555123456")
    save(home(log), tmp_path)
    session = tl.open(tmp_path)
    assert BARE in Page(session).all
    hidden = alt.Chart(pd.DataFrame({"password": [BARE], "x": [1]})).mark_point().encode(x="x")
    for telling in (f"`DB_PASSWORD={BARE}`", pd.Series({"password": BARE}), hidden):
        assert BARE not in Page(BARE, session, telling).all

    numbers = pd.DataFrame({"account": [555123456]})
    parts = "ticket-4711", numbers, alt.Chart(numbers).mark_point().encode(x="account")
    page = Page(*parts, session.view(redact=r"ticket-\d+"), session.view(redact=False), redact=r"555\d{6}")
    assert not any(each in page.all for each in ("4711", "555123456", "555,123"))
    page = Page(f"DB_PASSWORD={BARE}", redact=False)
    assert (BARE in page.all, page.export.masked) == (True, None)
    assert "Redaction was off" in page.texts("footer")[0]


TOKEN = "ghp_a8Kd93LmQ2xZ7vB1nR5tY6uW0eC4fH2jS9pX"
ESCAPED = TOKEN.replace("_", "\\_")


@pytest.mark.parametrize(
    "part",
    [
        lambda: f"# {ESCAPED}\n[a](https://h/{ESCAPED}) ![{ESCAPED}](https://h/)",
        lambda: f"&#113;{BARE[1:]}, {BARE[:3]}**{BARE[3:]}**",
        lambda: figure(BARE),
        lambda: figure(f"{TOKEN[:9]}\n{TOKEN[9:]}"),
        lambda: display.SVG(f"<svg><foreignObject><p>{BARE[:3]}<b>{BARE[3:]}</b></p></foreignObject></svg>"),
        lambda: pd.DataFrame({"user": ["a"], "password": ["Zx81kkqPw7"]}).groupby("user").agg(["first"]),
        lambda: pd.DataFrame({"a": [namedtuple("Login", "password")("Zx81kkqPw7")]}),
        lambda: alt.Chart(pa.table({"a": [TOKEN]})).mark_point().encode(x="a:N"),
    ],
)
def test_a_secret_is_masked_as_it_reads_and_though_its_session_is_no_part(part, pair):
    page = Page(part())
    assert "[REDACTED]" in page.all
    assert not any(each in page.all for each in (BARE[3:], TOKEN[9:], "Zx81kkqPw7"))


def test_masking_keeps_the_markup_around_a_secret():
    page = Page(f"**Key**: `{TOKEN}`, as in [the docs](https://h/a?b=c)\n\n**Password**: required")
    assert page.texts(".prose :is(strong, code, a)") == ["Key", "[REDACTED]", "the docs", "Password"]


def test_a_login_name_goes_with_home_folders_in_a_table_too(pair, monkeypatch):
    monkeypatch.setenv("LOGNAME", "login")
    pair[0].annotate(label="own")
    pair[0].annotate(label="other", author="judge")
    table = pair[0].annotations[["author"]]
    assert Page(table).texts("td") == ["login", "judge"]
    assert Page(table, redact=tl.HOME_FOLDERS).texts("td") == ["–", "judge"]


def test_a_png_loses_the_words_beside_its_pixels():
    info, file = PngImagePlugin.PngInfo(), io.BytesIO()
    info.add_text("Comment", KEY)
    Image.new("RGB", (3, 2), "red").save(file, "png", pnginfo=info)
    page = Page(display.Image(file.getvalue()))
    assert KEY not in page.all
    assert Image.open(io.BytesIO(page.images[0])).getpixel((2, 1)) == (255, 0, 0)


def test_log_text_stays_text():
    frame = pd.DataFrame({MARKUP: [MARKUP]}, index=[MARKUP])
    styled = frame.style.format(escape="html").map(lambda _: 'color:red;background:url(x);color:"><b>')
    chart = alt.Chart(pd.DataFrame({"a": [MARKUP]}), title=MARKUP).mark_text().encode(text="a")
    prose = "<b>x</b> ![alt](https://h/i.png) [a](javascript:alert(1)) [b](file:///etc)"
    page = Page(prose, frame, styled.set_caption(MARKUP), chart, title=MARKUP)
    assert page.texts("td") == page.texts("thead th:last-child") == page.texts("figcaption") == [MARKUP] * 2
    assert page.soup.select("main :is(img, script, a), .prose b") == []
    assert page.soup.select("td")[1]["style"] == "color:red"
    assert page.chart()["spec"]["datasets"] == {"rows-0": [{"a": MARKUP}]}


def test_half_of_a_surrogate_pair_does_no_harm():
    shown = tl.report("a\ud800", pd.Series(["b\ud800"], dtype=object))._repr_html_()
    assert "<p>a?</p>" in shown
    assert "<td>b?</td>" in shown


def test_a_table_is_written_for_people():
    frame = pd.DataFrame(
        {
            "tokens": pd.array([1234567, None], dtype="Int64"),
            "year": [2026, 2027],
            "usd": [0.012345, np.inf],
            "start": pd.to_datetime(["2026-01-02 03:04:05.678", None], utc=True),
            "took": pd.to_timedelta([90, 0.25], unit="s"),
            "keys": [["a", "b", "c"], []],
        }
    )
    page = Page(frame, frame.style.hide(["year"], axis=1).hide([1]).format("${:.2f}", subset="usd"))
    assert page.texts("td") == [
        *["1,234,567", "2026", "0.0123", "2026-01-02 03:04:05", "1 min 30 s", "a +2"],
        *["–", "2027", "inf", "–", "250 ms", ""],
        *["1,234,567", "$0.01", "2026-01-02 03:04:05", "1 min 30 s", "a +2"],
    ]
    assert "start UTC" in page.texts("th")
    assert Page(frame.assign(a=1, b=2, c=3)).texts("th")[-2:] == ["c", "keys"]
    page = Page(pd.DataFrame({"a": list("xxy"), "b": 1, "c": 2}).groupby(["a", "b"]).agg(["sum", "max"]))
    assert page.texts("th") == ["a", "b", "c · sum", "c · max", "x", "1", "y", "1"]
    page = Page(pd.Series(range(2500)))
    assert (len(page.texts("td")), page.texts(".aside")) == (2000, ["The first 2,000 of 2,500 rows."])


FRAME = pd.DataFrame({name: [1, 2] for name in ["a", "b", "c", "d e", "f.g", "label", "value", "key"]})
BASE = alt.Chart(FRAME, title="label").mark_point()
OTHER = alt.Chart(FRAME.copy()).mark_point()
BRUSH = alt.selection_interval(encodings=["x"])
CHOICE = alt.param(name="choice", value="a", bind=alt.binding_select(options=["a", "b"]))
WHOLE = alt.LookupData(FRAME.copy(), "b")


@pytest.mark.parametrize(
    ("chart", "columns"),
    [
        (BASE.encode(x=alt.X("a", axis=alt.Axis(labelExpr="datum.label + datum.value"))), ["a"]),
        (BASE.encode(x="count()"), [""]),
        (BASE.encode(x="a", y="count(b)"), ["a"]),
        (BASE.encode(x="a", y="n:Q").transform_aggregate(n="count(b)", groupby=["a"]), ["a"]),
        (BASE.encode(x=r"f\.g:Q", tooltip=["b", "d e"]), ["b,d e,f.g"]),
        (BASE.encode(y=alt.Y("a:N", sort=alt.EncodingSortField("c", op="sum"))), ["a,c"]),
        (BASE.encode(x="z:Q").transform_calculate(z=alt.datum["d e"] + alt.datum.b), ["b,d e"]),
        (BASE.encode(color=alt.when(alt.datum.c > 1).then("a").otherwise(alt.value("red"))), ["a,c"]),
        (BASE.encode(x="a").transform_calculate(a="datum.b").transform_calculate(z="datum.a"), ["b"]),
        (BASE.encode(x="a").transform_calculate(z="datum.a", a="datum.b"), ["a,b"]),
        (alt.layer(BASE.transform_calculate(a="datum.b"), BASE.encode(x="c")).encode(y="a:Q"), ["a,b,c"]),
        (alt.layer(BASE.transform_calculate(a="datum.b")).encode(y="a:Q"), ["b"]),
        (BASE.encode(x="a").transform_calculate(a="datum.b").facet("c"), ["b,c"]),
        (BASE.encode(x="top.c:Q").transform_aggregate(top="argmax(a)"), ["a,c"]),
        (BASE.transform_filter(~alt.FieldEqualPredicate(field="c", equal=1) & (alt.datum.a > 0)), ["a,c"]),
        (BASE.transform_fold(["a", "b"], as_=["k", "v"]).encode(x="v:Q"), ["a,b"]),
        (BASE.transform_window(r="sum(a)", groupby=["b"], sort=[{"field": "c"}]), ["a,b,c"]),
        (BASE.transform_pivot("a", "b").transform_regression("c", "d e"), ["a,b,c,d e"]),
        (BASE.transform_calculate(z="datum[choice]").add_params(CHOICE), ["a,b"]),
        (BASE.transform_lookup("a", alt.LookupData(FRAME.copy(), "b", ["c"])), ["a", "b,c"]),
        (BASE.transform_lookup("a", WHOLE, as_="o").encode(x="o.c:Q"), ["a,c", "a,b,c"]),
        (BASE.encode(x="a") + BASE.encode(x="b"), ["a,b"]),
        (alt.layer(BASE.encode(x="a"), OTHER.encode(x="b")).encode(y="c:Q"), ["a,c", "b,c"]),
        (BASE.encode(x="a").facet("b") | OTHER.encode(x="c"), ["a,b", "c"]),
        (BASE.encode(x=alt.X(alt.repeat("row"), type="nominal")).repeat(row=["a", "c"]), ["a,c"]),
        (BASE.encode(x="a", y="c").add_params(BRUSH) & OTHER.transform_filter(BRUSH), ["a,c", "a"]),
        (BASE.mark_point(tooltip={"content": "data"}), [",".join(FRAME)]),
        (alt.Chart(alt.Data(values=[{"a": 1, "b": 2}])).mark_point().encode(x="a:Q"), ["a"]),
    ],
)
def test_a_chart_carries_only_the_columns_that_it_draws(chart, columns):
    datasets = Page(chart).chart()["spec"]["datasets"]
    assert [",".join(rows[0]) for rows in datasets.values()] == columns


def test_a_chart_carries_only_the_fields_that_it_draws_of_a_nested_column():
    nested = {"at": {"x": 1, "y": 2}, "name": "DB_PASSWORD", "value": "plain", "tags": [{"x": 1}]}
    base = alt.Chart(pd.DataFrame({"m": [nested, None], "name": "other"})).mark_point()
    charts = [
        (base.encode(x="m.at.x:Q", y="m['value']:N"), {"at": {"x": 1}, "value": "[REDACTED]"}),
        (base.transform_calculate(z="datum.m.name.length"), {"name": "DB_PASSWORD"}),
        (base.encode(x="m.tags[0].x:Q", tooltip="m.at:N"), {"at": {"x": 1, "y": 2}, "tags": [{"x": 1}]}),
    ]
    for chart, kept in charts:
        assert Page(chart).chart()["spec"]["datasets"] == {"rows-0": [{"m": kept}, {"m": None}]}


def test_a_chart_leaves_out_the_rows_that_no_reader_can_bring_into_sight():
    days = pd.date_range("2026-01-01", periods=4, freq="400D", tz="UTC") + pd.Timedelta(days=9)
    frame = pd.DataFrame({"n": range(4), "day": days, "token": [KEY, KEY[::-1], "x", None]})
    base, least = alt.Chart(frame).mark_point().encode(x="n"), alt.param(value=3)
    one, late = base.transform_filter(alt.datum.n == 1), base.transform_filter("datum.n > 2")
    charts = [
        (one, [1]),
        (base.transform_filter(alt.FieldOneOfPredicate(field="n", oneOf=[0, 2])), [0, 2]),
        (base.transform_filter(alt.FieldEqualPredicate(field="day", timeUnit="year", equal=2027)), [1]),
        (base.encode(y="day").transform_filter("datum.day > utc(2028, 0)"), [2, 3]),
        (base.transform_filter(alt.datum.token == KEY), [0]),
        (base.transform_calculate(z="datum.n * 2").transform_filter("datum.z == 4"), [2]),
        (
            base.transform_filter(alt.datum.n >= least).transform_filter("datum.n").add_params(least),
            [1, 2, 3],
        ),
        (one + late, [1, 3]),
        (one.facet("n") & late.encode(y="count()"), [1, 3]),
        (base.transform_filter("datum.n > 9"), []),
        (one + base, [0, 1, 2, 3]),
        (base.transform_filter(BRUSH).add_params(BRUSH), [0, 1, 2, 3]),
        (base.transform_joinaggregate(top="max(n)").transform_filter("datum.n == datum.top"), [0, 1, 2, 3]),
        (base.transform_filter("datum.day > now()"), [0, 1, 2, 3]),
        (base.transform_filter("datum.n >"), [0, 1, 2, 3]),
    ]
    page = Page(*(chart for chart, _ in charts))
    rows = [page.chart(number)["spec"]["datasets"]["rows-0"] for number in range(1, len(charts) + 1)]
    assert [[row["n"] for row in each] for each in rows] == [kept for _, kept in charts]


def test_path_data_loses_secrets_and_keeps_its_coordinates():
    line = "M 0.123456 1e-3 l5,5 zM1 1"
    paths = "".join(f'<path d="{each}"/>' for each in (line, f"M0 0 {KEY}", "M0 90817263"))
    page = Page("PIN_PASSWORD=90817263", display.SVG(f"<svg>{paths}</svg>"), redact=r"\b\d{6}\b")
    drawn = [each["d"] for each in BeautifulSoup(page.images[0], "html.parser").find_all(d=True)]
    assert drawn == [line, "M0 0 [REDACTED]", "M0 [REDACTED]"]


def test_a_chart_has_any_number_of_rows_and_leaves_altair_as_it_was():
    before = alt.data_transformers.active, alt.data_transformers.names()
    frame = pd.DataFrame({"x": range(6000), "unfit": pd.Timedelta(1)})
    rows = Page(alt.Chart(frame).mark_point().encode(x="x")).chart()["spec"]["datasets"]["rows-0"]
    assert rows == [{"x": x} for x in range(6000)]
    assert (alt.data_transformers.active, alt.data_transformers.names()) == before


def test_a_row_opens_in_a_view_of_its_own_session_only(pair, tmp_path):
    one, two = pair
    assert one.tools["key"].tolist() == two.tools["key"].tolist()
    runs, both = tl.scan(tmp_path), pd.concat([one.tools, two.tools])
    tables = [
        (one.tools, [[2], [2]]),
        (two.tools.set_index("key"), [[1], [3]]),
        (two.turns, [[3]]),
        (runs.tools.sort_values("start"), [[2], [2], [1], [3]]),
        (tl.compare(one, two).steps, [[2, 1], [2, 3]]),
        (both, [[2], [2], [1], [3]]),
        (both[["key", "name"]], [[]] * 4),
    ]
    views = two.view(query="echo"), tl.open(tmp_path / "one"), runs.open(runs.sessions.iloc[1])
    page = Page(*(table for table, _ in tables), *views)
    assert page.opens() == [wanted for _, wanted in tables]

    assert Page(one.tools, both, two).opens() == [[[], []], [[], [], [1], [1]]]
    assert Page(two, two, two.tools, one).opens() == [[[2], [2]]]
    link = Page(one.tools, one).soup.select_one("a.opens")["href"]
    assert unquote(link) == f"#view-1&key={one.tools['key'][0]}"

    chart = alt.Chart(two.tools).mark_point().encode(x="start")
    page = Page(chart, one.charts.tools(), one, two.view(query="echo"))
    assert page.chart()["opens"] == {"rows-0": [[2, two.tools["key"][0]], None]}
    assert {view for view, _ in page.chart(2)["opens"]["rows-0"]} == {1}


def test_a_key_given_by_hand_opens_where_no_other_session_could_have_it(tmp_path):
    one = logged(tmp_path, "one")
    frame = pd.DataFrame({"key": one.tools["key"].tolist()[:1]})
    assert Page(frame, one).opens() == [[[1]]]
    two = logged(tmp_path, "two")
    assert Page(frame, one).opens() == Page(frame, two).opens() == [[[]]]


def test_a_row_does_not_open_in_the_run_that_replaced_its_log(tmp_path):
    path, runs = tmp_path / "run.json", []
    for word in ("one", "two"):
        path.write_text(json.dumps([{"role": role, "content": word} for role in ("user", "assistant")]))
        runs.append((session := tl.open(path), session.records))
    assert Page(runs[0][1], runs[1][1], session, redact=False).opens() == [[[], []], [[1], [1]]]


def test_a_view_has_its_annotations(pair):
    pair[0].annotate(pair[0].tools["key"][0], "wrong-fix", f"It printed {BARE}")
    page = Page(pair[0].annotations, pair[0])
    assert page.opens() == [[[1]]]
    assert json.loads(page.data["view-1-index"])["notes"][0]["note"] == "It printed [REDACTED]"


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ((), "at least one part"),
        (("a", 3), "Part 2 of the report is of type int. Pass Markdown as a string, an Altair chart"),
        ((["a"],), "Spread a list"),
        (({"a": 1},), "pd.Series"),
        ((FIXTURES,), "tl.open"),
        ((tl.demo,), "Call it first"),
        ((display.HTML("<b>"),), "Pass Markdown"),
        ((alt.Chart("rows.json").mark_point(),), "fetches nothing.*DataFrame"),
    ],
)
def test_a_part_that_it_cannot_take_says_what_to_pass(parts, words):
    with pytest.raises(tl.TrajledgerError, match=words):
        tl.report(*parts)


def test_no_log_is_written_over(tmp_path):
    log = shutil.copy(FIXTURES / "otlp/story.jsonl", tmp_path / "log.html")
    session, before = tl.open(log), log.read_bytes()
    for part in (session, session.tools, "Only words"):
        with pytest.raises(tl.TrajledgerError, match="Choose another path"):
            tl.report(part).to_html(log)
    assert log.read_bytes() == before
    with pytest.raises(tl.TrajledgerError, match="print the HTML"):
        tl.report("a").to_html(tmp_path / "a.pdf")


def test_its_own_words_are_in_the_first_views_language(pair):
    page = Page("## a", pair[0].view(lang="zh"))
    assert page.texts("h1, nav p, .view > figcaption") == ["报告", "目录", "视图 1"]
