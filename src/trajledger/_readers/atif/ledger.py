"""Puts one agent's steps into the model."""

from collections import Counter
from dataclasses import replace as changed

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Kind, PreviewOf, Record, Request, Status, Turn
from ..._model.json_text import json_text
from ..._model.payload import Setup
from ..._model.text import preview
from ..._model.times import LATEST_MS
from .steps import Agent, Block, Call, Metrics, Step, text_of

_TOKEN_LIMITS = ("max_tokens", "max-tokens", "length")
_OUTCOMES: dict[str | None, Status] = {
    "completed": "ok", "failed": "error", "cancelled": "cancelled", "running": "unfinished",
}  # fmt: skip


class Names:
    """Makes short names that differ, and hold neither of the signs that keys are joined with."""

    def __init__(self) -> None:
        self._uses = Counter[str]()

    def next(self, wanted: str) -> str:
        name = wanted.replace("/", "_").replace("~", "_")
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}~{self._uses[name]}"


class Ledger:
    def __init__(self, agent: Agent, builder: Builder) -> None:
        self._agent, self._builder, self._names = agent, builder, Names()
        self._turn: Turn | None = None
        self._turns = self._messages = 0
        self._last_key: str | None = None
        # The last record and the turn, as they were after each step.
        self._states: dict[Step | None, tuple[str | None, int | None]] = {None: (None, None)}
        self._prompted = {step.after for step in agent.steps if _is_prompt(step)}
        self._answered: set[int] = set()
        first = next((step for step in agent.steps if step.source in ("user", "agent")), None)
        self._opens_with_a_turn = first is not None and not first.copied

    def fill(self) -> None:
        previous = None
        for step in self._agent.steps:
            if step.after is not previous:
                self._rewind(step.after)
            self._add(previous := step)
            self._states[step] = self._last_key, self._turn.number if self._turn else None
            self._builder.checkpoint()
        if self._agent.head is not previous:
            self._rewind(self._agent.head)
        agent = self._agent
        if self._turn and (agent.outcome or agent.error):
            status = "error" if agent.error else _OUTCOMES.get(agent.outcome, self._turn.status)
            outcome = preview(agent.error or "") or agent.outcome
            self._builder.put_turn(replace(self._turn, status=status, outcome=outcome))

    def _rewind(self, step: Step | None) -> None:
        self._last_key, turn = self._states[step]
        self._builder.rewind(self._last_key)
        self._turn = self._builder.turn(turn)

    def _add(self, step: Step) -> None:
        step.kind, step.key = self._kind(step), f"{self._builder.agent}/{self._names.next(step.name)}"
        if step.setup is None:
            step.setup = step.after.setup if step.after else Setup()
        if step.kind == "system" and step.source == "system" and step.setup:
            step.setup = changed(step.setup, system=text_of(step.content), system_state="recorded")
        self._follow_turn(step)
        request = f"{step.key}/request" if step.requests else None
        if not step.copied:
            self._add_requests(step)
        if step.kind:
            text, preview_of = _step_preview(step)
            step.message_seq = self._put(
                step,
                Record(
                    key=step.key, agent=self._builder.agent, kind=step.kind, request=request,
                    name=_name(step), preview=text, preview_of=preview_of, images=_images(step.content),
                    status=step.status, start=step.start, end=step.end, first_token=_first_token(step),
                    estimated=step.estimated, note=(step, None),
                ),
            )  # fmt: skip
        declared: dict[str | None, Record] = {}
        for place, call in enumerate(step.calls, 1):
            call.key = f"{step.key}/{place}"
            parent = declared.get(call.parent_id) if call.parent_id else None
            record = declared[call.id] = _call_record(step, call, self._builder.agent, request, parent)
            call.message_seq = self._put(step, record)
            if call.metrics and not step.copied:
                self._builder.put_request(self._request(f"{call.key}/request", step, call.metrics, call))

    def _kind(self, step: Step) -> Kind | None:
        """None for a step that is only its calls."""
        if step.source == "header":
            has_setup = step.setup and (step.setup.system or step.setup.tools)
            return "system" if has_setup and step not in self._prompted else "event"
        if step.compaction:
            return "compaction"
        if step.source == "agent" and (step.requests or step.is_uncounted):
            return "assistant"
        if step.source == "unknown" or not (step.content or step.error or step.source == "user"):
            return None if step.calls and step.source != "unknown" else "event"
        if step.source == "user" and not step.injected and not _is_hand_off(step):
            return "user"
        return "system" if _is_prompt(step) else "context"

    def _follow_turn(self, step: Step) -> None:
        """A prompt starts a turn, unless the latest one has had no reply yet."""
        if step.copied or step.kind == "event":
            return
        turn, is_work = self._turn, step.source == "agent" and not (step.compaction or step.summarises)
        if turn is None:
            starts = is_work or step.kind == "user" or (step.kind == "system" and self._opens_with_a_turn)
        else:
            starts = step.kind == "user" and (turn.number != self._turns or turn.number in self._answered)
        if starts:
            self._turns += 1
            turn = Turn(number=self._turns)
        if turn is None:
            return
        start = turn.start or step.start
        if is_work:
            self._answered.add(turn.number)
            times = (time for part in step.parts for time in (part.start, part.end))
            end = max(filter(None, (turn.end, *times)), default=None)
            turn = replace(turn, status=step.status, end=end if end and end > (start or end) else None)
        self._turn = replace(turn, start=start)
        self._builder.put_turn(self._turn)

    def _put(self, step: Step, record: Record) -> int:
        self._messages += 1
        turn = self._turn.number if self._turn and not step.copied else None
        self._builder.add(
            replace(record, turn=turn, seq=step.number, inherited=step.copied, message_seq=self._messages)
        )
        self._last_key = record.key
        return self._messages

    def _add_requests(self, step: Step) -> None:
        """Where a step stands for several, the last has the reply and the usage of all."""
        metrics = step.metrics
        for number in range(1, step.requests):
            unknown = Metrics(model=metrics.model, provider=metrics.provider)
            self._builder.put_request(self._request(f"{step.key}/request{number}", step, unknown, None))
        if step.requests:
            self._builder.put_request(
                replace(
                    self._request(f"{step.key}/request", step, metrics, None),
                    status=step.status, error=step.error and preview(step.error),
                    stop_reason=step.stop_reason, hit_token_limit=step.stop_reason in _TOKEN_LIMITS,
                    end=step.end, first_token=_first_token(step),
                    output_is_lower_bound=metrics.is_lower_bound and metrics.usage.output_tokens is not None,
                    result=step.key if step.kind in ("assistant", "compaction") else None,
                )
            )  # fmt: skip

    def _request(self, key: str, step: Step, metrics: Metrics, call: Call | None) -> Request:
        return Request(
            key=key,
            agent=self._builder.agent,
            purpose="compaction"
            if step.compaction or step.summarises or self._agent.summarises
            else "generate",
            response_id=metrics.response_id,
            turn=self._turn.number if self._turn else None,
            seq=step.number,
            provider=metrics.provider,
            model=metrics.model,
            status="ok",
            attempts=metrics.retries + 1,
            start=(call or step).start,
            estimated=call is not None or step.estimated,
            usage=metrics.usage,
            charges=metrics.charges,
            recorded_cost_usd=metrics.cost,
            note=(step, call),
            **metrics.billing,
        )


