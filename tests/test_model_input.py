"""Rebuilding what a DeepSeek Harness model was given."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import trajledger as tl
from scripts.logs.large import write_large
from tests.support import Browser, content_of, every_case, fixture, said, write_events
from trajledger._readers.dsh import surface
from trajledger._readers.dsh.surface import Entry, Surface


def inputs(session, purpose="generate"):
    return [session.model_input(key) for key in session.requests.query("purpose == @purpose")["key"]]


def roles(given):
    return [message.role for message in given.messages]


@every_case
def test_every_message_names_its_record_and_every_result_follows_its_call(name):
    session = fixture(name)
    keys = set(session.records["key"])
    for request in inputs(session):
        called = set()
        for message in request.messages:
            assert message.key in keys
            called |= {block["name"] for block in message.blocks if block["type"] == "tool_call"}
            assert message.role != "tool" or message.name in called
        assert (request.fidelity == "partial") == bool(request.missing)


@pytest.mark.parametrize("name", ["v0", "v2", "v4"])
def test_each_input_is_the_one_before_and_what_happened_since(name):
    session = fixture(name)
    given = inputs(session)
    assert {each.fidelity for each in given} == {"rebuilt"}
    assert all(b.messages[: len(a.messages)] == a.messages for a, b in itertools.pairwise(given))
    told = session.records.query("kind in ('user', 'context', 'assistant', 'tool')")
    assert [message.key for message in given[-1].messages] == told["key"].tolist()[:-1]
    system = session.detail(session.records.query("kind == 'system'")["key"].item())
    assert given[0].system == system["text"]
    assert [tool.name for tool in given[0].tools] == [tool["name"] for tool in system["tools"]]


@pytest.mark.parametrize("name", ["compaction-v0", "compaction-v4"])
def test_a_compaction_reads_what_it_replaces_and_later_requests_do_not(name):
    session = fixture(name)
    for record, summarised in zip(
        session.records.query("kind == 'compaction'")["key"], inputs(session, "compaction"), strict=True
    ):
        replaced = session.detail(record)["replaced"]
        assert [message.key for message in summarised.messages] == replaced
        assert summarised.missing == ["the summariser's closing instruction"]
        assert not set(replaced) & {message.key for message in inputs(session)[-1].messages}
    assert inputs(session)[-1].messages[0].part == "context"


@pytest.mark.parametrize("name", ["pruning-v0", "pruning-v4"])
def test_a_pruned_result_keeps_its_place(name):
    given = inputs(fixture(name))
    at = roles(given[1]).index("tool")
    assert len(given[-1].messages[at].text) < len(given[1].messages[at].text)
    assert roles(given[-1])[: at + 1] == roles(given[1])


def test_appended_prompts_are_messages_until_they_are_retired():
    first, second, third, *_, last = inputs(fixture("prompt-v4"))
    assert [roles(each).count("system") for each in (first, second, third, last)] == [0, 1, 2, 0]
    assert first.system == third.system != last.system


def test_a_retry_after_an_overflow_has_an_input_of_its_own():
    session = fixture("compaction-overflow")
    key = session.requests.query("attempts == 2")["key"].item()
    before, after = session.model_input(key, attempt=1), session.model_input(key)
    assert (after.attempt, after.distinct_attempts) == (2, (1, 2))
    assert (before.messages[0].part, after.messages[0].part) == ("user", "context")
    retried = fixture("retries-v0")
    assert {each.distinct_attempts for each in inputs(retried)} == {(1,)}


def test_a_fork_is_given_the_history_that_it_inherited():
    session = fixture("fork-mid-turn")
    inherited = session.records.query("inherited and kind in ('user', 'assistant', 'tool')")["key"]
    assert set(inherited) <= {message.key for message in inputs(session)[0].messages}


def test_what_the_log_lacks_is_named():
    edited = inputs(fixture("edited"))[0]
    assert (edited.system, edited.tools, edited.fidelity) == (None, None, "partial")
    assert edited.missing == ["the tool definitions", "the system prompt"]
    fidelities = [each.fidelity for each in inputs(fixture("broken-line"))]
    assert (fidelities[0], fidelities[-1]) == ("rebuilt", "partial")


def test_a_line_that_is_missing_without_trace_makes_later_inputs_partial(tmp_path):
    lines = content_of("v4").splitlines(keepends=True)
    lines.remove(next(line for line in lines if b'"tool/result"' in line))
    (tmp_path / "log").write_bytes(b"".join(lines))
    session = tl.open(tmp_path / "log")
    assert [each.fidelity for each in inputs(session)][:2] == ["rebuilt", "partial"]
    assert "missing" in session.problems["cause"].item()


def test_offloaded_images_are_no_longer_pictures(tmp_path):
    pictures = [{"type": "image", "attachment": {"attachmentId": name}} for name in "ab"]
    path = write_events(
        tmp_path / "log",
        (0, "user/message", {"content": pictures}),
        (1, "image/offload", {"targets": [{"seq": 0, "imageIndexes": [0]}]}),
        (2, "step/start", {}),
        (3, "assistant/message", said("Seen.")),
    )
    (given,) = inputs(tl.open(path))
    assert [block["type"] for block in given.messages[0].blocks] == ["other", "image"]
    assert "the text that stood in for offloaded images" in given.missing


def test_a_wrong_key_or_attempt_says_what_to_pass():
    session = fixture("v4")
    call = session.tools.iloc[0]
    with pytest.raises(tl.TrajledgerError, match=f"Pass its request, '{call['request']}'"):
        session.model_input(call["key"])
    with pytest.raises(tl.TrajledgerError, match="attempt must be 1 to 1"):
        session.model_input(call["request"], attempt=0)


@given(st.lists(st.none() | st.tuples(st.integers(0, 300), st.integers(0, 5)), max_size=300), st.randoms())
def test_saved_copies_give_what_a_replay_from_the_start_gives(operations, random):
    stored, lists = Surface(), [[]]
    for seq, span in enumerate(operations):
        now = list(lists[-1])
        first = span[0] % len(now) if span and now else len(now)
        replaced = now[first : first + 1 + span[1]] if span else []
        stored._operations.append(Entry(seq, seq, None, (replaced[0], replaced[-1]) if replaced else None))
        now[first : first + len(replaced)] = [seq]
        lists.append(now)
    for version in random.sample(range(len(lists)), min(20, len(lists))):
        assert [entry.seq for entry in stored.at(version)] == lists[version]


def test_an_input_is_not_replayed_from_the_start_and_copies_stay_linear(tmp_path, monkeypatch):
    write_large(tmp_path / "log", megabytes=20)
    session = tl.open(tmp_path / "log")
    keys = session.requests.query("purpose == 'generate'")["key"].tolist()
    longest = max(len(session.model_input(key).messages) for key in keys[::-100])
    applied, apply = [], surface._apply
    monkeypatch.setattr(surface, "_apply", lambda *arguments: applied.append(apply(*arguments)))
    session.model_input(keys[-50])
    stored = session._whole.snapshot().locate(keys[0]).entity.note.sent[0].surface
    assert len(applied) <= 2 * longest < stored.version / 2
    assert sum(map(len, stored._copies)) <= stored.version


def test_the_browser_is_told_when_an_input_needs_unloaded_history():
    browser = Browser(fixture("v4", page_bytes=1).view())
    call = {"key": browser.rows()[-1]["points"][0]["key"], "attempt": None}
    assert browser.call("input", call) is None
    browser.load("all")
    assert browser.call("input", call)["previous"]["first"]["place"] == "appended"
