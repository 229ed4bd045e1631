"""Estimates, lower bounds and counts that a log cannot give say so."""

from tests.handmade import Agent, session_of
from tests.support import T0, Browser


def test_only_sums_with_an_inexact_part_are_marked():
    agent = Agent()
    first, _ = agent.reply("Exact.", start=T0, end=T0 + 5)
    second, _ = agent.reply("Cut.", start=T0 + 10, end=T0 + 15, estimated=True, output_is_lower_bound=True)
    third, _ = agent.reply("Exact again.")
    agent.call(third, "a", start=T0 + 20, end=T0 + 25, estimated=True)
    view = session_of(agent).view()
    browser = Browser(view)

    def doubts():
        return [
            browser.frame["totals"][n] for n in ("lower_bounds", "model_is_estimated", "tools_are_estimated")
        ]

    assert doubts() == [1, True, True]
    facts = [browser.detail(key)["request"] for key in (first, second, third)]
    assert [each["output_estimate"] for each in facts] == [None, 1, None]
    assert [each["cumulative_output_estimate"] for each in facts] == [None, 2, 3]
    assert facts[1]["ttft_ms"] is None
    text = view.to_markdown()
    assert ("at least 3 output tokens" in text, text.count("≥ 1 tokens out")) == (True, 1)
    view.show([first])
    assert doubts() == [0, False, False]
    assert "≥" not in view.to_markdown()
    assert "at least" not in view.to_markdown()


def test_counts_that_the_log_cannot_give_are_not_zero():
    agent = Agent()
    agent.call(None, "a")
    agent.builder.unknown |= {"requests", "tool_errors"}
    view = session_of(agent).view()
    assert Browser(view).frame["agents"][0]["unknown"] == ["requests", "tool_errors"]
    assert "0 turns · 1 tool call · requests not recorded · tool failures not recorded" in view.to_markdown()
