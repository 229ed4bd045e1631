"""Sections, request points, folds and search, as the browser gets them."""

import pytest

import trajledger as tl
from scripts.logs.writer import Call, Log
from tests.support import FIXTURES, Browser, every_case, fixture, said, write_events
from trajledger._model import builder

CHOICES = [
    {},
    {"fold_turns": True},
    {"fold_calls": True, "fold_inherited": True},
    {"kinds": ["tool", "compaction"]},
    {"kinds": ["tool", "user"], "fold_turns": True, "agent": "all"},
    {"query": "the", "agent": "all"},
]


@every_case
def test_block_boundaries_do_not_show(name, monkeypatch):
    def shown():
        session = fixture(name)
        for choice in CHOICES:
            browser = Browser(session.view())
            browser.update(**choice)
            yield browser.rows(), browser.frame["window"]["trailing"], browser.frame["totals"]

    in_one_block = list(shown())
    monkeypatch.setattr(builder, "BLOCK_RECORDS", 1)
    assert list(shown()) == in_one_block


def test_a_request_without_a_record_joins_the_next_row_or_trails(tmp_path):
    session = fixture("cancelled-v4")
    rows = Browser(session.view()).rows()
    (silent,) = set(session.requests["key"]) - set(session.records.query("kind == 'assistant'")["request"])
    (row,) = [row for row in rows if silent in [point["key"] for point in row["points"]]]
    assert (row["turn"], row["opens_section"]) == (3, True)
    waiting = write_events(
        tmp_path / "log", (0, "step/start", {"turn": 1}), (1, "user/message", {"content": "Hi"})
    )
    window = Browser(tl.open(waiting).view()).frame["window"]
    assert (window["rows"][0]["points"], [p["status"] for p in window["trailing"]]) == ([], ["unfinished"])


def test_a_compaction_outside_any_turn_has_a_section_and_a_number():
    rows = Browser(fixture("compaction-v4").view()).rows()
    (between,) = [row for row in rows if row["turn"] is None and row["opens_section"]]
    assert [point["purpose"] for point in between["points"]] == ["compaction"]
    numbers = [point["number"] for row in rows for point in row["points"]]
    assert numbers == list(range(1, len(numbers) + 1))


def test_a_folded_turn_keeps_its_first_record_and_counts_the_rest():
    session = tl.demo()
    browser = Browser(session.view())
    firsts = [row["key"] for row in browser.rows() if row["opens_section"] and row["turn"]]
    browser.update(fold_turns=True)
    rows = [row for row in browser.rows() if row["turn"]]
    assert [row["key"] for row in rows if not row["folded"]] == firsts
    counts = [[row["folded"]["steps"], row["folded"]["tool_calls"]] for row in rows if row["folded"]]
    assert counts == session.turns.query("agent == 'main'")[["requests", "tool_calls"]].to_numpy().tolist()
    browser.fold("turn", rows[0]["folds"][0]["key"], folded=False)
    assert [row["turn"] for row in browser.rows() if row["folded"]] == list(range(2, len(firsts) + 1))
    assert len(browser.view.records) == len(session.view().records)


def test_a_folded_reply_hides_its_calls_and_sub_calls():
    session = fixture("subtools-v4")
    browser = Browser(session.view())
    (fold,) = [fold for row in browser.rows() for fold in row["folds"] if fold["level"] == "calls"]
    browser.fold("calls", fold["key"])
    (folded,) = [row["folded"] for row in browser.rows() if row["folded"]]
    # One sub-call is an error, and one is a command that exited with 1.
    assert (folded["records"], folded["tool_calls"], folded["failures"]) == (len(session.tools), 1, 2)
    assert not set(browser.keys()) & set(session.tools["key"])


def test_inherited_history_folds_to_one_row():
    session = fixture("fork-of-fork")
    browser = Browser(session.view())
    browser.update(fold_inherited=True)
    first, *rest = browser.rows()
    assert first["folded"]["records"] == len(session.records.query("inherited and kind != 'event'"))
    assert not any(row["inherited"] for row in rest)


FILLER = "filler " * 100


@pytest.mark.parametrize("version", [0, 4])
@pytest.mark.parametrize(
    ("query", "kinds"),
    [
        ("inPROMPT", ["user"]),
        ("inthought", ["assistant"]),
        ("STRASSE", ["assistant"]),
        ("购物车", ["tool"]),
        ('say "hi"\\', ["tool"]),
        ("red alert", ["tool"]),
        (".*", []),
        ("surfaceOp", []),
        ("u8d2d_", []),
    ],
)
def test_search_reads_full_text_however_it_is_escaped(tmp_path, version, query, kinds):
    log = Log(version)
    with log.turn(FILLER + "InPrompt"):
        call = Call(
            "bash",
            {"pad": FILLER, "command": 'say "hi"\\ \\u8d2d\\u7269\\u8f66'},
            FILLER + "\x1b[31mred\x1b[0m alert",
        )
        log.step(call, think=FILLER + "InThought", say="ß " * 300 + "Straße")
    # Chinese that is escaped inside the arguments, which are themselves a JSON string.
    (tmp_path / "log").write_bytes(log.content().replace(b"\\\\\\\\u", b"\\\\u"))
    rows = Browser(tl.open(tmp_path / "log").view(query=query)).rows()
    assert [row["kind"] for row in rows] == kinds
    assert all(query.casefold() in row["hit"].casefold() for row in rows)


def test_search_finds_chinese_in_an_ascii_file(tmp_path):
    path = write_events(tmp_path / "log", (0, "user/message", said(FILLER + "总价")))
    assert path.read_bytes().isascii()
    assert len(tl.open(path).view(query="总价").records) == 1


def test_stepping_goes_through_the_hits_and_wraps():
    view = tl.demo().view(query="orders", agent="all")
    browser, hits = Browser(view), view.records["key"].tolist()
    for by, place in ((1, 1), (1, 2), (-1, 1), (-1, len(hits))):
        browser.call("step", {"by": by})
        assert (view.selected, browser.frame["selected_hit"]) == (hits[place - 1], place)


def test_cumulative_usage_runs_over_one_agent():
    session = tl.demo()
    requests = session.requests.query("agent == 'main'")
    facts = Browser(session.view()).detail(requests["key"].iloc[40])["request"]
    assert facts["cumulative"]["input_tokens"] == requests["input_tokens"].iloc[:41].sum()
    assert facts["cumulative"]["reasoning_tokens"] is None
    assert facts["number"] == requests["number"].iloc[40]


def test_a_run_keeps_its_heading_under_folds_and_its_turns_apart_from_their_namesakes():
    session = tl.open(FIXTURES / "sciencediscovery/session/export.ndjson")
    browser = Browser(session.view())
    runs = browser.view.records["run"].dropna().unique().tolist()
    first = next(fold for row in browser.rows() for fold in row["folds"] if fold["level"] == "turn")
    browser.fold("turn", first["key"])
    assert sum(bool(row["folded"]) for row in browser.rows()) == 1
    browser.update(fold_turns=True)
    assert [row["run"] for row in browser.rows() if row["is_run_heading"]] == runs
