"""Puts one agent's steps into the model.

A step comes whole, with its own results and times, so nothing is merged or estimated here.
"""

from collections import Counter
from itertools import count
from typing import Any

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import NO_USAGE, Kind, PreviewOf, Record, Request, Status, Turn
from ..._model.json_text import json_text
from ..._model.text import preview
from ..._model.times import LATEST_MS
from ..core.context import EMPTY, Context
from ..core.messages import Place, Response, Role, SetupChange, count_images, text_of
from ..core.parser import MessageParser
from .steps import Agent, Call, Cut, Part, Step

_TOKEN_LIMITS = ("max_tokens", "max-tokens", "length")
_OUTCOMES: dict[str | None, Status] = {
    "completed": "ok", "failed": "error", "cancelled": "cancelled", "running": "unfinished",
}  # fmt: skip
_ROLES: dict[Kind | None, Role] = {"user": "user", "context": "context", "compaction": "compaction"}
_START = Place(-1, 0)


class Names:
    """Makes short names that differ, and hold neither of the signs that keys are joined with."""

    def __init__(self) -> None:
        self._uses = Counter[str]()

    def next(self, wanted: str) -> str:
        name = wanted.replace("/", "_").replace("~", "_")
        self._uses[name] = uses = self._uses.get(name, 0) + 1
        return name if uses == 1 else f"{name}~{uses}"


