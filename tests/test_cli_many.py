"""The commands over many sessions."""

import csv
import io
import json

import pytest

import trajledger as tl
from tests.reports import KEY
from tests.scans import name_of, step, transcript
from tests.test_cli import run  # noqa: F401

# ruff: noqa: F811


@pytest.fixture
def logs(home):
    folder = home / ".claude/projects/-shop"
    transcript(folder, 1, step(1, ask=f"=HYPERLINK(1) \x1b[31mdeploy\x07 with {KEY}"), step(2))
    transcript(folder, 2, step(90_000, output=1000))
    return folder


def test_scan_gives_the_same_as_a_table_csv_and_json(run, logs):
    rows = json.loads(run("scan", "--by", "day,project", "--format", "json")[1])
    want = tl.scan(logs).cost_by("day")
    assert [row["day"] for row in rows] == want["day"].dt.strftime("%Y-%m-%d").tolist()
    assert [(row["cwd"], row["output_tokens"]) for row in rows] == [("/shop", 20), ("/shop", 1000)]
    cells = list(csv.DictReader(io.StringIO(run("scan", logs, "--format", "csv")[1])))
    assert [float(row["cost_usd"]) for row in cells] == pytest.approx(want["cost_usd"].tolist())
    code, text, errors = run("scan", "--by", "model")
    assert (code, errors) == (0, "")
    assert text.splitlines() == [
        "model                 cost  sessions  requests  input tokens  output tokens",
        "claude-sonnet-4-5  $0.0162         2         3           300          1,020",
        "total              $0.0162         2         3           300          1,020",
    ]


@pytest.mark.filterwarnings("ignore:No price is known")
def test_scan_says_what_its_cost_leaves_out(run, logs):
    path = transcript(logs, 3, step(7))
    path.write_text(path.read_text().replace("claude-sonnet-4-5", "homemade"))
    assert run("scan")[1].endswith("\n\nThe cost leaves out 1 request with no price or no usage.\n")


def test_a_newcomer_s_first_commands_answer_in_the_words_of_the_flags(run, logs):
    assert run("summary")[1].split()[:2] == ["sessions", "2"]
    assert json.loads(run("summary", "--session", name_of(2), "--json")[1])["session"] == name_of(2)
    assert run("scan", "--by", "project")[1].startswith("project ")
    assert "month, project, repo, branch" in run("scan", "--by", "days")[2]
    assert set(run("report", logs, "-o", "-")[2].split()[-2:]) == {name_of(1), name_of(2)}


def test_search_prints_text_without_secrets_escapes_or_formulas(run, logs):
    code, text, _ = run("search", "dep.oy", "--regex")
    assert (code, text.split()[0], text.splitlines()[-1]) == (0, name_of(1)[:8], "1 record in 1 session")
    (row,) = csv.DictReader(io.StringIO(run("search", "deploy", "--format", "csv")[1]))
    assert row["snippet"].startswith("'=HYPERLINK(1) deploy")
    assert not any(each in text + row["snippet"] for each in (KEY[-12:], "\x1b", "\x07"))
    assert KEY in run("search", "deploy", "--no-redact")[1]
    assert json.loads(run("search", "DEPLOY", "--case", "--format", "json")[1]) == []


@pytest.mark.parametrize(("left", "right"), [(0, 200), (10, 200), (200, 120), (200, 125), (5, 115)])
def test_a_snippet_that_cuts_a_secret_shows_none_of_it(tmp_path, left, right):
    token = "ghp_" + "Zq8LmN3vXw7RtY2uKp9SdF4gHj6BcA1eWo5T"
    ask = f"{token} {'.' * left} needle {'.' * right} {token}"
    hits = tl.open(transcript(tmp_path, 1, step(1, ask=ask))).search("needle")
    (before,), (after,) = hits["snippet"], tl.redact(hits)["snippet"]
    pieces = [token[at : at + 4] for at in range(4, len(token) - 3)]
    assert (any(each in before for each in pieces), any(each in after for each in pieces)) == (True, False)


def test_a_groups_name_loses_a_secret_that_only_the_text_gives_away(run, logs):
    path = transcript(logs, 3, step(5, ask="export DB_PASSWORD=Tr0ub4dor-x9"))
    path.write_text(path.read_text().replace('"/shop"', '"/srv/Tr0ub4dor-x9"'))
    for _ in ("cold", "warm"):
        runs = tl.scan(logs)
        assert "Tr0ub4dor" in runs.cost_by("project").to_csv()
        for shared in (run("scan", "--by", "project")[1], runs.charts.cost().to_json()):
            assert ("shop" in shared, "Tr0ub4dor" in shared) == (True, False)


def test_no_group_is_named_once_a_log_cannot_be_searched(logs):
    runs = tl.scan(logs)
    (logs / f"{name_of(1)}.jsonl").unlink()
    with pytest.raises(tl.TrajledgerError, match="without its log"):
        runs.charts.cost()
    assert len(runs.charts.cost(by=None).data) == 2


def test_what_may_be_missing_is_said_beside_the_data(run, home):
    code, text, errors = run("scan", "--format", "json")
    assert (code, json.loads(text), str(home / ".claude") in errors) == (0, [], True)
    (home / "bad.jsonl").write_text("?")
    assert "1 problem" in run("scan", home / "bad.jsonl")[2]
    for wrong in (["scan", "--by", "colour"], ["scan", "--tz", "Mars"], ["search", "(", "--regex"]):
        code, text, errors = run(*wrong)
        assert (code, text, errors.count("\n")) == (2, "", 1)


def test_the_cache_can_be_spared_and_cleared(run, logs, home):
    run("scan", "--no-cache")
    assert run("cache")[1].endswith(": empty\n")
    run("scan")
    assert run("cache")[1].endswith(" MB\n")
    assert (run("cache", "--clear")[1].endswith(": empty\n"), list(home.rglob("*.sqlite"))) == (True, [])


def test_flags_may_stand_anywhere(run, logs):
    first, second = sorted(logs.iterdir())
    want = run("search", "a.p.", first, second, "--regex")
    assert (want[0], want[1].splitlines()[-1]) == (0, "3 records in 2 sessions")
    assert run("search", "a.p.", "--regex", first, "--no-cache", second) == want
    assert run("search", "--regex", "--", "-?a.p.", first, second) == want
    assert run("scan", first, "--by", "model", second) == run("scan", logs, "--by", "model")
    assert run("summary", first, "--json", second) == run("summary", first, second, "--json")
    assert run("scan", first, "--bye", second)[0] == 2


@pytest.mark.parametrize("command", [["scan"], ["search", "x"]])
def test_input_of_which_nothing_can_be_read_is_an_error(run, tmp_path, command):
    (log := tmp_path / "a.jsonl").write_text("oops")
    said = f"trajledger: No session could be read (1 problem): {log} is not UTF-8 JSON\n"
    assert run(*command, log) == (1, "", said)
    code, _, said = run(*command, log.rename(tmp_path / f"{KEY}.jsonl"))
    assert (code, KEY in said) == (1, False)
