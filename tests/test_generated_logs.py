"""The committed demo and evaluation are what the scripts write, and large logs keep their promises."""

import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import zstandard

from scripts.logs.demo import demo
from scripts.logs.evaluation import evaluation
from scripts.logs.large import write_large
from scripts.logs.writer import Files, home

ROOT = Path(__file__).parents[1]


def unpacked(name: str, content: bytes) -> object:
    """Content apart from its compression, which may differ between library versions."""
    if name.endswith((".zstd", ".zst")):
        return zstandard.ZstdDecompressor().stream_reader(content, read_across_frames=True).read()
    if name.endswith((".zip", ".eval")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {member: archive.read(member) for member in archive.namelist()}
    return content


def stale(files: Files, folder: Path) -> list[str]:
    paths = [path for path in folder.rglob("*") if path.is_file()]
    committed = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    shared = files.keys() & committed.keys()
    changed = {name for name in shared if unpacked(name, files[name]) != unpacked(name, committed[name])}
    return sorted(changed | (files.keys() ^ committed.keys()))


def test_demo_is_up_to_date() -> None:
    files = home(demo(), compress=True)
    assert not stale(files, ROOT / "src/trajledger/_demo"), "run: python -m scripts.logs"
    assert sum(map(len, files.values())) < 250_000


@pytest.mark.parametrize("version", [0, 4])
def test_large_log_has_its_size_and_one_needle(tmp_path: Path, version: int) -> None:
    expected = write_large(tmp_path / "log", megabytes=2, version=version)
    content = (tmp_path / "log").read_bytes()
    assert 2e6 <= len(content) < 2.4e6
    assert content.count(expected.needle.encode()) == 1
    assert content.count(b'"type":"tool/call"') == expected.totals["tool_calls"]


def test_compression_does_not_change_a_large_log(tmp_path: Path) -> None:
    expected = write_large(tmp_path / "plain", records=500)
    assert write_large(tmp_path / "packed", records=500, compress=True) == expected
    assert unpacked(".zstd", (tmp_path / "packed").read_bytes()) == (tmp_path / "plain").read_bytes()
    assert 500 <= expected.records < 510


@pytest.mark.parametrize("size", [{}, {"records": 0}, {"records": 10, "megabytes": 1}])
def test_large_log_needs_one_size(tmp_path: Path, size: dict[str, int]) -> None:
    with pytest.raises(ValueError, match="either megabytes or records"):
        write_large(tmp_path / "log", records=size.get("records"), megabytes=size.get("megabytes"))


def test_the_evaluation_is_current_and_has_the_differences_that_its_notebook_tells_of(monkeypatch):
    assert stale(evaluation(), ROOT / "notebooks/evaluation") == []
    monkeypatch.chdir(ROOT / "notebooks")
    cells, names = json.loads(Path("evaluation.ipynb").read_text("utf-8"))["cells"], {}
    with pd.option_context("display.max_colwidth", 50):
        for cell in cells:
            exec("".join(cell["source"]) if cell["cell_type"] == "code" else "", names)
    habits = names["habits"].sort_values("cost_per_run")
    assert habits["pass_rate"].to_dict() == {
        "never tests": 0, "none": 1, "repeats a failing edit": 0, "reads a whole log": 0
    }  # fmt: skip
    assert (habits.index[0], habits.index[-1]) == ("never tests", "reads a whole log")