class StepParser(MessageParser):
    """Each step and each call is a unit, whose position is its index in `parts`."""

    def __init__(self, agent: Agent, builder: Builder, context: Context) -> None:
        super().__init__(builder, context, count(1))
        self.parts: list[Part] = []
        # The number of the step that each belongs to, or -1.
        self._numbers: list[int] = []
        self._agent, self._names = agent, Names()
        self._turn: Turn | None = None
        self._turns = 0
        self._last_key: str | None = None
        # The last record, the turn and the last position, as they were after each step.
        self._states: dict[Step | None, tuple[str | None, int | None, int]] = {None: (None, None, -1)}
        self._prompted = {step.after for step in agent.steps if _is_prompt(step)}
        self._answered: set[int] = set()
        first = next((step for step in agent.steps if step.source in ("user", "agent")), None)
        self._opens_with_a_turn = first is not None and not first.inherited

    def key_of(self, kind: str, name: str) -> str:
        return f"{self.builder.agent}/{name}"

    def read_steps(self) -> None:
        agent, previous = self._agent, None
        for step in agent.steps:
            if step.after is not previous:
                self._go_back_to(step.after)
            self._add_step(previous := step)
            self._states[step] = (
                self._last_key,
                self._turn.number if self._turn else None,
                len(self.parts) - 1,
            )
            self.builder.checkpoint()
        if agent.head is not previous:
            self._go_back_to(agent.head)
        if self._turn and (agent.outcome or agent.error):
            status = "error" if agent.error else _OUTCOMES.get(agent.outcome, self._turn.status)
            outcome = preview(agent.error or "") or agent.outcome
            self.builder.put_turn(replace(self._turn, status=status, outcome=outcome))
        self.context.read_to = len(self.parts)

    def _go_back_to(self, step: Step | None) -> None:
        self._last_key, turn, to = self._states[step]
        self.builder.rewind(self._last_key)
        self._turn = self.builder.turn(turn)
        self.context.rewind(len(self.parts), to)
        self.context.setups.go_back(Place(len(self.parts), -2), Place(to + 1, -3))

    def _enter(self, step: Step, part: Part) -> int:
        self.builder.position = position = len(self.parts)
        self.parts.append(part)
        self._numbers.append(-1 if step.number is None else step.number)
        return position

    def _add_step(self, step: Step) -> None:
        name, position = self._names.next(step.id), self._enter(step, step)
        step.kind, step.key = self._kind(step), self.key_of("step", name)
        step.role = "assistant" if step.source == "agent" and not step.cut else _ROLES.get(step.kind, "event")
        self._follow_turn(step)
        self.cursor.turn = self._turn.number if self._turn and not step.inherited else None
        self.cursor.seq = step.number
        seq = self._follow_context(step, position)
        request = f"{step.key}/request" if step.requests else None
        if request and not step.inherited:
            # Where a step stands for several, the last has the reply and the usage of all.
            for number in range(1, step.requests):
                unknown = Response(model=step.response.model, provider=step.response.provider)
                self._add_request(f"{request}{number}", step, step, unknown)
            self._add_request(request, step, step, step.response)
        if step.kind:
            shown, shown_of = self._step_preview(step)
            self._add_record(
                step, step.kind, name=_name(step), preview=shown, preview_of=shown_of, request=request,
                first_token=_first_token(step), message_seq=seq,
            )  # fmt: skip
        declared: dict[str | None, Record] = {}
        for place, call in enumerate(step.calls, 1):
            call.call.key, call.inherited = f"{name}/{place}", step.inherited
            call.key = f"{step.key}/{place}"
            self._enter(step, call)
            seq = self.cursor.to_context(call.key, None) if call.is_sent and call.role != "subtool" else None
            if call.role == "context":
                shown = _preview(call) or preview(call.call.text)
                self._add_record(call, "context", name=call.name, preview=shown, message_seq=seq)
            else:
                parent = declared.get(call.parent_id) if call.parent_id else None
                declared[call.call_id] = self._add_call(call, seq, request, parent)
            if call.response and not step.inherited:
                self._add_request(f"{call.key}/request", step, call, call.response)

    def _kind(self, step: Step) -> Kind | None:
        if step.source == "header":
            has_setup = step.setup and (step.setup.prompt or step.setup.tools)
            return "system" if has_setup and step not in self._prompted else "event"
        if step.cut:
            return "compaction"
        if step.source == "agent" and (step.requests or step.is_uncounted):
            return "assistant"
        if step.source == "unknown" or not (step.blocks or step.failure or step.source == "user"):
            return None if step.calls and step.source != "unknown" else "event"
        if step.source == "user" and not step.injected and not _is_hand_off(step):
            return "user"
        return "system" if _is_prompt(step) else "context"

    def _follow_turn(self, step: Step) -> None:
        """A prompt starts a turn, unless the latest one has had no reply yet."""
        if step.inherited or step.kind == "event":
            return
        turn, is_work = self._turn, step.source == "agent" and not (step.cut or step.summarises)
        if turn is None:
            starts = is_work or step.kind == "user" or (step.kind == "system" and self._opens_with_a_turn)
        else:
            starts = step.kind == "user" and (turn.number != self._turns or turn.number in self._answered)
        if starts:
            self._turns += 1
            turn = Turn(number=self._turns)
        if turn is None:
            return
        start, end, status = turn.start or step.start, turn.end, turn.status
        if is_work or step.ends_turn:
            self._answered.add(turn.number)
            last = max([end or 0, *[part.time or part.start or 0 for part in step.parts]])
            end = last if last > (start or last) else None
            status = step.ends_turn[0] if step.ends_turn else step.status
        self._turn = replace(turn, start=start, end=end, status=status)
        self.builder.put_turn(self._turn)

    def _follow_context(self, step: Step, position: int) -> int | None:
        """Gives its `message_seq`, if the model sees it."""
        context, seq = self.context, None
        if step.setup:
            context.move(position, EMPTY)
            context.setups.go_back(Place(position, -1), _START)
            context.setups.change(Place(position, 0), step.setup)
        elif step.kind == "system":
            context.setups.change(Place(position, 0), SetupChange(text_of(step.blocks)))
        elif step.cut:
            seq = self._compact(step, step.cut, position)
        elif step.kind in ("user", "context") or (
            step.role == "assistant" and (step.blocks or step.tool_calls)
        ):
            seq = self.cursor.to_context(step.key, None)
        if step.lacks:
            context.add_gap(position, step.lacks)
        return seq

    def _compact(self, step: Step, cut: Cut, position: int) -> int | None:
        """The summary takes the place of the first step that it replaces."""
        context, head, kept, later = self.context, self.context.head, list[int](), list[int]()
        if cut.span and cut.boundary != "append":
            path, (first, last) = context.path(head) or [], cut.span
            numbers = (self._numbers[context.place(entry).position] for entry in path)
            is_gone = [
                bool(context.key(e)) and first <= n <= last for e, n in zip(path, numbers, strict=True)
            ]
            start = is_gone.index(True) if any(is_gone) else len(path)
            later = [entry for entry, gone in zip(path[start:], is_gone[start:], strict=True) if not gone]
            kept = path[:start] + later
            context.move(position, path[start - 1] if start else EMPTY)
        elif cut.boundary == "replace":
            context.move(position, EMPTY)
        else:
            head = EMPTY
            if cut.boundary != "append":
                context.add_gap(position, "which messages a compaction dropped")
        context.compactions[position] = head, kept
        seq = self.cursor.to_context(step.key, None) if cut.summary else None
        context.add_again(position, later)
        return seq

    def _add_request(self, key: str, step: Step, part: Part, response: Response) -> None:
        is_own, usage = response is step.response, response.usage or NO_USAGE
        self.builder.put_request(
            Request(
                key=key,
                agent=self.builder.agent,
                purpose="compaction" if step.cut or step.summarises or self._agent.summarises else "generate",
                response_id=response.id,
                turn=self.cursor.turn,
                seq=step.number,
                provider=response.provider,
                model=response.model,
                status=step.status if is_own else "ok",
                stop_reason=response.stop_reason,
                hit_token_limit=response.stop_reason in _TOKEN_LIMITS,
                error=preview(str(step.failure)) if is_own and step.failure else None,
                start=part.start,
                end=step.time if is_own else None,
                first_token=_first_token(step) if is_own else None,
                estimated=part is not step or step.estimated,
                usage=usage,
                output_is_lower_bound=response.is_partial and usage.output_tokens is not None,
                result=step.key if is_own and step.kind in ("assistant", "compaction") else None,
                lines=(self.builder.position,),
                **(response.billing or {}),
            )
        )

    def _add_record(self, part: Part, kind: Kind, **fields: Any) -> None:
        # A compaction's unit starts with its summary.
        self._last_key, self.cursor.number = part.key, int(kind == "compaction")
        fields |= {"start": part.start, "estimated": part.estimated, "images": count_images(part.blocks)}
        self.cursor.instant(part, kind, part.key, status=part.status, **fields)
        self.cursor.number = 0

    def _add_call(self, call: Call, seq: int | None, request: str | None, parent: Record | None) -> Record:
        opened, has_output = self.calls.call(call.call, 0, call, request), call.is_sent
        assert opened is not None
        self._last_key = opened.key
        record = replace(
            opened, status=call.status, start=call.start, end=call.time,
            estimated=call.estimated, wait_ms=call.wait_ms, images=count_images(call.blocks),
            parent=parent and parent.key, depth=parent.depth + 1 if parent else int(call.role == "subtool"),
            result_preview=_preview(call) if has_output else None,
            result_chars=len(text_of(call.blocks)) if has_output else None,
            message_seq=seq, lines=opened.lines * (1 + has_output),
        )  # fmt: skip
        return self.calls.update(record)

    def _step_preview(self, step: Step) -> tuple[str, PreviewOf | None]:
        if step.kind == "system":
            setup = self.context.setups.at(Place(self.builder.position, 0))
            return preview(setup.system or ", ".join(tool.name for tool in setup.tools)), None
        if text := preview(step.preview or (step.cut and text_of(step.cut.summary)) or text_of(step.blocks)):
            return text, None
        if reasoning := preview(text_of(step.blocks, "reasoning")):
            return reasoning, "reasoning"
        if step.failure:
            return preview(str(step.failure)), "failure"
        if names := [call.name or "" for call in step.tool_calls]:
            return preview(", ".join(names)), "calls"
        return _preview(step), None


def _is_prompt(step: Step) -> bool:
    """A system step is the system prompt only as the first, and only if the header has none."""
    if step.source != "system" or step.cut or step.injected or not text_of(step.blocks):
        return False
    return step.is_prompt or bool(step.after and step.after.setup and not step.after.setup.prompt)


def _is_hand_off(step: Step) -> bool:
    """Terminus gives the work of its summarisers to the model as a user's message."""
    before = step.after
    return bool(before and before.cut and before.links and not before.cut.summary)


def _name(step: Step) -> str | None:
    if step.kind == "event":
        return "trajectory" if step.source == "header" else "step"
    if step.kind == "context":
        return step.name or ("hand-off" if _is_hand_off(step) and step.source == "user" else step.source)
    return None


def _first_token(step: Step) -> float | None:
    if step.start is None or step.ttft is None:
        return None
    time = step.start + step.ttft
    return time if time <= (step.time or LATEST_MS) else None


def _preview(part: Part) -> str:
    if text := preview(text_of(part.blocks)):
        return text
    return preview(next((json_text(block.value) for block in part.blocks if block.type == "other"), ""))
