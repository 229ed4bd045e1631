"""The docs against the product."""

import inspect
import re
from pathlib import Path

import pytest

import trajledger as tl
from tests.support import TABLES

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def named_in_tables(text, heading):
    section = re.split(r"^## ", text.split(f"## {heading}\n")[1], flags=re.MULTILINE)[0]
    return re.findall(r"`(\w+)", " ".join(re.findall(r"^\| (`.*?) \|", section, flags=re.MULTILINE)))


@pytest.mark.parametrize("table", TABLES)
def test_every_column_is_documented(table):
    assert set(getattr(tl.demo(), table).columns) <= set(
        named_in_tables(page("docs/tables.md"), f"`{table}`")
    )


@pytest.mark.parametrize(
    "answer", ["findings", "costs", "context", "tool_costs", "cache_misses", "compaction_costs", "time_split"]
)
def test_every_column_of_the_analysis_is_documented(answer):
    documented = named_in_tables(page("docs/analysis.md"), f"`{answer}`")
    assert set(getattr(tl.demo(), answer)().columns) <= set(documented)


def test_every_total_member_and_option_is_documented():
    assert named_in_tables(page("docs/tables.md"), "Totals") == list(tl.demo().totals())
    members = {name for name in vars(tl.Session) if not name.startswith("_")}
    assert members <= set(named_in_tables(page("docs/api.md"), "`Session`"))
    options = set(inspect.signature(tl.demo().view).parameters)
    assert options <= set(named_in_tables(page("docs/api.md"), "`View`"))


def test_links_lead_to_files():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    links = [
        path.parent / link for path in pages for link in re.findall(r"\]\((?!https://)([\w./-]+)", page(path))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
