"""Datasets with a conversation in each row: Parquet, JSON lines and DataFrames."""

import gc
import json
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trajledger as tl
from tests.support import assert_same_tables
from trajledger._cli.scan_summary import scan_summary_of
from trajledger._readers.chat import parquet
from trajledger._store.cache import database

SECRET = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1Ab"


def talk(calls):
    said = [{"role": "user", "content": [{"type": "text", "text": "Fix it."}]}]
    for at in range(calls):
        name, given = ("read_file", {"path": "a.py"}) if at % 2 else ("bash", {"command": f"ls {at}"})
        said += [
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": name, "input": given}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
        ]
    return [*said, {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}]


def frame(count=12, **more):
    """Rows four apart are the same, word for word."""
    rows = [
        {"instance_id": f"shop-{at % 2}", "resolved": at % 4 == 2, "messages": talk(at % 4)}
        for at in range(count)
    ]
    return pd.DataFrame(rows).assign(**more)


def stored(table, path, **options):
    table.to_parquet(path, **options)
    return path


@pytest.fixture(params=["parquet", "shards", "lines", "frame", "frame from parquet"])
def source(request, tmp_path):
    table = frame(step=range(12))
    match request.param:
        case "parquet":
            return stored(table, tmp_path / "no name", row_group_size=5)
        case "shards":
            for at in (0, 6):
                stored(table.iloc[at : at + 6], tmp_path / f"train-{at}.parquet")
            return tmp_path
        case "lines":
            table.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
            return tmp_path / "rows.jsonl"
        case "frame":
            return table.set_index("instance_id")
    return pd.read_parquet(stored(table, tmp_path / "rows.parquet"))


def test_each_row_is_a_session_in_its_order_with_its_columns(source):
    runs = tl.scan(source)
    sessions = runs.sessions
    assert runs.problems.empty
    assert sessions["step"].tolist() == list(range(12))
    assert sessions["tool_calls"].tolist() == [0, 1, 2, 3] * 3
    assert sessions["task"].tolist() == sessions["instance_id"].tolist() == ["shop-0", "shop-1"] * 6
    assert sessions["score"].tolist() == sessions["passed"].tolist() == [0, 0, 1, 0] * 3
    assert sessions[["step", "resolved"]].dtypes.tolist() == ["Int64", "boolean"]
    is_sharded = isinstance(source, Path) and source.is_dir()
    passing = sessions["passing_session"].dropna().map(sessions.set_index("session")["step"])
    assert passing.to_dict() == {0: 2, 4: 2, 8: 6 if is_sharded else 2}
    assert len(runs.search("ls 2")) == 3
    session = runs.open(sessions.iloc[7])
    assert_same_tables(session, tl.open(talk(3)), ("requests", "tools"))
    assert session.detail(session.tools["key"][1])["arguments"] == {"path": "a.py"}
    name = "train-6.parquet#1" if is_sharded else "7"
    assert tl.open(source, session=name).metadata == session.metadata
    assert session.metadata["columns"] == {"instance_id": "shop-1", "resolved": False, "step": 7}


def test_a_row_of_a_frame_opens_in_every_form():
    table = frame(when=pd.Timestamp("2026-03-01", tz="UTC"), gap=pd.NA, nan=float("nan"), file=Path("a"))
    for row in (table.iloc[2], table.iloc[[2]], list(table.itertuples())[2]):
        about = tl.open(row).metadata
        assert (about["task"], about["scores"]) == ("shop-0", {"resolved": True})
        assert list(about["columns"].values())[2:] == ["2026-03-01T00:00:00+00:00", None, None, "a"]
    assert tl.scan(table["messages"]).totals()["tool_calls"] == 18
    assert tl.scan(table.iloc[:0]).sessions.empty
    assert tl.open(pd.DataFrame(talk(2))).totals()["tool_calls"] == 2
    for session in (None, "12", "x"):
        with pytest.raises(tl.TrajledgerError, match=r'^The DataFrame holds .* from "0" to "11"'):
            tl.open(table, session=session)


def test_a_frame_has_no_path_is_not_cached_and_lasts_as_long_as_its_sessions(tmp_path):
    table = frame(3, path="src/cart.py")
    table.loc[1, "messages"] = None
    runs = tl.scan(table, cache=tmp_path / "cache")
    assert runs.sessions["path"].isna().all()
    assert runs.sessions["dataset_path"].tolist() == ["src/cart.py"] * 2
    assert runs.problems["cause"].item().startswith("Row 1 of the DataFrame is no list")
    assert not list(tmp_path.rglob("*.*"))
    copy, tools = runs._visits.members["DataFrame#0"].scratch.path, runs.open("DataFrame#2").tools
    del runs
    gc.collect()
    assert len(tl.redact(tools)) == 2
    del tools
    gc.collect()
    assert not copy.exists()


def test_a_column_never_takes_the_place_of_ours(tmp_path):
    more = {"id": "a", "dataset_id": "b", "title": "c", "key": "d", "task": "Fix it", "repo": "org/shop"}
    runs = tl.scan(stored(frame(3, **more, score=[1, 0.5, None]), tmp_path / "rows.parquet"))
    first = runs.sessions.iloc[0]
    assert first["passing_session":].iloc[3:].to_dict() == {
        "dataset_dataset_id": "a", "dataset_id": "b", "dataset_title": "c", "dataset_key": "d",
        "dataset_task": "Fix it",
    }  # fmt: skip
    assert first[["id", "title", "task", "repo"]].tolist() == [
        "rows.parquet#0",
        "Fix it.",
        "shop-0",
        "org/shop",
    ]
    assert tl.scan(runs.sessions.iloc[1:]).sessions["score"].tolist() == [0.5, 1]


