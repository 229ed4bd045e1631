"""What the fixed notices in a tool's result say: that it never ran to its end, and what a person typed."""

from ..._model.entities import Status
from ..core.harnesses import was_called_off
from ..values import fields, items, text
from .entries import object_of


def status_of_error(result: str) -> Status:
    """The log flags all of these as errors."""
    return "cancelled" if was_called_off(result) else "error"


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
