"""Folds one trajectory's events into steps."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from ..values import Json
from .fields import Fields, Report, ignore
from .v2_steps import ANSWERED_AT, SEEN_AT

_LISTS = ("content", "citations", "output")
_NO_CONTENT = frozenset(("source", "metrics", "stop_reason", "end_time"))


@dataclass(eq=False, repr=False)
class Draft:
    """A step as JSON, on its way to being one."""

    value: Json
    report: Report
    name: str
    after: "Draft | None" = None
    # Its source events.
    rows: list[Json] = field(default_factory=list)
    # The latest agent step on its path, which may be itself.
    reply: "Draft | None" = None
    is_open: bool = False
    # Its place on its path, from 1.
    depth: int = 0

    def fields(self) -> Fields:
        if self.depth:
            for holder in (self.value, *self.value.get("actions", ())):
                holder |= {name: _joined(holder[name]) for name in ("content", "output") if name in holder}
        return Fields(self.value, self.report)


class Folding:
    def __init__(self) -> None:
        self.drafts: list[Draft] = []
        self.head: Draft | None = None
        # The head as it was after each event.
        self.heads: dict[str, Draft | None] = {}
        self._responses: dict[str, Draft] = {}
        self._actions: dict[str, tuple[Json, Draft]] = {}

    def add(self, event: Fields, row: Json) -> bool:
        """False for an event that was seen before."""
        event_id = event.label("event_id")
        if event_id in self.heads:
            return False
        if isinstance(event.get("branch"), dict):
            self._branch(event.object("branch"))
        if fragment := event.object("step"):
            self._add_step(fragment, event).rows.append(row)
        if action := event.object("action"):
            self._add_action(action, event, None, row)
        if event_id:
            self.heads[event_id] = self.head
        return True

    def _branch(self, branch: Fields) -> None:
        target = branch.label("after_event_id")
        if target and target not in self.heads:
            branch.report(f"a branch starts after the unknown event {target}")
            return
        left, self.head = self.head, self.heads[target] if target else None
        for draft in filter(None, (left, self.head)):
            draft.is_open = False

    def _add_step(self, fragment: Fields, event: Fields) -> Draft:
        response = event.label("response_id") or fragment.free("metrics").label("response_id")
        source = fragment.get("source") or ("system" if fragment.get("compaction") else "agent")
        draft = self._continued(fragment, response) if source == "agent" else None
        if source == "system" and self.head and _completes(fragment, self.head):
            draft = self.head
        draft = draft or self._open(source, event)
        _merge(draft.value, Fields(fragment.without("actions", "step_id"), fragment.report))
        if response and source == "agent":
            self._responses[response] = draft
            _merge(draft.value, Fields({"metrics": {"response_id": response}}, event.report))
        draft.is_open &= not fragment.get("stop_reason")
        for action in fragment.objects("actions"):
            self._add_action(action, event, draft, None)
        if isinstance(compaction := draft.value.get("compaction"), dict):
            for end in ("start", "end"):
                if named := self.heads.get(str(compaction.get(f"event_id_{end}"))):
                    compaction[f"step_id_{end}"] = named.depth
        return draft

    def _continued(self, fragment: Fields, response: str | None) -> Draft | None:
        head = self.head
        if response in self._responses:
            return self._responses[response]
        latest = head.reply if head else None
        if latest is None or (
            response and Fields(latest.value, fragment.report).free("metrics").get("response_id")
        ):
            return None
        is_bare = _NO_CONTENT.issuperset(name for name, value in fragment.value.items() if value)
        return latest if is_bare or (latest is head and latest.is_open and not response) else None

    def _open(self, source: object, event: Fields) -> Draft:
        after = self.head
        number = after.depth + 1 if after else 1
        value = {"step_id": number, "source": source, SEEN_AT: _timestamp(event)}
        draft = Draft(value, event.report, event.label("event_id") or str(number), after)
        draft.is_open, draft.depth = source == "agent", number
        draft.reply = draft if source == "agent" else after and after.reply
        if after:
            after.is_open = False
        self.drafts.append(draft)
        self.head = draft
        return draft

    def _add_action(self, fragment: Fields, event: Fields, draft: Draft | None, row: Json | None) -> None:
        action_id = fragment.label("action_id") or ""
        known = self._actions.get(action_id) if action_id else None
        # A later reply that declares a call under an old id makes a new one.
        if known is None or (draft and draft is not known[1] and fragment.get("name")):
            if draft is None:
                draft = self._add_step(Fields({"content": [{"action_id": action_id}]}, event.report), event)
                draft.rows += filter(None, [row])
            known = self._actions[action_id] = {SEEN_AT: _timestamp(event)}, draft
            draft.value.setdefault("actions", []).append(known[0])
        elif fragment.get("output") is not None:
            known[0][ANSWERED_AT] = _timestamp(event)
        has_failed = known[0].get("errored") is True
        _merge(known[0], fragment)
        if has_failed:
            known[0]["errored"] = True
        if fragment.get("output") is not None:
            known[1].is_open = False


def patch(target: Json, change: Json) -> None:
    """Objects merge, tools are added by name, and anything else overwrites. `change` stays as it is."""
    for name, value in change.items():
        if name == "tools" and isinstance(value, list) and isinstance(target.get(name), list):
            tools = (tool for tool in (*target[name], *value) if isinstance(tool, dict))
            target[name] = list({str(tool.get("name")): tool for tool in tools}.values())
        elif isinstance(value, dict) and name != "arguments":
            if not isinstance(target.get(name), dict):
                target[name] = {}
            patch(target[name], value)
        elif value is not None:
            target[name] = value


def _merge(target: Json, fragment: Fields) -> None:
    for name in _LISTS:
        if (more := fragment.get(name)) is not None:
            target.setdefault(name, []).extend(more if isinstance(more, list) else [more])
    patch(target, fragment.without(*_LISTS))


def _completes(fragment: Fields, draft: Draft) -> bool:
    """A compaction's summary can follow its boundary in an event of its own."""
    earlier = Fields(draft.value, ignore).free("compaction")
    adds_summary = fragment.free("compaction").get("summary") and not earlier.get("summary")
    return bool(draft.depth and earlier and adds_summary)


def _joined(parts: list[Any]) -> list[Any]:
    """Streamed pieces of text, or of reasoning, make one part."""
    joined: list[Any] = []
    for kind, run in groupby(parts, _streamed_kind):
        if kind == "text":
            joined.append({"text": "".join(part["text"] for part in run)})
        elif kind == "reasoning":
            joined.append({"reasoning": {"text": "".join(part["reasoning"]["text"] for part in run)}})
        else:
            joined += run
    return joined


def _streamed_kind(value: Any) -> str | None:
    part = Fields(value if isinstance(value, dict) else {}, ignore)
    if part.get("truncated_fields") or part.get("extensions"):
        return None
    reasoning = part.free("reasoning")
    if part.text("text"):
        return "text"
    return "reasoning" if reasoning.text("text") and not reasoning.get("signature") else None


def _timestamp(event: Fields) -> object:
    return event.get("timestamp") if event.time("timestamp") else None
