"""What a person did: the commands that they ran, the calls that they rejected, and what they answered."""

import re
from typing import Any

from ..._model.json_text import parse_json
from ..._model.payload import Payload
from ..core.harnesses import REJECTED
from ..core.messages import Block, Message
from ..values import at, fields, items, text

ANSWERED = ("User has answered your question", "Your questions have been answered", "The user answered: ")

# A choice in the menu under a question puts the harness's own words in the place of a reason.
_FEEDBACK = re.compile(
    r"[^\n]{,400}?(?:[Tt]he user said:\n(?!The user wants to clarify these questions\.)"
    r"|(?:User|following) feedback: |following message: )"
)
_AFTER_FEEDBACK = re.compile(r"\n\n(?:Note: The user's next message may|<system-reminder>|\[metadata\] )")
_QUOTED_ANSWER = re.compile(r'"="(.*?)"(?=[,.] "|\. You can now|\. Read the answers| user notes:)', re.DOTALL)
# Codex puts these before what a person wrote under its options.
NONE_PICKED, _NOTE = "None of the above", "user_note: "
# All that Codex gives for a question that the agent does not wait on.
RECEIPT = '{"accepted":true}'
# Claude Code words an interrupt as a rejection, and later releases add this.
_WAS_RUNNING = "Correction to the text above: this call was stopped while running"
_DECLINED = re.compile(r"(?:exec command |patch )?rejected by user\W*$|User (?:denied|did not allow)")


def own_command(asked: Any, output: str | None, is_sent: bool = True) -> Message:
    """One that the person ran, which is no call."""
    typed = f"!{text(asked, 'command') or ''}"
    blocks = [Block("text", typed), Block("text", output or "")]
    return Message("user", blocks=blocks, preview=typed, starts_turn=False, is_sent=is_sent)


def is_rejection(result: str) -> bool:
    """Of a call that was cancelled."""
    if _WAS_RUNNING in result:
        return False
    return bool(REJECTED.match(result) or _DECLINED.search(result[-100:]))


def feedback_in(result: str) -> str:
    """The reason that a person gave for a rejection."""
    notice = is_rejection(result) and _FEEDBACK.match(result)
    return _AFTER_FEEDBACK.split(result[notice.end() :], 1)[0].strip() if notice else ""


def choices_in(result: Any) -> list[list[str]]:
    """For each question, what was picked or written."""
    given = fields(result, "answers").values()
    said = ([each] if isinstance(each, str) else items(each, "answers") for each in given)
    own = ([it for it in each if it != NONE_PICKED] or each for each in said)
    return [[str(it).removeprefix(_NOTE) for it in each] for each in own]


def answers_in(payload: Payload) -> list[str]:
    """To a call's questions, in their order. The approval of a plan is none."""
    result = payload.result or ""
    if choices := choices_in(payload.meta) or choices_in(parse_json(result)):
        return list(map(", ".join, choices))
    if result.startswith(ANSWERED):
        return _QUOTED_ANSWER.findall(result)
    asked = parse_json(payload.arguments or "")
    is_question = any(at(asked, name) for name in ("question", "questions", "prompt", "message"))
    return [result] if result not in ("", RECEIPT) and (is_question or isinstance(asked, str)) else []
