"""What several logs hold counts once, and what only looks alike does not."""

import gzip
import json
import shutil

import pytest

import trajledger as tl
from scripts.logs.dsh.story import first_turn
from scripts.logs.writer import Log, home, save
from tests.every_format import ALL_CASES, top_of
from tests.scans import assert_same_scans, checked, name_of, scan_of_fixtures, step, transcript
from tests.support import FIXTURES
from trajledger._scan import relatives
from trajledger._storage.plain import PlainLines

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")

REAL_ID = "msg_7hQ2xK9pLm4ZtVb8RcN3"
FAMILIES = sorted(
    {top_of(name) for name, case in ALL_CASES.items() if (case["totals"].get("agents") or 0) > 1}
)


def figures(source, *names):
    return checked(tl.scan(source)).sessions[["session", *names]].to_numpy().tolist()


@pytest.mark.parametrize("ids", [(None, None), ("msg_1", "msg_2")])
@pytest.mark.parametrize(("parent", "fork"), [(1, 2), (2, 1)])
def test_the_earliest_session_keeps_copied_history(tmp_path, ids, parent, fork):
    history = step(1, ids[0], call="call_0"), step(2, ids[1], call="call_1")
    transcript(tmp_path, parent, *history)
    transcript(tmp_path, fork, *history, step(9))
    assert figures(tmp_path, "requests", "tool_calls") == [[name_of(parent), 2, 2], [name_of(fork), 1, 1]]


@pytest.mark.parametrize("response", [REAL_ID, "msg_1"])
@pytest.mark.parametrize("partial", [{"output": 1, "stop": None}, {"output": 3}])
def test_the_most_complete_copy_gives_the_figures(tmp_path, response, partial):
    transcript(tmp_path, 1, step(1, response, done=False, **partial))
    transcript(tmp_path, 2, step(1, response, output=500), step(9))
    scan = tl.scan(tmp_path)
    assert figures(tmp_path, "output_tokens", "tool_calls") == [[name_of(1), 500, 1], [name_of(2), 10, 1]]
    assert (scan.tools["status"].tolist(), scan.requests["output_is_lower_bound"].any()) == (
        ["ok", "ok"],
        False,
    )
    assert scan.sessions["cost_usd"][0] == pytest.approx((100 * 3 + 500 * 15) / 1e6)


def test_a_copy_with_its_usage_zeroed_or_its_times_changed_counts_once(tmp_path):
    transcript(tmp_path, 1, step(1, REAL_ID, call="a"))
    transcript(tmp_path, 2, step(5, REAL_ID, call="a"))
    transcript(tmp_path, 3, step(7, REAL_ID, call="a", prompt=0, output=0))
    assert [row[1:] for row in figures(tmp_path, "requests", "tool_calls")] == [[1, 1], [0, 0], [0, 0]]


@pytest.mark.parametrize("response", ["mock", "chatcmpl-123", "msg_00000000000000000001"])
def test_placeholder_ids_join_nothing(tmp_path, response):
    transcript(tmp_path, 1, step(1, response, call="call_0"))
    transcript(tmp_path, 2, step(2, response, call="call_0"))
    transcript(tmp_path, 3, step(2, response, call="call_0", ask="Another task"))
    assert [row[1:] for row in figures(tmp_path, "requests", "tool_calls")] == [[1, 1]] * 3


@pytest.mark.parametrize("time", [{}, {"timestamp": "2026-10-01T09:00:00Z"}])
def test_trials_that_begin_alike_all_count(tmp_path, time):
    for trial, last in enumerate(["Yes", "No, since", "Yes"]):
        steps = [{"source": "user", "message": "Is it?"}] + [
            {
                "source": "agent",
                "message": text,
                "metrics": {"prompt_tokens": 9, "completion_tokens": len(text)},
            }
            for text in ("Let me see", last)
        ]
        document = {"schema_version": "ATIF-v1.6", "agent": {"name": "a", "version": "1"}}
        document["steps"] = [{"step_id": at, **time, **each} for at, each in enumerate(steps, 1)]
        (tmp_path / str(trial)).mkdir()
        (tmp_path / f"{trial}/trajectory.json").write_text(json.dumps(document))
    assert figures(tmp_path, "requests") == [["trajectory.json", 2], ["trajectory.json~2", 2]]


