"""A search takes short cuts, and must find just what a reading of every payload does."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import trajledger as tl
from tests.every_format import PAGED_FORMATS, names_of, opened
from tests.support import frames, store_of
from trajledger._model.text import without_escapes
from trajledger._storage import prefilter
from trajledger._storage.files import open_lines
from trajledger._store import full_text
from trajledger._store.full_text import Query
from trajledger._view.search import Search, _row_matches


@pytest.mark.parametrize("name", names_of(*PAGED_FORMATS))
def test_hits_are_the_records_whose_payload_holds_the_text(name):
    chance = random.Random(name)
    for agent in store_of(opened(name)).whole().agents:
        for block in agent.blocks:
            records = {i: block.records[i] for i in block.columns.marks.tolist()}
            texts = {
                i: [without_escapes(text) for text in agent.source.payload(record).searched(record.kind)]
                for i, record in records.items()
            }
            pool = [text for own in texts.values() for text in own if text]
            for text in chance.sample(pool, min(12, len(pool))):
                at = chance.randrange(len(text))
                search = Search(text[at : at + chance.randint(3, 20)].upper())
                needle = search.query.casefold()
                assert set(search.hits(agent, block)) == {
                    i
                    for i, record in records.items()
                    if _row_matches(record, Query(search.query))
                    or any(needle in own.casefold() for own in texts[i])
                }, needle


TEXT = st.text(st.sampled_from('abAB s.ßſK\u212ak中É"\\\n'), max_size=30)


@given(st.lists(TEXT, min_size=1, max_size=12), TEXT, st.integers(1, 40), st.booleans())
def test_the_prefilter_drops_no_line_that_holds_the_text(tmp_path_factory, texts, query, cut, is_ascii):
    head, *rows = (json.dumps(text, ensure_ascii=is_ascii).encode() + b"\n" for text in ["head", *texts])
    content, path = b"".join(rows), tmp_path_factory.mktemp("prefilter") / "log"
    path.write_bytes(
        b"".join(frames([head, *(content[at : at + cut] for at in range(0, len(content), cut))]))
    )
    lines = open_lines(path)
    held = {position: json.loads(line).casefold() for position, line in lines.read()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(prefilter, "_BATCH_BYTES", 2 * cut)
        patch.setattr(prefilter, "_MOST_CANDIDATES", cut % 3)
        for needle in (query.casefold()[:2], texts[-1].casefold()[1:9]):
            wanted = {position for position, text in held.items() if needle in text}
            assert wanted <= prefilter.candidate_lines(lines, held, needle)
        if not is_ascii and all(text.isascii() for text in texts):
            assert prefilter.candidate_lines(lines, held, "head") == {0}


# js/src/report/search.test.ts has the same cases.
@pytest.mark.parametrize(
    ("text", "snippet"),
    [
        ("     9→def total():\n    10→  return tax\n    11→# end", "…def total(): return tax # end"),
        ("<tool_use_error>No tax here</tool_use_error>", "No tax here"),
        ("id\tname\n7\ttax\n8\t<b>", "id name 7 tax 8 <b>"),
        (r'{"path": "a.py", "tax": 2, "say": "\u7a0e\n\"{x}\""}', 'path=a.py tax=2 say=税 "{x}"'),
        ('{"cut": "tax", "a": [', '{"cut": "tax", "a": ['),
    ],
)
def test_a_snippet_has_no_json_and_no_line_numbers_or_tags_of_a_harness(text, snippet):
    assert Query("tax").snippet([text]) == snippet


def test_a_pattern_that_would_never_end_is_refused_and_the_view_goes_on(monkeypatch):
    monkeypatch.setattr(full_text, "MOST_SECONDS", 0.05)
    session = tl.open([{"role": "user", "content": "a" * 80 + "!"}, {"role": "assistant", "content": "Yes"}])
    with pytest.raises(ValueError, match="takes too long"):
        session.search(r"(a|aa)+$", regex=True)
    view = session.view(regex=True)
    with pytest.raises(ValueError, match="takes too long"):
        view.query = r"(a|aa)+$"
    assert (view.query, len(view.records)) == ("", 2)
    view.query = "Y.s"
    assert len(view.records) == 1
