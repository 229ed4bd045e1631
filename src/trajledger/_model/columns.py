"""The declared columns of every table, in order, with their dtypes. docs/tables.md explains each."""

from .entities import TOKEN_FIELDS

TEXT, COUNT, FLAG, MILLISECONDS, TIME = "string", "Int64", "boolean", "Float64", "datetime64[us, UTC]"

_SPAN = {"start": TIME, "end": TIME, "duration_ms": MILLISECONDS}
_TOKENS = dict.fromkeys(TOKEN_FIELDS, COUNT)
_SUMS = {"requests": COUNT, "tool_calls": COUNT, "tool_errors": COUNT, **_TOKENS}

RECORDS = {
    "key": TEXT, "agent": TEXT, "run": TEXT, "turn": COUNT, "seq": COUNT, "request": TEXT, "parent": TEXT,
    "kind": TEXT, "name": TEXT, "preview": TEXT, "result_preview": TEXT, "status": TEXT, **_SPAN,
    "timing": TEXT, "inherited": FLAG, "branch": TEXT,
}  # fmt: skip
REQUESTS = {
    "key": TEXT, "number": COUNT, "agent": TEXT, "run": TEXT, "turn": COUNT, "purpose": TEXT,
    "provider": TEXT, "model": TEXT, "status": TEXT, "attempts": COUNT, **_SPAN, "ttft_ms": MILLISECONDS,
    "decode_ms": MILLISECONDS, **_TOKENS, "stop_reason": TEXT, "error": TEXT, "timing": TEXT,
    "output_is_lower_bound": FLAG, "response_id": TEXT, "branch": TEXT,
}  # fmt: skip
TOOLS = {
    "key": TEXT, "agent": TEXT, "turn": COUNT, "request": TEXT, "parent": TEXT, "kind": TEXT, "name": TEXT,
    "call_id": TEXT, "status": TEXT, **_SPAN, "result_chars": COUNT, "preview": TEXT, "result_preview": TEXT,
    "timing": TEXT, "branch": TEXT,
}  # fmt: skip
TURNS = {
    "agent": TEXT, "run": TEXT, "turn": COUNT, "prompt": TEXT, "status": TEXT, "outcome": TEXT,
    **_SPAN, **_SUMS,
}  # fmt: skip
AGENTS = {"agent": TEXT, "label": TEXT, "parent": TEXT, "spawned_by": TEXT, "turns": COUNT, **_SPAN, **_SUMS}
DISCOVERED = {
    "format": TEXT, "session": TEXT, "title": TEXT, "cwd": TEXT, "start": TIME, "modified": TIME,
    "size_bytes": COUNT, "path": TEXT,
}  # fmt: skip
PROBLEMS = {"file": TEXT, "position": COUNT, "cause": TEXT}
