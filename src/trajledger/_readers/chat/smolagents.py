"""smolagents' messages, which have their calls and results as text."""

import re
from typing import Any

from ..core.dialects import CALLS_ROLE, RESULTS_ROLE, TASK_HEADING, blocks_of, printed
from ..core.messages import text_of
from ..values import at, items, text

_RESULT = re.compile(r"(?:Call id: (.*)\n)?(Error):\n|(?:Observation:\n)?")
_AFTER_PLAN = "Now proceed and carry out this plan."


def with_calls(entries: list[Any]) -> list[Any]:
    """As many plain messages. Any other list stays as it is."""
    roles = [each.get("role") for each in entries if type(each) is dict]
    if CALLS_ROLE not in roles and RESULTS_ROLE not in roles:
        return entries
    plain, waiting = [], list[str]()
    for entry in entries:
        role, said = at(entry, "role"), text_of(blocks := blocks_of(at(entry, "content")))
        if role == CALLS_ROLE:
            calls = items(printed(said.removeprefix("Calling tools:\n")))
            waiting = [text(call, "id") or "" for call in calls]
            entry = entry | ({"content": None, "tool_calls": calls} if calls else {})
        elif role == RESULTS_ROLE and waiting and (opening := _RESULT.match(said)):
            # One text answers all the calls of a step. An error that names none is not a call's.
            named = [opening[1]] if opening[1] else [] if opening[2] else waiting
            result = {"content": said[opening.end() :], "is_error": bool(opening[2])}
            entry = entry | ({"content": [result | {"tool_use_id": it} for it in named]} if named else {})
        elif role == "user" and said.startswith(TASK_HEADING):
            entry = entry | {"content": [said.removeprefix(TASK_HEADING), *items(entry, "content")[1:]]}
        elif role == "user" and (said == _AFTER_PLAN or (blocks and not said)):
            entry = entry | {"role": "harness"}
        elif role == "assistant":
            waiting = []
        plain.append(entry)
    return plain
