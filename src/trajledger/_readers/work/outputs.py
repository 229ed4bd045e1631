"""What a tool itself gave, without the words and tags that a harness puts around it."""

import re
from typing import Any, NamedTuple

from ..._model.json_text import parse_json
from ..values import at, fields, string, text

# By Harbor's converter for Claude Code.
_APPENDED = re.compile(r"\n\n\[(?:metadata\] \{|stdout\]\n)")
_ADDED_TAGS = ("system-reminder", "usage", "bash_metadata", "shell_metadata", "task_metadata")
_ENVELOPE = re.compile(
    r"(?:<task id=[^>]*>\n|task_id: [^\n]*\n\n)?"
    r"<(tool_use_error|persisted-output|error|file|task_result|untrusted_context|subagent|skill_content)"
    r"(?: (?:sessionID|name)=[^>]*)?>\n?"
    # Facts in tags of their own may come first.
    r"|(?:<(?:path|type|returncode|retrieval_status|task_id|task_type|status|exit_code)>[^<]*</\w+>\s*)+"
    r"<(content|output|entries)>\n?"
)
_HEADING = re.compile(
    # A command that Codex echoes can have any number of lines.
    r"(?:Command: (?s:.*?)\n(?=Chunk ID: ))?"
    r"(?:(?:Chunk ID:|Exit code:|Wall time|Process (?:exited|running)|Original token count:"
    r"|Total output lines:|Script (?:completed|failed|running|terminated)|Command:|Directory:)[^\n]*\n)+"
    r"Output:[ \n]?(?:\(empty\)\n)?"
    r"|Subagent '[^\n]*' finished\.\nTermination Reason: GOAL\nResult:\n"
    r"|Output: (?=(?s:.*)\nProcess Group PGID: .*\s*$)(?:\(empty\)\n)?"
    r"|(?:Error: )?Exit code -?\d+(?:\n|$)|(?:New Terminal Output|Current Terminal Screen):\n+"
    r"|(?:<tools-used-before-summary>[^\n]*\s+)?\[Subagent hand-back\][^\n]*The report follows:\n *"
    r"|Here's the result of running `cat -n` on [^\n]*\n|\[File: [^\n]*\]\n(?:\(\d+ more lines above\)\n)?"
    r"|Read file [^\n]*, lines \d+-\d+[^\n]*\n"
    r"|\((?:Bash completed with no output|[Nn]o (?:output|content))\)$"
)
_ENDING = re.compile(
    r"(?:^|\n)(?:\[exit code: -?\d+\]|(?:Command e|E)xited with code -?\d+|<[^<>\n]* with exit code -?\d+>"
    r"|\[Command finished with exit code -?\d+\]|\(End of file[^\n]*\)|agentId: \w+(?: \([^\n]*\))?"
    r"|(?:(?:Error: \(none\)\n)?Exit Code: \S+|Process Group PGID: \S+)"
    r"(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*)\s*$"
)
# Codex marks the cut itself too, where it is.
_CUT_NOTE = re.compile(r"\A\n*(?:(?:Warning: truncated output .*\n)?Total output lines: \d+\n\n)?")
# A command's whole result, as a script prints it. Further down, the header of one that failed stays.
_IN_SCRIPT = re.compile(
    r"\A(?:Script error:\n)?(?:Chunk ID|Exit code): .*\nWall time: .*\n(?:.+\n){,3}?Output:$\n?"
    r"|^Exit code: 0\nWall time: .*\n(?:Total output lines: .*\n)?Output:$\n?"
    r'|^(\{"chunk_id":.*)',
    re.MULTILINE,
)
_JSON_WRAPPERS = ('[{"type":"text"', '{"status":{', '{"previous_status":{', '{"agent_')
_METADATA = re.compile(r"^</?(?:bash|shell)_metadata>$", re.MULTILINE)
_MARKUP = re.compile(r"<(\w+)>([^<>\n]{1,80})</\1>|</?([\w-]+)(?: [^<>\n]{,200})?>")
_MARKUP_CHARS = 4000
_IN_BACKGROUND = re.compile(
    r"Command (?:running in|moved to) background|Async agent launched"
    r"|Background agent launched|The subagent is working in the background"
    r"|Spawned successfully|started subagent \S+$"
    r'|\{"agent_id":|Chunk ID: \w+\nWall time: [^\n]*\nProcess running'
)
_PRINTED = ("output", "output_head", "output_tail", "stdout", "stderr", "exception_info")
_ENDS = ("exit_code", "exitCode", "returncode", "chunk_id")
_TAIL_CHARS = 300
# A blank last line may have lost its tab.
_NUMBER = re.compile(r"^ *(\d{1,9})(?:→|\t|[:|](?: |$)|\Z)", re.MULTILINE)
_TIGHT_NUMBER = re.compile(r"^(\d{1,9}):", re.MULTILINE)
_MOST_LINES_AFTER = 3
STARTS = ("offset", "start_line", "startLine", "view_range", "line_number")
# Gemini CLI says before a part of a file which it is, and pi says after it where it ends.
_PART_FROM = re.compile(
    r"\s*IMPORTANT: The file content has been truncated.\nStatus: Showing lines (\d{1,9})-(\d{1,9}) of "
    r"(?s:.{,500}?)\n--- FILE CONTENT \(truncated\) ---\n"
)
_PART_UNTIL = re.compile(r"\n\n(\[[^\n]* Use offset=(\d{1,9}) to continue\.\])$")


