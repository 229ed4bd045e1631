"""Which format a single entry is of, to tell logs that were joined. It imports no reader."""

from .._model.json_text import parse_json


def format_of(line: bytes) -> str | None:
    """None for an entry that has no sure sign."""
    match entry := parse_json(line):
        case {"uuid": _, "systemPayload": _} | {"uuid": _, "message": {"parts": _}}:
            return "qwen-code"
        case (
            {"sessionId": _, "type": _, "message": {"content": _}}
            | {"sessionId": _, "userType": _}
            | {
                "sessionId": _,
                "type": "mode" | "permission-mode" | "last-prompt" | "custom-title" | "ai-title",
            }
            | {"type": "summary" | "file-history-snapshot" | "queue-operation"}
        ):
            return "claude-code"
        case {"session_id": _, "type": "system" | "user" | "assistant" | "result"} if (
            "sessionId" not in entry
        ):
            return "claude-stream"
        case {"type": "session_meta" | "response_item" | "event_msg", "payload": _} | {
            "record_type": "state"
        }:
            return "codex"
        case {"type": "thread.started" | "item.completed" | "turn.completed"} if "data" not in entry:
            return "codex-stream"
        case {"type": "init", "session_id": _, "model": _} | {
            "type": "tool_use",
            "tool_id": _,
            "timestamp": _,
        }:
            return "gemini-stream"
        case {"type": "session", "cwd": _, "timestamp": _} | {"type": "message", "parentId": _, "message": _}:
            return "pi"
        case {"type": "session", "createdAt": _} | {"type": "turn/start" | "turn/end", "data": _}:
            return "dsh"
        case {"type": "session.start" | "user.message" | "assistant.message", "data": _}:
            return "copilot-cli"
        case {"sessionId": _, "projectHash": _} | {"type": "gemini"} | {"$set": _}:
            return "gemini-cli"
        case {"role": _, "message": {"content": _}}:
            return "cursor"
        case {"resourceSpans": _} | {"context": {"trace_id": _}}:
            return "otlp"
        case {"type": "meta", "meta": {"schema_version": _}} | {"schema_version": _, "steps": _}:
            return "atif"
        case {"type": "trajectory", "format": "trajledger"}:
            return "ndjson"
        case {"type": "trajectory" | "complete", "entries": _, "capturedAt": _}:
            return "sciencediscovery"
        case {"info": {"id": _}, "messages": _}:
            return "opencode"
        case {"trajectory_format": _, "messages": _}:
            return "mini-swe-agent"
        case {"role": _, "content": _} | {"messages": list()} if not {"type", "sessionId"} & entry.keys():
            return "chat"
    return None
