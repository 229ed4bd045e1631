"""Files that hold many sessions, and the task and score of an evaluation's samples."""

import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import trajledger as tl
from tests.scans import assert_same_scans, checked
from tests.support import FIXTURES
from trajledger._readers.chat.reader import ChatReader
from trajledger._scan import batches

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")


def rows_in(path, count):
    talk = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    path.write_text((json.dumps({"messages": talk}) + "\n") * count)
    return path


@pytest.mark.parametrize(
    ("scores", "score"),
    [({"a": "fine", "b": 0.5, "c": 1}, 0.5), ({"a": False}, 0), ({"a": None}, None), (None, None)],
)
def test_a_task_and_its_scores_outlast_an_export_and_reach_a_scan(tmp_path, scores, score):
    tl.open(FIXTURES / "pi/tree.jsonl").to_ndjson(path := tmp_path / "run.ndjson")
    header, *rest = path.read_text(encoding="utf-8").split("\n")
    header = json.loads(header)
    header["agents"][0]["metadata"] |= {"task": "sums/7", "scores": scores}
    path.write_text("\n".join([json.dumps(header), *rest]), encoding="utf-8")
    tl.open(path).to_ndjson(again := tmp_path / "again.ndjson")
    about, sessions = tl.open(again).metadata, tl.scan(again).sessions
    assert (about["task"], about["scores"]) == ("sums/7", scores)
    assert sessions["task"].tolist() == ["sums/7"]
    pd.testing.assert_series_equal(sessions["score"], pd.Series([score], dtype="Float64", name="score"))


def test_equal_rows_of_a_file_all_count_and_those_of_its_copy_do_not(tmp_path):
    for name in ("a.jsonl", "b.jsonl"):
        rows_in(tmp_path / name, 3)
    assert checked(tl.scan(tmp_path)).sessions["requests"].tolist() == [1, 1, 1]


def test_each_worker_opens_a_file_once_and_the_cache_spares_a_second_scan(tmp_path, monkeypatch):
    path, opened, open_every = rows_in(tmp_path / "rows.jsonl", 20), [], ChatReader.open_every
    alone = tl.scan(path, cache=False)
    monkeypatch.setattr(batches, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(batches, "usable_cores", lambda: 3)
    monkeypatch.setattr(ChatReader, "open_every", lambda *given: opened.append(1) or open_every(*given))
    with ThreadPoolExecutor(2) as workers:
        for _ in range(2):
            assert_same_scans(shared := tl.scan(path, executor=workers), alone)
            assert len(opened) == 3
        assert len(shared.turns) == 20
        assert len(opened) == 6
