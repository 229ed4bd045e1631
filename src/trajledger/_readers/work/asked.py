"""What calls ask for, in the shapes that agents give commands, plans and questions."""

import re
from typing import Any, NamedTuple

from ..._model.call_summary import ItemState, ListItem
from ..._model.payload import Payload
from ..values import at, fields, items, text
from .actions import command_line

_STATES: dict[str | None, ItemState] = {
    "in_progress": "active", "in-progress": "active", "completed": "done", "done": "done",
    "cancelled": "dropped", "deleted": "dropped",
}  # fmt: skip
_LISTED_TASK = re.compile(r"^(#\w+) \[(\w+)\] (.+)", re.MULTILINE)
_SCRIPT_LINE = re.compile(r"\b(?:await|const) ")


class Command(NamedTuple):
    text: str
    language: str


class Question(NamedTuple):
    text: str
    heading: str | None
    options: list[ListItem]


def said(asked: Any, *names: str) -> str:
    """The first of some arguments that is text."""
    return next(filter(None, (text(asked, name) for name in names)), "")


def command_in(name: str | None, asked: Any) -> Command | None:
    given = asked if isinstance(asked, str | list) else at(asked, "command") or at(asked, "cmd")
    if line := (command_line(given) if isinstance(given, list) else given) or said(asked, "keystrokes"):
        # Codex's `exec` takes a script that calls its other tools.
        is_script = name == "exec" and given is asked
        return Command(line, "js" if is_script else "sh") if isinstance(line, str) else None
    code = said(asked, "code")
    return Command(code, "js" if _SCRIPT_LINE.search(code) else "py") if code else None


def steps_in(asked: Any, output: str) -> list[ListItem]:
    """Of a plan that a call writes, or else that it reads."""
    listed = (
        items(asked, "todos") or items(asked, "plan") or items(asked, "task_list") or items(asked, "tasks")
    )
    steps = [
        ListItem(words, _STATES.get(text(each, "status"), "open"))
        for each in listed
        if (words := each if isinstance(each, str) else said(each, "content", "step", "title", "description"))
    ]
    if subject := said(asked, "subject"):
        return [ListItem(subject, _STATES.get(text(asked, "status"), "open"), text(asked, "description"))]
    return steps or [
        ListItem(f"{number} {words}", _STATES.get(state, "open"))
        for number, state, words in _LISTED_TASK.findall(output)
    ]


def questions_in(asked: Any) -> list[Question]:
    return [
        Question(words, text(each, "header"), [_option(option) for option in items(each, "options")])
        for each in items(asked, "questions") or [asked]
        if (words := each if isinstance(each, str) else said(each, "question", "prompt", "message", "title"))
    ]


def written_plan(asked: Any, payload: Payload) -> str:
    """One that a person is asked to approve."""
    return said(asked, "plan") or said(fields(payload.meta), "plan")


def task_in(asked: Any) -> str:
    """A sub-agent's."""
    return (
        asked if isinstance(asked, str) else said(asked, "prompt", "message", "task", "instructions", "input")
    )


def _option(option: Any) -> ListItem:
    label = option if isinstance(option, str) else said(option, "label", "text", "value")
    return ListItem(label, "open", text(option, "description"))
