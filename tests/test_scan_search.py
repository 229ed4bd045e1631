"""A search passes over the sessions that cannot match, and loses no hit by it."""

import gzip
import json
import random
import re

import pytest

import trajledger as tl
from tests.scans import name_of, step, transcript
from tests.support import FIXTURES
from trajledger._readers.registry import open_listed
from trajledger._scan.clues import clues_of, may_match
from trajledger._store.full_text import Query
from trajledger._store.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:No price is known")


def test_only_sessions_that_may_match_are_opened(tmp_path, monkeypatch):
    for number, ask in enumerate(["It timed out after 30 s", "Log out after lunch", "Fine <é>"]):
        transcript(tmp_path, number, step(number, ask=ask))
    scan, opened, whole = tl.scan(tmp_path), [], Store.whole
    monkeypatch.setattr(Store, "whole", lambda store: opened.append(store.log.id) or whole(store))
    for pattern in (r"timed? ?out after \d+", "dinner|(it|he) timed", "TIMED OUT"):
        assert scan.search(pattern, regex=pattern.islower())["session"].tolist() == [name_of(0)]
    assert opened == [name_of(0)] * 3


@pytest.mark.parametrize(
    ("written", "pattern"),
    [
        (r"Ti\u006Ded out", "timed out"),
        (r"timed\u0020out", "timed out"),
        (r"tim\u001b[0med out", "timed out"),
        (r"Stra\u00dfe", "strasse"),
        ("Straße", "strasse"),
        (r"\u8d85\u65f6", "超时"),
        (r"one\ntwo", r"one\stwo"),
        (r"say \"two\"", 'say "two"'),
        ("ac", "ab{,3}c"),
        ("xyyz", "xy{2}z"),
        ("xa{b}c", "xa{b}c"),
        ("x{a", "x{a|b}yy"),
        ("xz", "xy*?z"),
        ("a|b", r"a\|b"),
        ("so far", "near|(so|too) far"),
        ("so far", "(?x) so\\ f a r"),
        ("café 7", r"caf\w \d"),
        ("xAy", r"x\x41y"),
    ],
)
def test_no_spelling_hides_a_hit(tmp_path, written, pattern):
    path = transcript(tmp_path, 1, step(1, ask="@@"))
    path.write_bytes(path.read_bytes().replace(b"@@", written.encode()))
    is_plain = pattern.replace(" ", "").isalpha()
    assert tl.scan(tmp_path).search(pattern, regex=not is_plain)["kind"].tolist() == ["user"]


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: data.decode().encode("utf-16")])
def test_a_log_in_another_form_is_searched(tmp_path, pack):
    path = transcript(tmp_path, 1, step(1, ask="It timed out"))
    path.write_bytes(pack(path.read_bytes()))
    assert len(tl.scan(tmp_path).search("timed out")) == 1


def test_sub_agents_and_saved_output_are_searched(tmp_path):
    path = transcript(tmp_path, 1, step(1))
    note = json.dumps("<persisted-output>\nSaved to /x/tool-results/big.txt\n")
    path.write_text(path.read_text().replace('"a.py"', note))
    (saved := tmp_path / name_of(1) / "tool-results").mkdir(parents=True)
    (saved / "big.txt").write_text("disk \x1b[1mfull")
    scan = tl.scan(tmp_path)
    assert scan.search("disk full")["field"].tolist() == ["result"]
    (saved / "big.txt").unlink()
    transcript(tmp_path / name_of(1) / "subagents", 1, step(2, ask="Came later"), agent="a1")
    assert scan.search("came later")["agent"].tolist() == ["a1"]


def test_no_text_of_a_fixture_is_ruled_out():
    choose, tried = random.Random(1), 0
    for member in tl.scan(FIXTURES / "claude-code", cache=False)._merged.members.values():
        if member.inside:
            continue
        listed = member.facts.listed
        for agent in Store(open_listed(listed)).whole().agents:
            for record in (each for each in agent.records() if each.kind != "event"):
                for text in agent.source.payload(record).searched(record.kind):
                    at = choose.randrange(len(text))
                    for part in {text[:12], text[at : at + 12]} if "\x1b" not in text else ():
                        query = Query(re.escape(part), True) if tried % 2 else Query(part)
                        assert all(may_match(listed, each) for each in clues_of(query) or ()), part
                        tried += 1
    assert tried > 200
