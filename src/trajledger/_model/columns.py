"""The declared columns of every table, in order, with their dtypes. docs/tables.md explains each."""

from .entities import TOKEN_FIELDS

TEXT, COUNT, FLAG, MILLISECONDS, TIME = "string", "Int64", "boolean", "Float64", "datetime64[us, UTC]"

KEYS, DOLLARS, SHARE = "object", "Float64", "Float64"

_SPAN = {"start": TIME, "end": TIME, "duration_ms": MILLISECONDS}
_TOKENS = dict.fromkeys(TOKEN_FIELDS, COUNT)
_SUMS = {"requests": COUNT, "tool_calls": COUNT, "tool_errors": COUNT, **_TOKENS}
_OUTPUT_BOUND = {"output_is_lower_bound": FLAG, "output_tokens_estimate": COUNT}
_COST_BOUND = {"cost_is_lower_bound": FLAG, "cost_usd_estimate": DOLLARS}

RECORDS = {
    "key": TEXT, "agent": TEXT, "run": TEXT, "turn": COUNT, "seq": COUNT, "request": TEXT, "parent": TEXT,
    "kind": TEXT, "name": TEXT, "preview": TEXT, "result_preview": TEXT, "status": TEXT, **_SPAN,
    "timing": TEXT, "inherited": FLAG, "branch": TEXT,
}  # fmt: skip
REQUESTS = {
    "key": TEXT, "number": COUNT, "agent": TEXT, "run": TEXT, "turn": COUNT, "purpose": TEXT,
    "provider": TEXT, "model": TEXT, "status": TEXT, "attempts": COUNT, **_SPAN, "ttft_ms": MILLISECONDS,
    "decode_ms": MILLISECONDS, **_TOKENS, "stop_reason": TEXT, "error": TEXT, "timing": TEXT,
    "output_is_lower_bound": FLAG, "response_id": TEXT, "branch": TEXT, "service_tier": TEXT,
    "git_branch": TEXT, "output_tokens_estimate": COUNT,
}  # fmt: skip
TOOLS = {
    "key": TEXT, "agent": TEXT, "turn": COUNT, "request": TEXT, "parent": TEXT, "kind": TEXT, "name": TEXT,
    "call_id": TEXT, "status": TEXT, **_SPAN, "result_chars": COUNT, "preview": TEXT, "result_preview": TEXT,
    "timing": TEXT, "branch": TEXT, "wait_ms": MILLISECONDS, "action": TEXT, "target": TEXT,
    "exit_code": COUNT,
}  # fmt: skip
TURNS = {
    "agent": TEXT, "run": TEXT, "turn": COUNT, "prompt": TEXT, "status": TEXT, "outcome": TEXT,
    **_SPAN, **_SUMS, "keys": KEYS, "cost_usd": DOLLARS, **_OUTPUT_BOUND, **_COST_BOUND,
}  # fmt: skip
AGENTS = {
    "agent": TEXT, "label": TEXT, "parent": TEXT, "spawned_by": TEXT, "turns": COUNT, **_SPAN, **_SUMS,
    **_OUTPUT_BOUND,
}  # fmt: skip
_PLACE = {"key": TEXT, "agent": TEXT, "turn": COUNT, "start": TIME}
_NAMED = {"key": TEXT, "agent": TEXT, "kind": TEXT, "name": TEXT}
EDITS = {**_PLACE, "path": TEXT, "change": TEXT, "added": COUNT, "removed": COUNT}
FILES = {"path": TEXT, "reads": COUNT, "edits": COUNT, "added": COUNT, "removed": COUNT, "keys": KEYS}
INTERVENTIONS = {**_PLACE, "kind": TEXT, "text": TEXT}
TEXTS = {**_NAMED, "text": TEXT, "reasoning": TEXT, "arguments": TEXT, "result": TEXT}
HITS = {**_NAMED, "start": TIME, "field": TEXT, "snippet": TEXT}
CONTEXT = {
    "key": TEXT, "number": COUNT, "agent": TEXT, "turn": COUNT, "start": TIME, "input_tokens": COUNT,
    "system_tokens": COUNT, "user_tokens": COUNT, "injected_tokens": COUNT, "reply_tokens": COUNT,
    "result_tokens": COUNT, "summary_tokens": COUNT, "unattributed_tokens": COUNT,
}  # fmt: skip
TOOL_COSTS = {
    "key": TEXT, "agent": TEXT, "turn": COUNT, "name": TEXT, "preview": TEXT, "start": TIME,
    "result_chars": COUNT, "tokens": COUNT, "rereads": COUNT, "cost_usd": DOLLARS, "first_read_usd": DOLLARS,
    "reread_usd": DOLLARS,
}  # fmt: skip
CACHE_MISSES = {
    "key": TEXT, "agent": TEXT, "turn": COUNT, "model": TEXT, "start": TIME, "lost_tokens": COUNT,
    "cost_usd": DOLLARS, "reason": TEXT, "idle_ms": MILLISECONDS, "previous": TEXT,
}  # fmt: skip
COMPACTION_COSTS = {
    "key": TEXT, "agent": TEXT, "turn": COUNT, "kind": TEXT, "start": TIME, "tokens_before": COUNT,
    "tokens_after": COUNT, "refill_tokens": COUNT, "cost_usd": DOLLARS, "request_usd": DOLLARS,
    "refill_usd": DOLLARS, "next_request": TEXT, **_COST_BOUND,
}  # fmt: skip
TIME_SPLIT = {"part": TEXT, "duration_ms": MILLISECONDS, "share": SHARE, "keys": KEYS}
FINDINGS = {
    "kind": TEXT, "title": TEXT, "start": TIME, "end": TIME, "keys": KEYS, "time_ms": MILLISECONDS,
    "cost_usd": DOLLARS, "agent": TEXT, "count": COUNT, "cause": TEXT, "advice": TEXT,
    "saving_ms": MILLISECONDS, "saving_usd": DOLLARS, "cost_is_lower_bound": FLAG,
}  # fmt: skip
DISCOVERED = {
    "format": TEXT, "session": TEXT, "title": TEXT, "cwd": TEXT, "start": TIME, "modified": TIME,
    "size_bytes": COUNT, "path": TEXT,
}  # fmt: skip
PROBLEMS = {"file": TEXT, "position": COUNT, "cause": TEXT}
ANNOTATIONS = {
    "key": TEXT, "label": TEXT, "note": TEXT, "author": TEXT, "time": TIME, "until": TEXT, "keys": KEYS,
    "found": FLAG,
}  # fmt: skip
