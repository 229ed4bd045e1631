"""What a call gave, and how it ended. Outputs have no error flag."""

import re
from itertools import chain
from typing import Any

from ..._model.entities import Status
from ..._model.json_text import as_text, parse_json
from ..._model.payload import Failure
from ..._model.text import PREVIEW_CHARS, preview
from ..core.messages import Block, Message, text_of
from ..values import Json, at, count, exit_code, items, string, text, word
from ..work.outputs import printed_in
from ..work.people import choices_in

OPERATIONS = {
    **dict.fromkeys(("CommandExecution", "exec_command_end"), "exec_command"),
    **dict.fromkeys(("FileChange", "patch_apply_end"), "apply_patch"),
    **dict.fromkeys(("McpToolCall", "mcp_tool_call_end"), "mcp"),
    **dict.fromkeys(("WebSearch", "web_search_end"), "web_search"),
    "Extension": "extension",
}

_HEADER = re.compile(
    # A command that is echoed first can have any number of lines.
    r"(?:Command:(?s:.*?)\n)?"
    r"((?:Chunk ID:|Exit code:|Wall time|Process |Script |Total output lines:|Original token count:)"
    r"(?:[^\n]*\n){1,8}?)Output:\s*"
)
_EXIT_CODE = re.compile(r"(?:Exit code:|Process exited with code) (-?\d{1,20})\r?\n")
_WALL_TIME = re.compile(r"Wall time: (\d{1,7}(?:\.\d+)?) seconds")
# The harness did not run the call, or could not.
_REFUSED = re.compile(
    r"apply_patch verification failed|failed to parse function arguments:|unsupported (?:custom tool )?call:"
    r"|(?:patch|exec command) rejected:|(?:exec_command|write_stdin) failed(?::| for `)|execution error:"
    r"|failed in sandbox|approval policy is |Rejected\(|rejected by configuration|tool call error:"
    r"|automatic approval review denied|collab (?:(?:spawn|tool) failed:|manager unavailable)"
    r"|agent with id \S+ (?:not found|is closed)|Agent depth limit reached|unable to (?:locate|process) image"
    r"|image path `|resources/[\w/]+ failed:|\w+ is (?:unavailable in \w+ mode|not allowed because you)"
)
# A person did not let it run, or stopped it.
_STOPPED = re.compile(
    r"(?:Wall time[^\n]*\n)?aborted(?: by user[^\n]{0,40})?"
    r"|(?:exec command |patch )?rejected by user|user (?:rejected|cancelled) MCP tool call"
)
# The same, as the cause at the end of an error.
_STOPPED_CAUSE = re.compile(r"(?:Rejected\(\W+|\n)(?:exec command |patch )?rejected by user\W*$")
_LONGEST_CALL_SECONDS = 10**7


def result_of(blocks: list[Block], item: Json) -> Message:
    """Only the header is searched: a command may print anything."""
    result = Message("tool", blocks=blocks, call_id=string(item.get("call_id")), is_part=True, raw=item)
    said, body_at, code, seconds = text_of(blocks), 0, None, None
    if header := _HEADER.match(said):
        body_at, code = header.end(), (exited := _EXIT_CODE.search(header[1])) and int(exited[1])
    elif said.startswith("{") and '"metadata"' in said:
        match parse_json(said):
            case {"metadata": {"exit_code": code} as meta} as wrapper:
                said, seconds = as_text(wrapper.get("output")) or "", meta.get("duration_seconds")
                result.blocks, result.meta = [Block("text", said)], meta
    if code is not None:
        result.exit_code = exit_code(code)
        if code:
            _fail(result, _exit_failure(code))
    elif _STOPPED.fullmatch(said):
        result.status, body_at = "cancelled", said.find("\n") + 1
    elif _REFUSED.match(said) or said.startswith("Script failed"):
        if _STOPPED_CAUSE.search(said[-100:]):
            result.status = "cancelled"
        else:
            _fail(result, "the script failed" if said.startswith("Script") else preview(said))
    if seconds is not None and isinstance(seconds, int | float) and 0 <= seconds < _LONGEST_CALL_SECONDS:
        result.duration_ms = seconds * 1000
    # Up to a line's end, as JSON must be whole.
    stop = said.find("\n", body_at + 8 * PREVIEW_CHARS) + 1 or None
    body = "; ".join(answers_in(said)) or printed_in(said[body_at:stop], header[1] if header else "")
    result.preview = body if body and not body.isspace() else str(result.failure or "")
    return result


