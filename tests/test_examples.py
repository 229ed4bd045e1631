"""Every Python example of the README and the docs, run among the files that it names."""

import re
import shutil
from functools import partial
from pathlib import Path

import pytest
from distributed import Client

import trajledger as tl
from tests.support import FIXTURES

ROOT = FIXTURES.parent
# The first is a test's own text, and tests/test_plugins.py installs the second.
RUN_ELSEWHERE = ("docs/development.md", "docs/readers.md")
EXAMPLES = {
    name: examples
    for path in sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    if (name := path.relative_to(ROOT).as_posix()) not in RUN_ELSEWHERE
    and (examples := re.findall(r"```python\n(.*?)```", path.read_text(encoding="utf-8"), flags=re.DOTALL))
}
FILES = {
    "before.jsonl": "otlp/story.jsonl",
    "after.jsonl": "otlp/torn.jsonl",
    "traces.jsonl": "otlp/story.jsonl",
    "two-orders.jsonl": "otlp/shuffled.jsonl",
    "trajectory.ndjson": "sciencediscovery/session/export.ndjson",
    "sciencediscovery/data": "sciencediscovery/session/data",
    "evaluation": "../notebooks/evaluation",
    "logs": "../notebooks/evaluation",
    "batch": "swe-agent",
    "runs": "claude-code/story",
    ".claude": "claude-code/story",
}


@pytest.fixture
def names(home, monkeypatch):
    """What the pages take as given."""
    monkeypatch.chdir(home)
    # Or it would start one for each core.
    monkeypatch.setattr("distributed.Client", partial(Client, n_workers=1))
    for name, fixture in FILES.items():
        (shutil.copytree if (FIXTURES / fixture).is_dir() else shutil.copy)(FIXTURES / fixture, name)
    return {"tl": tl, "session": tl.demo()}


def run(page, names):
    for example in EXAMPLES[page]:
        exec(compile(example, page, "exec"), names)
    return names


def test_the_readme(names):
    run("README.md", names)
    assert len(names["view"].records) == (names["session"].tools["status"] == "error").sum() > 0
    assert "make migrate" in names["session"].findings()["title"].iloc[0]
    assert Path("report.html").read_text(encoding="utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize("page", [page for page in EXAMPLES if page != "README.md"])
def test_a_page_runs_without_error_or_warning(page, names, recwarn):
    run(page, names)
    assert [str(each.message) for each in recwarn if each.category is UserWarning] == []
