"""A finding in one line of English."""

from ..._model.text import one_line
from ..words import counted, duration, shortened
from .finding import Finding

_MOST_SUBJECT_CHARS = 60
_REASONS = {
    "idle": "after {idle} idle",
    "prompt_changed": "after the prompt or tools changed",
    "model_changed": "after the model changed",
    "unknown": "for no known reason",
}


def title_of(finding: Finding) -> str:
    subject = shortened(finding.subject or "", _MOST_SUBJECT_CHARS)
    call = one_line(f"{finding.name or 'A tool'} {subject}")
    is_request, count = finding.subject is None, finding.count
    if count > 1 and finding.kind in ("stall", "unfinished_call", "failed_subtools"):
        call += f" and {counted(count - 1, 'other call')}"
    match finding.kind:
        case "repeated_failure":
            return f"{call} failed {counted(count, 'time')}"
        case "failed_subtools":
            return f"Every sub-tool call failed: {call}"
        case "repeated_call":
            return f"{call} was called {counted(count, 'time')}"
        case "cache_miss":
            reason = _REASONS[finding.reason or "unknown"].format(idle=_duration(finding.idle_ms))
            return f"The cache lost {finding.tokens:,} tokens {reason}"
        case "oversized_result":
            rereads = f", re-read {counted(count, 'time')}" if count else ""
            return f"{call} returned about {finding.tokens:,} tokens{rereads}"
        case "retry_storm":
            return f"{counted(count, 'attempt')} to call the model failed" + (
                f": {subject}" if subject else ""
            )
        case "stall":
            written = f" to write {counted(finding.tokens, 'token')}" if finding.tokens else ""
            return f"{'A request' if is_request else call} took {_duration(finding.time_ms)}{written}"
        case "unfinished_call":
            return f"{'A request' if is_request else call} never finished"


def _duration(milliseconds: float | None) -> str:
    return "some time" if milliseconds is None else duration(milliseconds)