def answers_in(output: str) -> list[str]:
    """To `request_user_input`: what a person picked or wrote."""
    return list(chain(*choices_in(parse_json(output)))) if output.startswith('{"answers"') else []


def own_time(result: Message) -> float | None:
    """How long the tool says that it ran. A script's time is not its own, and is written otherwise."""
    timed = (header := _HEADER.match(text_of(result.blocks))) and _WALL_TIME.search(header[1])
    return float(timed[1]) * 1000 if timed else result.duration_ms


def operation_of(operation: Json, name: str) -> Message:
    """Finished work, which ends a call or is part of a script. `name` and `preview` are its event's."""
    kind, is_declined = string(operation.get("type")), operation.get("status") == "declined"
    tool, arguments, result = _described(family := OPERATIONS.get(kind or ""), operation)
    call = Block("call", arguments, tool, word(operation, "call_id", "id", "event_id"))
    message = Message("subtool", blocks=[call, Block("text", result)], name=preview(name), is_part=True)
    message.preview, message.raw = (kind or "") if name == "item_completed" else None, operation
    if (seconds := count(operation, "duration", "secs")) is not None and seconds < _LONGEST_CALL_SECONDS:
        message.duration_ms = seconds * 1000 + (count(operation, "duration", "nanos") or 0) / 1e6
    message.exit_code = None if is_declined else exit_code(operation.get("exit_code"))
    failure = _failure_of(operation, family == "mcp")
    if is_declined and _REFUSED.match(result):
        _fail(message, preview(result))
    elif is_declined:
        message.status, message.duration_ms = "cancelled", 0
    elif _STOPPED.fullmatch(failure or ""):
        message.status = "cancelled"
    else:
        _fail(message, failure)
    return message


def final_status(known: Status, told: Status, is_output: bool) -> Status:
    """An output says best why a call did not run. An end event adds a failure, unless a person stopped it."""
    if told == "ok":
        return "ok" if is_output and known == "unfinished" else known
    return told if is_output or known in ("ok", "unfinished") else known


def _fail(message: Message, failure: str | None) -> None:
    if failure:
        message.status, message.failure = "error", Failure(message=failure)


def _failure_of(operation: Json, is_mcp: bool) -> str | None:
    if failure := _exit_failure(operation.get("exit_code")):
        return failure
    if is_mcp:
        result, error = operation.get("result"), operation.get("error")
        if error := at(result, "Err") or at(error, "message") or error:
            return as_text(error)
        answer = at(result, "Ok") or result
        if at(answer, "isError") is True or at(answer, "is_error") is True:
            return "the tool reported an error"
    return "failed" if operation.get("success") is False or operation.get("status") == "failed" else None


def _described(tool: str | None, operation: Json) -> tuple[str | None, str, str]:
    """Its name, arguments and result. It has no name unless a script can run it."""
    if tool == "mcp":
        asked, answer = operation.get("invocation") or operation, operation.get("result")
        answer = at(answer, "Ok") or answer
        said = "\n".join(filter(None, (text(part, "text") for part in items(answer, "content"))))
        name = preview(f"mcp__{at(asked, 'server')}__{at(asked, 'tool')}")
        return name, _text(at(asked, "arguments")), said or _text(answer or operation.get("error"))
    asked = next(filter(None, map(operation.get, ("command", "changes", "action", "query"))), None)
    if isinstance(asked, list) and len(asked) == 3 and asked[1] in ("-lc", "-c"):
        asked = asked[2]
    printed = _text(operation.get("stdout")) + _text(operation.get("stderr"))
    result = operation.get("aggregated_output") or printed or operation.get("results")
    return tool, _text(asked), _text(result)


def _text(value: Any) -> str:
    return as_text(value) or ""


def _exit_failure(code: Any) -> str | None:
    return f"exit code {code}" if type(code) is int and code else None
