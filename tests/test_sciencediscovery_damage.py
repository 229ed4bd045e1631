"""Seeded damage to each fixture costs records and adds problems. It never raises from deep inside."""

import copy
import json
import re
import shutil
import tempfile
from pathlib import Path
from random import Random

import pytest

import trajledger as tl
from scripts.logs.sciencediscovery import stories
from scripts.logs.sciencediscovery.store import Store
from scripts.logs.writer import save
from tests.support import FIXTURES, TABLES, Browser

ROOT = FIXTURES / "sciencediscovery"
JUNK = [
    None,
    True,
    -1,
    1.5,
    10**30,
    "",
    "main",
    "../x",
    "\0",
    "1999-01-01T00:00:00Z",
    [],
    [None],
    {},
    {"a": []},
]


@pytest.fixture(params=range(6))
def random(request):
    return Random(request.node.name)


def retype(value, random):
    """Replaces one value, at any depth, with junk."""
    while isinstance(value, dict | list) and value:
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if not (isinstance(value[key], dict | list) and value[key]) or random.random() < 0.2:
            value[key] = copy.deepcopy(random.choice(JUNK))
            return
        value = value[key]


def damaged(data, random, times):
    lines = data.split(b"\n")
    for _ in range(times):
        at = random.randrange(len(lines))
        how = random.choice(["drop", "repeat", "cut", *["retype"] * 9])
        if how == "retype" and lines[at].endswith((b"}", b"]")) and lines[at] in data.split(b"\n"):
            value = json.loads(lines[at])
            retype(value, random)
            lines[at] = json.dumps(value).encode()
        elif how == "repeat":
            lines.insert(random.randrange(len(lines)), lines[at])
        else:
            lines[at] = lines[at][: random.randrange(len(lines[at]) + 1)] if how == "cut" else b""
    return b"\n".join(lines)


def use(path):
    session = tl.open(path)
    for table in TABLES:
        getattr(session, table)
    browser = Browser(session.view())
    browser.rows()
    browser.update(query="absent")
    for key in [*session.records["key"], *session.requests["key"]]:
        session.detail(key)
        browser.detail(key)
    for key in session.requests["key"]:
        session.model_input(key)
    assert session.records["key"].is_unique
    assert session.records["request"].dropna().isin(session.requests["key"]).all()


@pytest.mark.parametrize("name", ["session", "legacy", "cut", "wrong-count"])
def test_a_damaged_export(name, random):
    first, _, rest = (ROOT / name / "export.ndjson").read_bytes().partition(b"\n")
    index = json.loads(first)
    for field in ("agents", "untimedEntries", "warnings", *["entries"] * 10):
        retype(index[field], random)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "export").write_bytes(json.dumps(index).encode() + b"\n" + damaged(rest, random, 60))
        use(Path(scratch, "export"))


@pytest.mark.parametrize("name", ["session", "legacy", "lost-blob", "bad-hash"])
def test_a_damaged_folder(name, random):
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(ROOT / name / "data", Path(scratch, "data"))
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            if path.suffix in (".json", ".jsonl"):
                data = path.read_bytes()
                path.write_bytes(damaged(data, random, random.randrange(2 + data.count(b"\n"))))
            elif random.random() < 0.1:
                path.write_bytes(path.read_bytes()[:-600])
        use(folder)


@pytest.mark.parametrize("story", [stories.current, stories.legacy])
def test_records_of_the_wrong_shape_under_a_right_hash(story, random):
    record = Store.record

    def retyped(store, kind, value):
        value = copy.deepcopy(value)
        retype(value, random)
        return record(store, kind, value)

    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as scratch:
        patch.setattr(Store, "record", retyped)
        session = story()
        session.subagents = copy.deepcopy(session.subagents)
        retype(session.subagents, random)
        save(session.folder(), Path(scratch))
        use(scratch)


@pytest.mark.parametrize("year", ["0001", "9999"])
def test_a_time_that_no_host_can_show_is_null(tmp_path, year):
    export = min(ROOT.rglob("*.ndjson"))
    moved = re.sub(r'"\d{4}(-\d\d-\d\dT)', rf'"{year}\1', export.read_text())
    (tmp_path / "log").write_text(moved)
    clean, session = tl.open(export), tl.open(tmp_path / "log")
    assert clean.records["start"].notna().any()
    assert session.records["start"].isna().all()
    assert session.totals() == clean.totals()


@pytest.mark.parametrize("time", ["1970-01-01T00:00:00.000Z", "2300-01-01T00:00:00.000Z"])
def test_a_journal_line_with_such_a_time_is_kept_and_its_time_reported(tmp_path, time):
    folder = shutil.copytree(ROOT / "legacy/data", tmp_path / "data")
    for journal in folder.glob("trajectories/*/*.jsonl"):
        journal.write_text(re.sub(r'("recordedAt": ?")[^"]+', rf"\g<1>{time}", journal.read_text()))
    clean, session = tl.open(ROOT / "legacy/data"), tl.open(folder)
    assert sorted(session.records["key"]) == sorted(clean.records["key"])
    assert session.records["start"].count() < clean.records["start"].count()
    new_causes = set(session.problems["cause"]) - set(clean.problems["cause"])
    assert {cause.partition(":")[0] for cause in new_causes} == {"the time of journal"}
    assert session.totals() == clean.totals()
