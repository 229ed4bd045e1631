"""What a call gave, and whether it failed. Outputs have no error flag."""

import re
from typing import Any, NamedTuple

from ..._model.json_text import parse_json
from ..values import at
from .content import loose_text, text_or_empty
from .shapes import Operation

_HEADER = re.compile(
    # A command that is echoed first can have any number of lines.
    r"(?:Command:(?s:.*?)\n)?"
    r"((?:Chunk ID:|Exit code:|Wall time|Process |Script |Total output lines:|Original token count:)"
    r"(?:[^\n]*\n){1,8}?)Output:\s*"
)
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,20})\r?$", re.MULTILINE)
_ABORTED = re.compile(r"(?:Wall time[^\n]*\n)?aborted(?: by user[^\n]{0,40})?")
_LONGEST_CALL_SECONDS = 10**7

OPERATION_NAMES = {
    **dict.fromkeys(("CommandExecution", "exec_command_end"), "exec_command"),
    **dict.fromkeys(("FileChange", "patch_apply_end"), "apply_patch"),
    **dict.fromkeys(("McpToolCall", "mcp_tool_call_end"), "mcp"),
    **dict.fromkeys(("WebSearch", "web_search_end"), "web_search"),
    "Extension": "extension",
}


class Outcome(NamedTuple):
    text: str
    # Where the text goes on after its header.
    body_at: int = 0
    failure: str | None = None
    aborted: bool = False
    seconds: float | None = None
    meta: Any = None


def outcome_of(text: str) -> Outcome:
    """Only the header is searched: a command may print anything."""
    if header := _HEADER.match(text):
        code = _EXIT_CODE.search(header[1])
        failure = _exit_failure(int(code[1])) if code else _script_failure(text)
        return Outcome(text, header.end(), failure)
    if text.startswith("{") and '"metadata"' in text:
        match parse_json(text):
            case {"metadata": {"exit_code": code} as meta} as wrapper:
                seconds = meta.get("duration_seconds")
                is_timed = type(seconds) in (int, float) and 0 <= seconds < _LONGEST_CALL_SECONDS
                text = text_or_empty(wrapper.get("output"))
                return Outcome(text, 0, _exit_failure(code), False, seconds if is_timed else None, meta)
    return Outcome(text, 0, _script_failure(text), _ABORTED.fullmatch(text) is not None)


def failure_of(operation: Operation) -> str | None:
    if failure := _exit_failure(operation.exit_code):
        return failure
    result = operation.result
    if OPERATION_NAMES.get(operation.type) == "mcp":
        answer = at(result, "Ok") or result
        if error := at(result, "Err") or at(operation.error, "message") or operation.error:
            return text_or_empty(error)
        if at(answer, "isError") is True or at(answer, "is_error") is True:
            return "the tool reported an error"
    return "failed" if operation.success is False or operation.status == "failed" else None


def described(value: Any) -> tuple[str, str, str]:
    """The name, arguments and result of a script's operation, from all the fields of its event."""
    name, invocation = OPERATION_NAMES.get(value.get("type"), "operation"), value.get("invocation") or value
    if name == "mcp":
        answer = at(value, "result", "Ok") or value.get("result")
        name = f"mcp__{at(invocation, 'server')}__{at(invocation, 'tool')}"
        result = loose_text(at(answer, "content")) or text_or_empty(answer or value.get("error"))
        return name, text_or_empty(at(invocation, "arguments")), result
    asked = next(filter(None, map(value.get, ("command", "changes", "action", "query"))), None)
    if isinstance(asked, list) and len(asked) == 3 and asked[1] in ("-lc", "-c"):
        asked = asked[2]
    printed = text_or_empty(value.get("stdout")) + text_or_empty(value.get("stderr"))
    result = text_or_empty(value.get("aggregated_output")) or printed or text_or_empty(value.get("results"))
    return name, text_or_empty(asked), result


def _exit_failure(code: Any) -> str | None:
    return f"exit code {code}" if type(code) is int and code else None


def _script_failure(text: str) -> str | None:
    return "the script failed" if text.startswith("Script failed") else None
