"""The fixed words of agent harnesses, which turn up in any format that records or converts their messages."""

import re
from collections.abc import Iterable, Sequence

from ..._model.json_text import parse_json
from ..values import at, string
from .messages import Block, count_images, text_of

INTERRUPTED = "interrupted"

# Each group is named after what added the text, or holds that name.
_ADDED = re.compile(
    r"\s*(?:<(local-command-(?:stdout|stderr|caveat)|bash-std(?:out|err)|(?:task|agent|bash)-notification"
    r"|(?:teammate|cross-session)-message|user-prompt-submit-hook|(?:environment|session|hook)_context"
    r"|user_instructions|subagent_notification|ci-monitor-event|heartbeat)[ >]"
    r"|# (AGENTS\.md) instructions for"
    r"|(?P<interrupted>\[Request interrupted by user|<turn_aborted>)"
    r"|(?P<hook>(?:Stop|SubagentStop|TeammateIdle|TaskCompleted) hook feedback:|Operation stopped by hook)"
    r"|(?P<summary>This session is being continued from a previous conversation)"
    r'|(?P<task>\{"task_id":"\w+",.*"task_type":"\w+"\}$)'
    r"|(?P<harness>Tool loaded\.$|Unknown (?:skill|slash command): \S+$|Caveat: The messages below were gen"
    r"|This is the (?:Gemini CLI|Qwen Code)\. We are setting up the context))"
)
_WRAPPER = re.compile(r"\s*<(ide_\w+|system-reminder|system[_-]instruction)>.*?</\1>", re.DOTALL)
# A task that an app hands over for a person: on a schedule, from another thread, or at the press of a button.
# Or one that was spoken, or follows a list of uploads, a browser's state, the rules for a fork or its sender.
_HANDED_OVER = re.compile(
    r'\s*<scheduled-task name="([^"\n]*)"|\s*<(?:codex|realtime)_delegation>.{,200}?<input>(.*)</input>'
    r"|\s*<create-pr-command>(.*)</create-pr-command>"
    r"|\s*<(uploaded_files|fork-boilerplate|in-app-browser-context)[ >].*?</\4>"
    r"\s*(?:Your directive: )?(\S.*)"
    r"|Message Type: \w+\nTask name: [^\n]*\nSender: [^\n]*\nPayload:\n(\S.*)",
    re.DOTALL,
)
# Codex's editors put their open files and selections before this heading.
_REQUEST = re.compile(r"^## My request(?: for Codex)?:\s*", re.MULTILINE)
_COMMAND = re.compile(r"\s*<(?:command-name|command-message|bash-input)>")
REJECTED = re.compile(
    r"The user doesn't want to (?:proceed with this tool use|take this action)"
    r"|Permission for this tool use was denied\. The tool use was rejected"
    r"|Commands? not executed\. (?:The user rejected|Switching to human)"
    r"|The agent proposed a plan that was rejected by the user"
    r"|(?:exec command|patch) rejected by user|User rejected the tool call"
    r"|(?:Error: )?The user (?:rejected permission|(?:declined|rejected) this tool|dismissed this question)"
    r'|The tool call was denied|Tool execution (?:was not approved|denied)|\{"type":"execution-denied"'
    r'|Tool "[^"]+" was canceled by the user\.'
)
_CALLED_OFF = re.compile(
    rf"(?:<tool_use_error>|Error: |(?:Exit code|Wall time:) [^\n]*\n)?(?:{REJECTED.pattern}"
    r"|\[Request interrupted by user|Interrupted by user|Sibling tool call errored|Cancelled: parallel tool"
    r"|aborted by user|Tool execution aborted|\[Operation Cancelled\]"
    r"|\[Tool call (?:skipped|not run|interrupted|stopped|did not complete|not completed: your task))"
)
# The harness's tags have names of several words, unlike those of HTML.
_TAG = re.compile(r"</?(?:[a-z]+(?:[-_][a-z]+)+|status|summary|result|error)(?: [^<>]{,200})?>")
RESULT_TAGS = (
    "<tool_use_error>",
    "<persisted-output>",
    "<system-reminder>",
    "<retrieval_status>",
    "<error>",
)
_UNTAGGED_CHARS = 2000


def was_called_off(result: str) -> bool:
    """A person rejected or interrupted the call, or it was skipped."""
    return _CALLED_OFF.match(result) is not None


def added_by(text: str) -> str | None:
    """What wrote a text that has the role of the user. None for a person."""
    wrapper = _WRAPPER.match(text)
    typed = _unwrapped(text) if wrapper else text
    if added := _ADDED.match(typed):
        return added[1] or added[2] or added.lastgroup
    return wrapper[1] if wrapper and not typed.strip() else None


def blocks_added_by(blocks: Sequence[Block]) -> str | None:
    """A picture is a person's, whatever is around it."""
    return None if count_images(blocks) else added_by(text_of(blocks))


def untagged(text: str) -> str | None:
    """What the tags around the harness's text hold. None if it starts with no tag."""
    if text.startswith('{"task_id":'):
        return string(at(parse_json(text), "description")) or None
    if not _TAG.match(start := text[:_UNTAGGED_CHARS].lstrip()):
        return None
    if start.startswith(("<task-notification>", "<agent-notification>")):
        start = f"{inside(start, 'summary')} {inside(start, 'result')}".strip() or start
    return _TAG.sub(" ", start)


def is_command(text: str) -> bool:
    """A slash command or a shell escape, neither of which need lead to a request."""
    return bool(_COMMAND.match(text))


def as_typed(texts: Iterable[str]) -> str:
    """A prompt's blocks without the tags that the harness puts around them, and what it adds to them."""
    if not is_command(typed := "\n".join(map(_unwrapped, texts))):
        return task_in(typed)
    shell = inside(typed, "bash-input")
    return (
        f"! {shell}" if shell else f"{inside(typed, 'command-name')} {inside(typed, 'command-args')}"
    ).strip() or typed


def task_in(prompt: str) -> str:
    """A prompt without what an editor or an app put around it."""
    if task := _HANDED_OVER.match(prompt):
        prompt = task[task.lastindex or 0]
    return _REQUEST.split(prompt, 1)[-1] if prompt.lstrip().startswith("#") else prompt


def _unwrapped(text: str) -> str:
    start = 0
    while wrapper := _WRAPPER.match(text, start):
        start = wrapper.end()
    typed, tag, added = text[start:].rpartition("<system-reminder>")
    return typed if tag and added.rstrip().endswith("</system-reminder>") else text[start:]


def inside(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