def _is_prompt(step: Step) -> bool:
    """A system step is the system prompt only as the first, and only if the header has none."""
    header = step.after
    is_first = bool(header and header.source == "header" and header.setup and not header.setup.system)
    return (
        (is_first or step.is_prompt)
        and step.source == "system"
        and not (step.compaction or step.injected)
        and bool(text_of(step.content))
    )


def _is_hand_off(step: Step) -> bool:
    """Terminus gives the work of its summarisers to the model as a user's message."""
    before = step.after
    return bool(before and before.compaction and before.links and not before.compaction.summary)


def _name(step: Step) -> str | None:
    if step.kind == "event":
        return "trajectory" if step.source == "header" else "step"
    if step.kind == "context":
        return step.producer or ("hand-off" if _is_hand_off(step) and step.source == "user" else step.source)
    return None


def _first_token(step: Step) -> float | None:
    if step.start is None or step.metrics.ttft is None:
        return None
    time = step.start + step.metrics.ttft
    return time if time <= (step.end or LATEST_MS) else None


def _step_preview(step: Step) -> tuple[str, PreviewOf | None]:
    if step.kind == "system" and step.setup:
        return preview(step.setup.system or ", ".join(tool.name for tool in step.setup.tools)), None
    if text := preview(
        text_of(step.compaction.summary if step.compaction else None) or text_of(step.content)
    ):
        return text, None
    if reasoning := preview(text_of(step.content, "reasoning")):
        return reasoning, "reasoning"
    if step.error:
        return preview(step.error), "failure"
    if names := [call.name or "" for call in step.calls if call.kind in ("tool", "mcp")]:
        return preview(", ".join(names)), "calls"
    return _preview(step.content), None


def _call_record(step: Step, call: Call, agent: str, request: str | None, parent: Record | None) -> Record:
    record = Record(
        key=call.key, agent=agent, kind=call.kind, name=call.name, images=_images(call.output or []),
        status=call.status, start=call.start, end=call.end, estimated=call.estimated, note=(step, call),
    )  # fmt: skip
    result = None if call.output is None else _preview(call.output)
    if call.kind == "context":
        return replace(record, preview=result or preview(call.arguments or ""))
    return replace(
        record,
        request=request,
        parent=parent.key if parent else None,
        depth=parent.depth + 1 if parent else int(call.kind == "subtool"),
        call_id=call.id,
        wait_ms=call.wait,
        preview=preview(call.arguments or ""),
        result_preview=result,
        result_chars=None if call.output is None else len(text_of(call.output)),
    )


def _preview(blocks: list[Block]) -> str:
    others = (json_text(block["value"]) for block in blocks if block["type"] == "other")
    return preview(text_of(blocks)) or preview(next(others, ""))


def _images(blocks: list[Block]) -> int:
    return sum(block["type"] == "image" for block in blocks)
