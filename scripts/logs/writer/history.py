"""Rewriting a session's history: pruning and compaction."""

from .conversation import MODEL, PROVIDER
from .log import Log
from .parts import Json, text
from .surface import Entry


def _shadowed(entries: list[Entry]) -> Json:
    return {
        "shadowedRange": {"start": entries[0].seq, "end": entries[-1].seq},
        "shadowedSeqs": [entry.seq for entry in entries],
        "shadowedTokenCount": sum(entry.tokens for entry in entries),
    }


def prune(log: Log, shortened: str) -> None:
    """Replace the largest tool result in the model's input."""
    entries = log.surface.entries
    entry = max((entry for entry in entries if entry.role == "tool"), key=lambda entry: entry.tokens)
    log.wait(log.between(5, 30))
    log.event("compaction/prune", _shadowed([entry]))
    data = log.result_data(entry.call_id, shortened, None)
    data["turn"], data["step"] = entry.place
    at = entries.index(entry)
    log.replace("tool/result", data, [text(shortened)], at, at)


def compact(
    log: Log, summary: str, *, keep: int = 1, command: bool = False, error: str | None = None
) -> None:
    """Summarise all that precedes the last `keep` replies. `command` is /compact, between turns."""
    ids: Json = {"compactionId": log.uuid()}
    if command:
        ids["sourceCommandId"] = f"cmd-{log.seq}"
        run = {"commandId": ids["sourceCommandId"], "name": "compact", "args": "", "source": {"kind": "user"}}
        log.event("command/run", run)
    bracket = {**ids, "turn": None if command else log.place["turn"]}
    log.wait(log.between(5, 30))
    start = log.event("compaction/start", bracket)
    log.tally["requests"] += 1
    log.flush()
    log.wait(log.between(900, 1600) + 5 * len(summary))
    if error is None:
        _checkpoint(log, summary, keep, ids, start)
    log.event("compaction/end", {**bracket, **({"error": error} if error else {})})
    if command:
        outcome = {"kind": "error" if error else "success", "text": error or "History summarised."}
        log.event("command/done", {"commandId": ids["sourceCommandId"], **outcome})


def _checkpoint(log: Log, summary: str, keep: int, ids: Json, start: int) -> None:
    entries = log.surface.entries
    first = 1 if log.version >= 3 else 0  # the system prompt stays
    replies = [at for at, entry in enumerate(entries) if entry.role == "assistant"]
    stop = replies[-keep] if keep else len(entries)
    content = [text(summary)]
    instruction = 400  # tokens that the summariser is sent and the log leaves out
    size = log.surface.fixed + sum(entry.tokens for entry in entries[:stop]) + instruction
    log.tally["requests_with_usage"] += 1
    call = {"provider": PROVIDER, "model": MODEL, "maxTokens": 8192, "usage": log.usage(size, content)}
    output = {"summary": content, "rawOutput": content, "llmStreamCall": True}
    seq = log.event("compaction/summary", {**ids, **output, **_shadowed(entries[first:stop]), **call})
    wrapped = [text("Earlier work, in brief:\n<compacted-summary>"), *content, text("</compacted-summary>")]
    message = log.message("user", wrapped, {"kind": "compact-checkpoint", **ids})
    log.replace("user/message", message, wrapped, first, stop - 1, (start, seq))
