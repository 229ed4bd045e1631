"""What the fixed notices in a tool's result say: that it never ran to its end, and what a person typed."""

import re

from ..._model.entities import Status
from ..core.harnesses import REJECTED, was_called_off
from ..values import fields, items, text
from .entries import object_of

# A choice in the menu under a question puts the harness's own words in the place of a reason.
_FEEDBACK = re.compile(r"[^\n]{,400}?[Tt]he user said:\n(?!The user wants to clarify these questions\.)")
_AFTER_FEEDBACK = re.compile(r"\n\n(?:Note: The user's next message may|<system-reminder>)")
ANSWERED = "User has answered your question"


def is_rejection(result: str) -> bool:
    return bool(REJECTED.match(result))


def status_of_error(result: str) -> Status:
    """The log flags all of these as errors."""
    return "cancelled" if was_called_off(result) else "error"


def feedback_in(result: str) -> str:
    """The reason that a person gave for a rejection."""
    notice = is_rejection(result) and _FEEDBACK.match(result)
    return _AFTER_FEEDBACK.split(result[notice.end() :], 1)[0].strip() if notice else ""


def typed_answers(line: bytes) -> str:
    """Those that a person wrote, and did not pick from the model's own options."""
    told = fields(object_of(line), "toolUseResult")
    offered = {
        part
        for question in items(told, "questions")
        for option in items(question, "options")
        for part in (text(option, "label") or "").split(", ")
    }
    answers = (each for each in fields(told, "answers").values() if isinstance(each, str))
    return "\n".join(each for each in answers if not offered.issuperset(each.split(", ")))
