"""A finding in one line."""

from ..._model.text import one_line
from ..words import counted, duration, say, shortened
from .finding import Finding

_MOST_SUBJECT_CHARS = 60
_REASONS = {
    "idle": "after idle gaps",
    "prompt_changed": "after the tools or the system prompt changed",
    "model_changed": "after the model changed",
    "resumed": "after the session was resumed",
    "history_trimmed": "after the harness trimmed the history",
    "thinking_changed": "after the thinking setting changed",
    "skill": "as a skill began or ended",
    "many_calls": "after many calls at once",
    "reasoning_dropped": "as a new turn dropped earlier reasoning",
    "mode_changed": "after the working mode changed",
    "rerouted": "probably as a request reached another server",
    "unknown": "for no known reason",
}


def title_of(finding: Finding) -> str:
    subject = shortened(finding.subject or "", _MOST_SUBJECT_CHARS)
    call, count = one_line(f"{finding.name or say('A tool')} {subject}"), finding.count
    times, often = counted(count, "time"), say(" ({:,} times)", count) * (count > 1)
    if finding.subject is None:
        calls = counted(count, "request") if count > 1 else say("A request")
    else:
        calls = call + say(" and {}", counted(count - 1, "other call")) * (count > 1)
    match finding.kind:
        case "repeated_failure" if finding.reason == "job":
            title = say("One job failed {} in several commands: {}", times, subject)
        case "repeated_failure" if finding.reason == "error":
            title = say("The same error came {}: {}", times, call)
        case "repeated_failure":
            title = say("{} failed {}", call, times)
        case "failed_subtools":
            title = say("Every sub-tool call failed: {}", calls)
        case "repeated_call":
            title = say("{} was called {}", call, times)
        case "cache_miss":
            idle = finding.idle_ms and say("after {} idle", duration(finding.idle_ms))
            reason = idle or say(_REASONS[finding.reason or ""])
            title = say("The cache lost {:,} tokens {}", finding.tokens, reason) + often
        case "oversized_result":
            rereads = (
                say(", which stayed in {}", counted(finding.rereads, "later prompt"))
                if finding.rereads
                else ""
            )
            title = say("{} returned about {:,} tokens", calls, finding.tokens) + rereads
        case "retry_storm":
            # The later ones may have failed for other causes.
            first = say(": the first with {}", subject) * bool(subject)
            title = say("{} to call the model failed", counted(count, "attempt")) + first
        case "stall":
            title = f"{calls} {_slowness(finding)}"
        case "unfinished_call":
            title = say("{} never finished", calls)
        case "reread_file":
            title = say("{} was read {}", subject, times)
        case "broken_tool":
            title = say("A tool does not work: {} failed", calls)
        case "hidden_test_failure":
            title = say("Tests failed behind a pipe{}: {}", often, subject)
        case "failing_tests":
            turns = counted(count, "turn") if count > 1 else say("A turn")
            title = say("{} ended on failing tests: {}", turns, subject)
        case "undone_edit":
            title = say("{} were undone", calls) if count > 1 else say("{} was undone", calls)
        case "same_correction" if finding.reason == "unfixed":
            title = say("A fix did not work{}: {}", often, subject)
        case "same_correction":
            title = say("A correction had to be repeated{}: {}", often, subject)
    return title


def _slowness(stall: Finding) -> str:
    took = say("some time") if stall.time_ms is None else duration(stall.time_ms)
    if stall.reason == "timeout":
        return (
            say("timed out, and took {} in all", took) if stall.count > 1 else say("timed out after {}", took)
        )
    if stall.reason == "prompt":
        return say("took {} to begin on a prompt", took)
    if stall.usual_ms is not None:
        return say("took {}, against a usual {}", took, duration(stall.usual_ms))
    if stall.tokens:
        return say("took {} to write {}", took, counted(stall.tokens, "token"))
    return say("took {}", took)
