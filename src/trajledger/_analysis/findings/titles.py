"""A finding in one line of English."""

from ..._model.text import one_line
from ..words import counted, duration, shortened
from .finding import Finding

_MOST_SUBJECT_CHARS = 60
_REASONS = {
    "idle": "after idle gaps",
    "prompt_changed": "after the prompt or tools changed",
    "model_changed": "after the model changed",
    "resumed": "after the session was resumed",
    "history_trimmed": "after the harness trimmed the history",
    "thinking_changed": "after the thinking setting changed",
    "skill": "as a skill began or ended",
    "unknown": "for no known reason",
}


def title_of(finding: Finding) -> str:
    subject = shortened(finding.subject or "", _MOST_SUBJECT_CHARS)
    call, count = one_line(f"{finding.name or 'A tool'} {subject}"), finding.count
    times, often = counted(count, "time"), f" ({count:,} times)" * (count > 1)
    if finding.subject is None:
        calls = counted(count, "request") if count > 1 else "A request"
    else:
        calls = call + f" and {counted(count - 1, 'other call')}" * (count > 1)
    match finding.kind:
        case "repeated_failure":
            title = f"{call} failed {times}"
        case "failed_subtools":
            title = f"Every sub-tool call failed: {calls}"
        case "repeated_call":
            title = f"{call} was called {times}"
        case "cache_miss":
            idle = finding.idle_ms and f"after {duration(finding.idle_ms)} idle"
            title = (
                f"The cache lost {finding.tokens:,} tokens {idle or _REASONS[finding.reason or '']}{often}"
            )
        case "oversized_result":
            rereads = f", re-read {counted(finding.rereads, 'time')}" if finding.rereads else ""
            title = f"{calls} returned about {finding.tokens:,} tokens{rereads}"
        case "retry_storm":
            title = f"{counted(count, 'attempt')} to call the model failed" + f": {subject}" * bool(subject)
        case "stall":
            title = f"{calls} {_slowness(finding)}"
        case "unfinished_call":
            title = f"{calls} never finished"
        case "reread_file":
            title = f"{subject} was read {times}"
        case "broken_tool":
            title = f"A tool does not work: {calls} failed"
        case "hidden_test_failure":
            title = f"Tests failed behind a pipe{often}: {subject}"
        case "failing_tests":
            title = f"{counted(count, 'turn') if count > 1 else 'A turn'} ended on failing tests: {subject}"
        case "undone_edit":
            title = f"{calls} {'were' if count > 1 else 'was'} undone"
        case "same_correction":
            title = f"A correction had to be repeated{often}: {subject}"
    return title


def _slowness(stall: Finding) -> str:
    took = "some time" if stall.time_ms is None else duration(stall.time_ms)
    if stall.reason == "timeout":
        return f"timed out after {took}"
    if stall.usual_ms is not None:
        return f"took {took}, against a usual {duration(stall.usual_ms)}"
    return f"took {took}" + (f" to write {counted(stall.tokens, 'token')}" if stall.tokens else "")
