"""What the kernel gives the Overview's context lane."""

import pytest
from msgspec.structs import replace

import trajledger as tl
from tests.handmade import Agent, rewound, session_of
from tests.support import Browser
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
