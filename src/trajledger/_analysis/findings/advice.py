"""What to do about a finding, by its kind and reason."""

from ..words import dollars, duration, say

ADVICE = {
    "repeated_failure": "Fix the first error, and tell the agent to change course after two failures.",
    "repeated_failure:job": "Put the command that works, or what it needs, into the agent's instructions.",
    "repeated_failure:error": "Remove the cause of the error, or warn of it in the agent's instructions.",
    "repeated_call": "Tell the agent to reuse the result, or to wait until there is news.",
    "repeated_call:poll": "Have the agent wait longer in each call, or until the job ends.",
    "failed_subtools": "Fix the first error, and make the script fail when its commands do.",
    "retry_storm": "Check the provider's status and your rate limit, or set a fallback model.",
    "unfinished_call": "Check whether its work was done, and give it a timeout.",
    "stall": "Find what it waited for, then narrow it or run it in the background.",
    "stall:timeout": "Make it non-interactive, narrow it, or run it in the background.",
    "stall:request": "The provider was slow. Set a shorter request timeout, or a fallback model.",
    "stall:prompt": "Time the hooks that run on each prompt. If they are quick, the provider was slow.",
    "oversized_result": "Filter the output, or write it to a file and search that.",
    "oversized_result:read": "Have the agent search first and read a range of lines, or split the file.",
    "oversized_result:agent": "Ask the sub-agent for a short report, with the details in a file.",
    "reread_file": "Have the agent read it once and keep notes, or split the file.",
    "broken_tool": "Repair or remove the tool, so that the agent stops working around it.",
    "hidden_test_failure": "Use set -o pipefail and keep the whole output in a file, so that failures show.",
    "failing_tests": "Run them before you merge. A hook can keep a turn from ending until they pass.",
    "undone_edit": "Agree on the approach before the agent edits, for example with a plan.",
    "same_correction": "Put the rule into the agent's instructions, so that nobody has to say it again.",
    "same_correction:unfixed": "Give the agent a check that shows the fault, so that it can test its fix.",
    "cache_miss:idle": "Compact before a break, or start afresh. A 5-minute cache can get an hour.",
    "cache_miss:prompt_changed": "Load tools at the start, not by a tool search, and keep one system prompt.",
    "cache_miss:model_changed": "Change models after a compaction, or give the other model a sub-agent.",
    "cache_miss:resumed": "Keep the agent running, or compact before you leave it.",
    "cache_miss:history_trimmed": "Compact or start afresh before the context fills up.",
    "cache_miss:thinking_changed": "Keep one thinking setting. Slash commands and plans may change it.",
    "cache_miss:skill": "Load skills while the context is small, or run them in a sub-agent.",
    "cache_miss:many_calls": "Tell the agent to make fewer than seven calls at once.",
    "cache_miss:reasoning_dropped": "Compact after a long turn, before you send the next prompt.",
    "cache_miss:mode_changed": "Change modes while the context is small, or after a compaction.",
    "cache_miss:rerouted": "Send a stable cache key, and avoid gateways that spread a session over servers.",
    "cache_miss:unknown": "Look for a hook or proxy that changes the prompt. Some caches miss at random.",
}


def advice_on(kind: str, reason: str | None) -> str:
    return say(ADVICE.get(f"{kind}:{reason}") or ADVICE[kind])


def saving_text(time_ms: float | None, usd: float | None, time_sign: str, cost_sign: str) -> str:
    """What follows the advice."""
    amounts = [time_ms and time_sign + duration(time_ms), usd and cost_sign + dollars(usd)]
    saved = say(" and ").join(each for each in amounts if isinstance(each, str))
    return saved and say(" That would save {}.", saved)
