"""What a call is matched by, and when two that are matched differ."""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ..._model.entities import Record
from ..._store.snapshot import AgentLog
from ..arguments import arguments_of, fingerprint_of

_UNORDERED = ("read", "search", "web", "agent")
_PREAMBLE = re.compile(r"(?:cd \S+ *(?:&&|;) *|\w+=\S* +)*")


class Call(NamedTuple):
    record: Record
    # Formats differ in the case of a name.
    tool: str
    arguments: int | None
    # Its action, or its tool where the action says too little.
    purpose: str
    target: str | None
    # False where the log cannot say whether a call failed.
    knows_failure: bool


class Folders:
    """Two runs of one task often have a checkout each, so paths are taken from the working folder.

    Both folders go from both runs, so that what was equal stays so.
    """

    def __init__(self, folders: Iterable[str | None]) -> None:
        named = {each for folder in folders if (each := (folder or "").rstrip("/\\"))}
        self._spelt = sorted(named | {json.dumps(each)[1:-1] for each in named}, key=len, reverse=True)
        either = "|".join(map(re.escape, self._spelt))
        self._pattern = re.compile(rf"(?<![\w./-])(?:{either})(/|\\\\|(?![\w.-]))")

    def removed(self, text: str) -> str:
        if not any(each in text for each in self._spelt):
            return text
        return self._pattern.sub(lambda found: "" if found[1] else ".", text)


def call_of(agent: AgentLog, record: Record, folders: Folders) -> Call:
    tool, arguments = (record.name or "").casefold(), arguments_of(agent, record)
    return Call(
        record,
        tool,
        None if arguments is None else fingerprint_of(folders.removed(arguments)),
        record.action if record.action and record.action != "other" else f"tool {tool}",
        record.target and folders.removed(record.target),
        "tool_errors" not in agent.unknown,
    )


def in_one_order(a: list[Call], b: list[Call]) -> Iterator[list[Call]]:
    """The order in which one reply asks for several things to look at is no difference."""
    orders: dict[Hashable, dict[Hashable, int]] = {}
    for calls in (a, b):
        ordered = []
        for request, group in groupby(calls, lambda call: call.record.request):
            batch = list(group)
            if (
                request
                and len(batch) > 1
                and all(c.purpose in _UNORDERED and not c.record.depth for c in batch)
            ):
                places = {_identity(call): at for at, call in enumerate(batch)}
                order = orders.setdefault(frozenset(places), places)
                batch.sort(key=lambda call: order[_identity(call)])
            ordered += batch
        yield ordered


def _identity(call: Call) -> Hashable:
    return call.tool, call.arguments


def _program(call: Call) -> Hashable:
    if call.purpose != "shell" or not call.target:
        return call.tool, call.target
    return tuple(_PREAMBLE.sub("", call.target, count=1).split(maxsplit=1)[:1])


# Closest first. Each matches calls between those that the ones before it matched.
LIKENESSES: tuple[Callable[[Call], Hashable], ...] = (
    _identity,
    lambda call: (call.purpose, call.target) if call.target else id(call),
    _program,
    lambda call: call.tool,
    lambda call: call.purpose,
)


def differences(a: Call, b: Call) -> tuple[str, ...]:
    statuses = {a.record.shown_status, b.record.shown_status}
    is_unknown = statuses == {"ok", "error"} and not all(
        each.knows_failure or each.record.exit_code is not None for each in (a, b)
    )
    # Each agent names its arguments in its own way, and of these two actions the target says all.
    is_translated = a.tool != b.tool and a.purpose in ("shell", "read") and a.target and a.target == b.target
    arguments = {a.arguments, b.arguments} - {None}
    differ = {
        "arguments": len(arguments) > 1 and not is_translated,
        "outcome": len(statuses) > 1 and not is_unknown,
    }
    return tuple(name for name, does in differ.items() if does)
