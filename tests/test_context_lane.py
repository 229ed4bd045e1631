"""What the kernel gives the Overview's context lane."""

import pytest
from msgspec.structs import replace

import trajledger as tl
from scripts.logs.large import write_large
from tests.handmade import Agent, rewound, session_of
from tests.support import Browser, paged
from tests.transcript import Transcript
from trajledger._analysis import analysis
from trajledger._analysis.context import context_of
from trajledger._model.entities import Request, Usage


def strips_of(browser):
    return browser.call("strips", {"ids": [info["id"] for info in browser.frame["strips"]]})


def prompts_of(browser):
    """A reference to each request, and its counts."""
    for strip in strips_of(browser):
        counts = zip(
            *(strip["prompts"][name] for name in ("tokens", "cache_read", "cache_write")), strict=True
        )
        for index, each in enumerate(counts):
            yield {"strip": strip["id"], "index": index}, each


def test_each_prompt_has_its_requests_counts_and_selects_it_past_any_filter():
    session = tl.demo()
    view = session.view()
    browser, found = Browser(view), {}
    for prompt, counts in prompts_of(browser):
        view.kinds = ["system"]
        browser.call("reveal_prompt", prompt)
        assert browser.frame["selected_prompt"] == prompt
        found[view.selected] = list(counts)
    assert view.selected in set(view.requests.key)
    table = session.requests.set_index("key")[["input_tokens", "cache_read_tokens", "cache_write_tokens"]]
    assert found == {key: list(row.values()) for key, row in table.to_dict("index").items()}


def test_a_reply_marks_its_prompt_and_a_stale_reference_selects_nothing():
    agent = Agent()
    asked = agent.add("user", "Hello.")
    _, reply = agent.reply("Hello.")
    view = session_of(agent).view()
    browser = Browser(view)
    strip = browser.frame["strips"][0]["id"]
    for stale in ({"strip": strip, "index": 1}, {"strip": strip, "index": -1}, {"strip": -1, "index": 0}):
        browser.call("reveal_prompt", stale)
    assert view.selected is None
    for key, prompt in ((reply, {"strip": strip, "index": 0}), (asked, None)):
        view.selected = key
        assert browser.frame["selected_prompt"] == prompt


def test_abandoned_requests_and_a_log_without_usage_say_so():
    assert strips_of(Browser(session_of(rewound()).view()))[0]["prompts"]["abandoned"] == [1, 2, 3]
    agent = Agent()
    agent.reply("Hello.", tokens=None)
    assert [info["has_prompts"] for info in Browser(session_of(agent).view()).frame["strips"]] == [False]


def test_a_strip_is_sent_again_when_only_a_prompts_size_arrives():
    agent, request = Agent(), Request(key="main/request/0", agent="main")
    agent.add("user", "Hello.")

    def version(usage):
        agent.builder.put_request(replace(request, usage=usage))
        return agent.builder.blocks()[0].version

    unknown, known, with_output = version(Usage()), version(Usage(9)), version(Usage(9, output_tokens=5))
    assert unknown != known == with_output


def test_show_context_goes_both_ways_and_is_optional_in_the_state():
    session = tl.demo()
    view = session.view()
    browser = Browser(view)
    assert view.show_context is False
    assert "show_context" not in view.state

    browser.update(show_context=True)
    assert view.show_context is True
    assert view.state["version"] == 1
    assert session.view(state=view.state).show_context is True

    view.show_context = False
    assert browser.frame["controls"]["show_context"] is False
    assert session.view(state=view.state, show_context=True).show_context is True
    with pytest.raises(tl.TrajledgerError, match="show_context must be one of False, True"):
        session.view(show_context="yes")


def sources_of(browser):
    answers = browser.call("sources", {"ids": [info["id"] for info in browser.frame["strips"]]})
    return [answer["sources"] for answer in answers]


def test_the_lane_has_the_parts_and_the_misses_of_the_tables():
    session = tl.demo()
    table = session.context().set_index("key").loc[:, "system_tokens":]
    order = [
        key for agent in session.agents.agent for key in session.requests.key[session.requests.agent == agent]
    ]
    parts, misses = [], []
    for strip in sources_of(Browser(session.view())):
        misses += [order[len(parts) + index] for index in strip["misses"]]
        parts += strip["parts"]
    assert parts == [None if row.isna().any() else row.tolist() for _, row in table.loc[order].iterrows()]
    assert set(misses) == set(session.cache_misses().key) != set()


def test_a_request_lists_its_largest_items_until_a_compaction_drops_them(tmp_path):
    log = Transcript(tmp_path)
    for chars in (400, 40_000, 4000):
        log.call("cat", "x" * chars)
    log.reply()
    log.compact()
    log.reply()
    session = log.opened()
    browser, calls = Browser(session.view()), session.tools.key
    before, after = (browser.call("context", {"key": key}) for key in session.requests.key[-2:])
    assert [(item["link"]["key"], item["tokens"]) for item in before["largest"][:2]] == [
        (calls[1], 10_000),
        (calls[2], 1000),
    ]
    assert [item["source"] for item in after["largest"]] == ["summary"]
    assert before["parts"] == session.context().loc[3, "system_tokens":].tolist()


def test_unloaded_history_is_unattributed_until_it_is_loaded(tmp_path):
    write_large(tmp_path / "long.jsonl", records=200)
    session = paged(tmp_path / "long.jsonl", 2**15)
    browser = Browser(session.view())
    key = next(point["key"] for row in browser.rows() for point in row["points"])
    partial = browser.call("context", {"key": key})
    assert not browser.frame["history"]["whole"]
    assert (partial["is_whole"], partial["parts"][0]) == (False, 0)
    assert partial["parts"][-1] > 0

    browser.load("all")
    whole = browser.call("context", {"key": key})
    assert whole["is_whole"]
    assert whole["parts"] == session.context().set_index("key").loc[key, "system_tokens":].tolist()


def test_nothing_is_worked_out_unasked_or_again_for_a_known_request(tmp_path, monkeypatch):
    walks, log = [], Transcript(tmp_path)
    monkeypatch.setattr(analysis, "context_of", lambda *args: walks.append(1) or context_of(*args))
    log.reply()
    session = log.opened()
    browser, key = Browser(session.view(show_context=True)), session.requests.key[0]
    assert walks == []
    first = browser.call("context", {"key": key})
    log.prompt("More.")
    log.reply()
    log.opened()
    session.refresh()
    assert (browser.call("context", {"key": key}), walks) == (first, [1])
    assert (len(sources_of(browser)[0]["parts"]), walks) == (2, [1, 1])