class Listing(NamedTuple):
    first: int
    last: int
    numbered: str
    # Such as a note that the file goes on.
    after: str

    @property
    def code(self) -> str:
        return _NUMBER.sub("", self.numbered)


class Lines(NamedTuple):
    first: int
    last: int
    code: str
    after: str


def output_in(result: str) -> str:
    output = _without_added(_APPENDED.split(result, 1)[0] if "\n\n[" in result else result)
    if envelope := _ENVELOPE.match(output):
        inner, closing, _ = output[envelope.end() :].rpartition(f"</{envelope[1] or envelope[2]}>")
        output = inner if closing else output[envelope.end() :]
    elif output.startswith(("{", '"', "[{")):
        output = _text_in_json(output)
    if heading := _HEADING.match(output):
        output = output[heading.end() :]
        # SWE-agent leaves no space after a line's number.
        output = _TIGHT_NUMBER.sub(r"\1\t", output) if heading[0].startswith("[File: ") else output
        output = printed_in(output, heading[0]) if "Wall time" in heading[0] else output
    if ending := _ENDING.search(output, max(0, len(output) - _TAIL_CHARS)):
        output = output[: ending.start()]
    return output.strip("\n")


def printed_in(body: str, header: str) -> str:
    """What follows Codex's header, without the notes and wrappers that it has in turn."""
    body = _CUT_NOTE.sub("", body, count=1)
    if header.startswith("Script "):
        return _IN_SCRIPT.sub(lambda found: _text_in_json(found[1]) if found[1] else "", body)
    return _text_in_json(body) if body.startswith(_JSON_WRAPPERS) else body


def without_tags(said: str, own: str | None = None) -> str:
    """For the preview of a harness's text. A tag names its short value, unless it is the row's `own`."""

    def shown(found: re.Match[str]) -> str:
        if found[1]:
            return found[2] if found[1] == own else f" {found[1]}={found[2]} "
        # One that is never closed is a part of the text, as in `git switch <branch>`.
        return " " if f"</{found[3]}" in said or found[0].endswith("/>") else found[0]

    return _MARKUP.sub(shown, said[:_MARKUP_CHARS])


def unwrapped(result: str) -> str | None:
    """For the preview of a result that has a harness's tags, or opens with the command again."""
    if result.endswith(("</bash_metadata>", "</shell_metadata>")):
        return _METADATA.sub("", result)
    is_wrapped = _ENVELOPE.match(result) or result.startswith("Command: ")
    return output_in(result) if is_wrapped else None


def is_only_a_start(result: str) -> bool:
    """A command or a sub-agent goes on in the background."""
    return _IN_BACKGROUND.match(result) is not None


def listing_in(output: str) -> Listing | None:
    """Where the tool put its number before each line of a file."""
    if output.isdigit() or not (opening := _NUMBER.match(output)):
        return None
    first, end, count = int(opening[1]), len(output), output.count("\n") + 1
    for after in range(min(count, _MOST_LINES_AFTER + 1)):
        start, last = output.rfind("\n", 0, end) + 1, first + count - after - 1
        if (number := _NUMBER.match(output, start, end)) and int(number[1]) == last:
            return Listing(first, last, output[:end], output[end:].strip())
        end = start - 1
    return None


def lines_read(tool: str | None, asked: Any, result: str) -> Lines | None:
    """Where a tool gives a file's lines without numbers, and the log tells which they are."""
    if tool not in ("read", "read_file"):
        return None
    if part := _PART_FROM.match(result):
        return Lines(int(part[1]), int(part[2]), result[part.end() :], "")
    if part := _PART_UNTIL.search(result, max(0, len(result) - _TAIL_CHARS)):
        code, last = result[: part.start()], int(part[2]) - 1
        return Lines(max(1, last - code.count("\n")), last, code, part[1])
    breaks = result.count("\n", 0, -1)
    # One line may as well be a notice, as may the start of more.
    if (
        not breaks
        or result.startswith("Showing lines ")
        or any(at(asked, name) for name in STARTS)
        or output_in(result) != result.strip("\n")
    ):
        return None
    return Lines(1, breaks + 1, result, "")


def _without_added(result: str) -> str:
    """Only from its end: further up, such a tag is a part of the file that was read."""
    end = len(result.rstrip())
    while tag := next((tag for tag in _ADDED_TAGS if result.endswith(f"</{tag}>", 0, end)), None):
        if (start := result.rfind(f"<{tag}>", 0, end)) < 0:
            break
        if not start:
            return result[len(tag) + 2 : end - len(tag) - 3].strip()
        if result[start - 1] != "\n":
            break
        end = start
        while end and result[end - 1] == "\n":
            end -= 1
    return result[:end]


def _text_in_json(output: str) -> str:
    value = parse_json(output)
    blocks = value if isinstance(value, list) else [value]
    if isinstance(value, str):
        return value
    if all(at(each, "type") in ("text", "input_text") and text(each, "text") is not None for each in blocks):
        return "\n".join(each["text"] for each in blocks)
    # Codex gives the state of one sub-agent, or of several by their ids.
    state = fields(value, "status") or fields(value, "previous_status")
    done = [at(each, "completed") for each in ([state] if "completed" in state else state.values())]
    if (reports := [string(each) or text(each, "message") or "" for each in done]) and all(reports):
        return "\n\n".join(reports)
    ends = [at(value, "metadata", "exit_code"), *(at(value, name) for name in _ENDS)]
    printed = [each for name in _PRINTED if (each := text(value, name)) is not None]
    return "\n".join(filter(None, printed)) if printed and any(end is not None for end in ends) else output
