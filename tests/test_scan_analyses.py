"""What a scan tells of all its sessions, beyond their requests and calls."""

import json
import sqlite3

import pandas as pd
import pytest

import trajledger as tl
from tests.scans import name_of, step, transcript
from tests.support import FIXTURES, T0
from trajledger._scan import batches

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")
HOUR = 3600


@pytest.fixture
def runs(tmp_path):
    """The second is a fork of the first."""
    first = step(1, ask="Why? " + "pad " * 200 + "E1234 came up")
    transcript(tmp_path, 1, first, step(2))
    transcript(tmp_path, 2, first, step(24 * HOUR, ask="And e5678?", output=1000))
    return tl.scan(tmp_path)


def test_copied_turns_and_text_count_once(runs):
    assert runs.turns.groupby("session")["requests"].sum().to_dict() == {name_of(1): 2, name_of(2): 1}
    hits = runs.search(r"e\d{4}", regex=True)
    assert hits["session"].tolist() == [name_of(1), name_of(2)]
    assert ("E1234" in hits["snippet"][0], len(runs.search("e1234", case=True))) == (True, 0)
    assert list(runs.search("nothing")) == list(hits)


def test_a_row_opens_at_its_record(runs):
    hits = runs.search("e5678")
    for row in (hits.iloc[0], hits, next(hits.itertuples()), hits.to_dict("records")[0]):
        assert runs.open(row).totals()["output_tokens"] == 1010
        assert runs.view(row).selected == hits["key"][0]
    turn = runs.turns.iloc[-1]
    assert runs.view(turn).selected == hits["key"][0]
    assert runs.view(runs.sessions.iloc[0]).selected is None
    with pytest.raises(ValueError, match="Pass a row"):
        runs.open({"key": "x"})


@pytest.mark.parametrize("tz", ["UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_cost_by_day_is_in_the_stated_zone(runs, tz):
    day = pd.Timestamp(T0 + 1111, unit="ms", tz="UTC").tz_convert(tz).tz_localize(None).normalize()
    assert runs.cost_by("day", tz=tz)[["day", "sessions", "requests"]].to_numpy().tolist() == [
        [day, 1, 2],
        [day + pd.Timedelta(days=1), 1, 1],
    ]


def test_every_grouping_adds_up():
    scan = tl.scan([FIXTURES / "claude-code", FIXTURES / "codex"])
    for by in ("day", "week", "month", "project", "repo", "git_branch", "model", ["month", "model"]):
        table = scan.cost_by(by)
        assert table["cost_usd"].sum() == pytest.approx(scan.sessions["cost_usd"].sum())
        assert table["requests"].sum() == len(scan.requests)
    for wrong in ({"by": "colour"}, {"tz": "Mars/Olympus"}):
        with pytest.raises(ValueError, match=r"colour|Mars"):
            scan.cost_by(**wrong)


def test_findings_are_ranked_by_their_cause(tmp_path):
    tl.demo().to_ndjson(tmp_path / "demo")
    scan = tl.scan([tmp_path / "demo", FIXTURES / "claude-code"])
    findings = scan.findings()
    causes = findings.groupby("cause", sort=False)
    assert len(causes) > 3
    assert causes["cost_usd"].sum().is_monotonic_decreasing
    assert causes["cause_cost_usd"].first().fillna(0).tolist() == pytest.approx(
        causes["cost_usd"].sum().tolist()
    )
    assert (findings["cause"] != findings["cause"].shift()).fillna(True).sum() == len(causes)
    assert scan.sessions["findings"].sum() == len(findings)
    pd.testing.assert_frame_equal(scan.findings(prices={}), findings)


@pytest.mark.parametrize("cores", [1, 2])
def test_map_runs_a_lambda(runs, cores, monkeypatch):
    monkeypatch.setattr(batches, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(batches, "usable_cores", lambda: cores)
    least = 100
    table = runs.map(lambda session: session.requests.query(f"output_tokens > {least}")[["output_tokens"]])
    assert table.to_numpy().tolist() == [[name_of(2), 1000]]


def test_a_repository_is_one_group_however_it_is_spelled(tmp_path):
    names = (
        "https://git.test/Tea/shop.git",
        "git@git.test:tea/shop.git",
        "tea/shop",
        "https://git.test/tea/till",
    )
    for number, name in enumerate(names):
        with transcript(tmp_path, number, step(number)).open("a") as file:
            print(json.dumps({"type": "pr-link", "prRepository": name}), file=file)
    runs = tl.scan(tmp_path)
    assert runs.cost_by("repo").set_index("repo")["sessions"].to_dict() == {"tea/shop": 3, "tea/till": 1}
    assert tuple(runs.sessions["repo"]) == names


def test_map_takes_what_is_natural_to_give(runs):
    assert runs.map(lambda session: {"calls": len(session.tools)})["calls"].tolist() == [2, 2]
    assert list(runs.map(lambda session: session.tools.groupby("name").size())) == [
        "session",
        "name",
        "value",
    ]
    assert runs.map(lambda session: len(session.tools))["value"].tolist() == [2, 2]
    assert runs.map(lambda _: [{"n": 1}, {"n": 2}])["n"].tolist() == [1, 2, 1, 2]
    assert list(runs.map(lambda _: None)) == ["session"]
    db = sqlite3.connect(":memory:")
    assert runs.map(lambda _: {"one": db.execute("SELECT 1").fetchone()[0]})["one"].tolist() == [1, 1]
    db.close()
    with pytest.raises(tl.TrajledgerError, match=r"(?s)failed on session.*ZeroDivisionError"):
        runs.map(lambda _: 1 / 0)


def test_without_a_source_it_reads_the_usual_folders(home):
    assert tl.scan().sessions.empty
    transcript(home / ".claude/projects/-shop", 1, step(1))
    assert tl.scan().sessions["session"].tolist() == [name_of(1)]
