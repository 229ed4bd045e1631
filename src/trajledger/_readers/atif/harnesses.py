"""ATIF marks neither what a harness says as the user nor a call that was called off. Their words tell."""

import re

from ..core.messages import text_of
from .steps import Step

# Each group is named after what added the text, or holds that name.
_ADDED = re.compile(
    r"\s*(?:<(local-command-\w+|bash-std(?:out|err)|(?:task|agent|bash)-notification|teammate-message"
    r"|user-prompt-submit-hook|(?:environment|session)_context|user_instructions|subagent_notification)[ >]"
    r"|# (AGENTS\.md) instructions|(?P<interrupted>\[Request interrupted by user|<turn_aborted>)"
    r"|(?P<hook>\w+ hook feedback:)"
    r"|(?P<summary>This session is being continued from a previous conversation))"
)
_WRAPPERS = re.compile(r"(?:\s*+<(ide_\w+|system-reminder)>.*?</\1>)*", re.DOTALL)
_COMMAND = re.compile(r"<(?:command-name|command-args|bash-input)>([^<]*)")
_TERMINUS = "You are an AI assistant tasked with solving command-line tasks"
_CALLED_OFF = re.compile(
    r"(?:<tool_use_error>|Error: |(?:Exit code|Wall time:) [^\n]*\n)?(?:"
    # Claude Code
    r"The user doesn't want to (?:proceed with this tool use|take this action)|\[Request interrupted by user"
    r"|Permission for this tool use was denied\. The tool use was rejected|Interrupted by user"
    r"|The agent proposed a plan that was rejected by the user"
    r"|Sibling tool call errored|Cancelled: parallel tool"
    # Codex, OpenCode and Gemini CLI
    r"|aborted by user|(?:exec command|patch) rejected by user"
    r"|The user rejected permission|Tool execution aborted|\[Operation Cancelled\])"
)


def note_speaker(step: Step) -> None:
    """Of a user step."""
    text = text_of(step.blocks)
    wrappers = _WRAPPERS.match(text)
    typed = text[wrappers.end() if wrappers else 0 :].lstrip()
    if added := _ADDED.match(typed):
        step.injected, step.name = True, added.lastgroup or added[1] or added[2]
        step.ends_turn = ("cancelled", None) if step.name == "interrupted" else None
    elif wrappers and wrappers[1] and not typed and all(block.type == "text" for block in step.blocks):
        step.injected, step.name = True, wrappers[1]
    elif typed.startswith(_TERMINUS):
        step.preview = typed.partition("\nTask Description:\n")[2].rsplit("\nCurrent terminal state:", 1)[0]
    else:
        step.is_command = typed.startswith(("<command-name>", "<command-message>", "<bash-input>"))
        step.preview = " ".join(_COMMAND.findall(typed)) if step.is_command else typed


def was_called_off(output: str) -> bool:
    """A person rejected or interrupted the call, or it was skipped."""
    return _CALLED_OFF.match(output) is not None