def test_two_logs_with_one_id_are_two_sessions(tmp_path):
    transcript(tmp_path / "a", 1, step(1))
    transcript(tmp_path / "b", 1, step(2), step(3))
    assert figures(tmp_path, "requests") == [[name_of(1), 1], [f"{name_of(1)}~2", 2]]
    assert tl.scan(tmp_path).open(f"{name_of(1)}~2").totals()["requests"] == 2


@pytest.mark.parametrize(
    "log", ["dsh/v4/session.v4.jsonl", "claude-code/story", "codex/story", "otlp/story.jsonl"]
)
def test_a_log_that_is_there_again_counts_once(tmp_path, log):
    source = FIXTURES / log
    for folder in ("a", "copy", "packed", "stale"):
        (tmp_path / folder).mkdir()
        (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / folder / source.name)
    for path in list((tmp_path / "packed").rglob("*.jsonl")):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    for path in (tmp_path / "stale").rglob("*.jsonl"):
        lines = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join(lines[: len(lines) * 2 // 3]))
    assert_same_scans(tl.scan(tmp_path), tl.scan(tmp_path / "a"), ("sessions", "requests", "tools"))


def test_a_copy_that_lost_its_details_counts_once(tmp_path):
    whole, cut = FIXTURES / "sciencediscovery/session/export.ndjson", tmp_path / "cut.ndjson"
    cut.write_bytes(b"".join(whole.read_bytes().splitlines(keepends=True)[:7]))
    assert tl.scan(cut).tools["call_id"].isna().any()
    assert_same_scans(tl.scan([cut, whole]), tl.scan(whole), ("sessions", "requests", "tools"))


def test_an_atif_export_counts_once(tmp_path):
    tl.open(log := FIXTURES / "codex/family").to_atif(tmp_path / "trajectory.json")
    assert tl.scan([log, tmp_path]).totals() == tl.open(log).totals()


@pytest.mark.parametrize(
    "top", [top for top in FAMILIES if (FIXTURES / top).is_dir() and "science" not in top]
)
def test_a_glob_of_parents_and_sub_agents_counts_once(top):
    assert_same_scans(tl.scan(FIXTURES / top / "**/*.*"), tl.scan(FIXTURES / top), ("sessions", "requests"))


def test_a_sub_agent_counts_once_wherever_its_file_is(tmp_path):
    transcript(tmp_path / "a", 1, step(1))
    transcript(tmp_path / "a", 1, step(2), agent="near")
    transcript(tmp_path / "b", 1, step(2), agent="near")
    transcript(tmp_path / "b", 1, step(3), agent="far")
    transcript(tmp_path / "b", 7, step(4), agent="orphan")
    assert figures(tmp_path, "requests") == [[name_of(1), 2], ["far", 1], ["orphan", 1]]


def test_hiding_strangers_from_a_reader_changes_nothing(monkeypatch):
    sources = FIXTURES, FIXTURES / "**/session-*/*.jsonl"
    narrowed = [scan_of_fixtures(), tl.scan(sources[1], cache=False)]
    monkeypatch.setattr(relatives.Relatives, "crowds", lambda *_: {})
    for source, scan in zip(sources, narrowed, strict=True):
        assert_same_scans(scan, tl.scan(source, cache=False))


@pytest.mark.parametrize("pattern", ["", "**/*.jsonl"])
def test_each_log_is_opened_a_few_times_however_many_there_are(tmp_path, monkeypatch, pattern):
    header, *events = (FIXTURES / "dsh/v4/session.v4.jsonl").read_text().splitlines(keepends=True)
    for number in range(40):
        (folder := tmp_path / f"sessions/--shop--/{number}").mkdir(parents=True)
        own = json.dumps(json.loads(header) | {"id": str(number), "createdAt": 1})
        (folder / "session.v4.jsonl").write_text("".join([own, "\n", *events]))
    openings, start = [], PlainLines.__init__
    monkeypatch.setattr(PlainLines, "__init__", lambda *given: openings.append(start(*given)))
    assert len(tl.scan(tmp_path / pattern).sessions) == 40
    assert len(openings) <= 5 * 40


def test_trials_that_begin_alike_in_one_millisecond_are_no_copies(tmp_path):
    trials = [first_turn(Log(seed=seed)) for seed in range(60)]
    save(home(*trials), tmp_path)
    scan = tl.scan(tmp_path)
    firsts = scan.requests.groupby("session").head(1)
    assert firsts.duplicated(["start", "input_tokens", "output_tokens"]).any()
    assert scan.totals()["requests"] == sum(trial.expected().totals["requests"] for trial in trials)