@pytest.mark.parametrize(
    ("scores", "passed"),
    [([1, 0.5, -1], [True, False, False]), ([0, 0, 0], [False] * 3), ([1, 7, 0], []), ([0.2, 0.9, 0], [])],
)
def test_only_scores_with_a_pass_mark_give_verdicts(scores, passed):
    assert tl.scan(frame(3, score=scores)).sessions["passed"].dropna().tolist() == passed


def test_the_passing_run_is_by_the_same_model_where_one_is():
    table = frame(4, instance_id="one", model=["a", "b", "b", "c"], resolved=[True, True, False, False])
    assert tl.scan(table).sessions["passing_session"].tolist()[2:] == ["DataFrame#1", "DataFrame#0"]


def test_other_columns_are_masked_wherever_they_are_shared(tmp_path):
    odd = [{"token": SECRET}, [1], 10**30] * 20
    runs = tl.scan(frame(60, instance_id=f"at {SECRET}", log=f"push {SECRET}", odd=odd))
    session = runs.open("DataFrame#0")
    assert runs.sessions["log"][0] == f"push {SECRET}"
    runs.to_parquet(tmp_path)
    written = pd.read_parquet(tmp_path / "sessions.parquet")
    assert written["odd"].tolist()[1:3] == ["[1]", str(10**30)]
    for name in ("ndjson", "atif"):
        getattr(session, f"to_{name}")(tmp_path / name)
    shared = [written.to_csv(), tl.redact(runs.sessions).to_csv(), json.dumps(scan_summary_of(runs, False))]
    shared += [runs._repr_html_(), *((tmp_path / name).read_text("utf-8") for name in ("ndjson", "atif"))]
    assert [at for at, text in enumerate(shared) if SECRET in text] == []
    session.to_ndjson(tmp_path / "whole", redact=False)
    assert tl.open(tmp_path / "whole").metadata["columns"] == session.metadata["columns"]


def test_one_row_reads_one_row_group_and_a_scan_each_once(tmp_path, monkeypatch):
    path, groups = stored(frame(30), tmp_path / "rows.parquet", row_group_size=10), []
    read = pq.ParquetFile.iter_batches
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 4)
    monkeypatch.setattr(
        pq.ParquetFile, "iter_batches", lambda *args, **more: groups.extend(args[2]) or read(*args, **more)
    )
    assert (tl.open(path, session="19").totals()["tool_calls"], groups) == (3, [1])
    runs = tl.scan(path)
    assert groups[1:] == [0, 0, 1, 2]
    assert (len(runs.turns), groups[5:]) == (30, [0, 1, 2])


def test_a_file_that_is_written_again_is_followed(tmp_path):
    session = tl.open(path := stored(frame(), tmp_path / "rows.parquet"), session="0")
    assert len(session.tools) == 0
    stored(frame().iloc[3:], path)
    session.refresh()
    assert len(session.tools) == 3


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": talk(0)[:1], "completion": talk(0)[1:], "example_id": 7, "reward": 1.0},
        {"messages": json.dumps(talk(0)), "task_id": 7.0, "reward_info": {"reward": 1}},
        {
            "trajectory": [
                {"role": "system", "system_prompt": "Be brief."},
                {"role": "user", "text": "Fix it."},
                {"role": "ai", "text": "Done."},
            ],
            "instance_id": "7",
            "target": True,
        },
    ],
)
def test_the_usual_shapes_of_datasets(row, tmp_path):
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "row.parquet")
    session = tl.open(tmp_path / "row.parquet")
    assert session.records["preview"].tolist()[-2:] == ["Fix it.", "Done."]
    assert (session.metadata["task"], *session.metadata["scores"].values()) == ("7", 1)


def test_a_call_has_only_its_own_arguments(tmp_path):
    given = [{"command": "ls"}, {"path": "a.py"}]
    calls = [
        {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": it}}]} for it in given
    ]
    table = pd.DataFrame({"messages": [[{"role": "user", "content": "Go."}, *calls]]})
    session = tl.open(stored(table, tmp_path / "row.parquet"))
    assert [session.detail(key)["arguments"] for key in session.tools["key"]] == given


def test_another_table_is_no_problem_beside_logs_and_a_damaged_one_is(tmp_path):
    whole = stored(frame(), tmp_path / "rows.parquet").read_bytes()
    (tmp_path / "cut.parquet").write_bytes(whole[:-100])
    other = stored(pd.DataFrame({"price": [1]}), tmp_path / "prices.parquet")
    stored(pd.DataFrame({"input": ["2 + 2"]}), tmp_path / "questions.parquet")
    runs = tl.scan(tmp_path)
    assert (len(runs.sessions), Path(runs.problems["file"].item()).name) == (12, "cut.parquet")
    with pytest.raises(tl.TrajledgerError, match="looked for in the columns messages"):
        tl.open(other)


def test_without_pyarrow_it_says_what_to_install_and_does_not_remember_that(tmp_path, monkeypatch):
    path = stored(frame(), tmp_path / "rows.parquet")
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "pyarrow", None)
        database._release.cache_clear()
        with pytest.raises(tl.TrajledgerError, match=r"pip install 'trajledger\[parquet\]'"):
            tl.open(path, session="0")
        assert "trajledger[parquet]" in tl.scan(tmp_path).problems["cause"].item()
    database._release.cache_clear()
    assert len(tl.scan(tmp_path).sessions) == 12


@pytest.mark.parametrize("count", [1, 2])
def test_columns_named_role_and_content_make_no_message_of_a_row(count):
    talk = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "So."}]
    runs = tl.scan(pd.DataFrame([{"role": "judge", "content": "An essay", "messages": talk}] * count))
    assert (runs.sessions["requests"].tolist(), len(runs.problems)) == ([1] * count, 0)
