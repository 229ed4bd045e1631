"""Writes a session's steps as each agent's records, requests and turns."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import takewhile
from operator import attrgetter
from typing import Any

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import NO_USAGE, Kind, PreviewOf, Problem, Record, Request, Spawn, Status, Turn
from ..._model.text import preview
from ..base import AgentSource
from ..core.recorded import reply_preview
from ..core.reply import TOKEN_LIMITS
from ..work.endings import exit_code_of
from .calls import Call, uncached_libraries
from .content import RAW_REQUEST
from .packing import Packer
from .payloads import Note, Payloads
from .pieces import Mark, Piece
from .sessions import Traces
from .spans import Span, status_of
from .steps import Shown, Step, Steps
from .tool_runs import Use

_IS_MCP = attrgetter("is_mcp")


def assemble(
    traces: Traces, file: str, problems: list[Problem], packer: Packer
) -> Iterator[tuple[AgentSource, Builder]]:
    steps, uncached = Steps(traces), uncached_libraries(traces.calls)
    is_blind = _cannot_see_errors([step for turns in steps.turns.values() for turn in turns for step in turn])
    children = _children(traces, steps)
    for agent in steps.agents.all:
        builder, turns = Builder(agent.id, file), steps.turns[agent]
        writer, builder.label = _Writer(builder, children, uncached), agent.label
        for number, turn in enumerate(turns, 1):
            writer.add_turn(number, turn)
        writer.add_written_over(it.call.written_over for turn in turns for it in turn if it.call)
        if is_blind or _cannot_see_errors([step for turn in turns for step in turn if step.uses]):
            builder.unknown.add("tool_errors")
        if agent is steps.agents.main:
            # Their own agent's span may be written much later, and a key must not change.
            for span in steps.events:
                writer.add_event(span)
            builder.title = traces.title
            builder.problems = {(i, it.cause): it for i, it in enumerate([*problems, *_faults(traces)])}
        yield Payloads(agent, writer.origins, packer), builder


class _Writer:
    def __init__(self, builder: Builder, children: dict[Span, str], uncached: set[Hashable]) -> None:
        self.builder, self._children, self._uncached = builder, children, uncached
        # The records that show each piece.
        self.origins: defaultdict[int, list[str]] = defaultdict(list)
        self._keys: set[str] = set()
        self._setup: Call | None = None
        self._in_force: tuple[Mark | None, Mark | None] = None, None
        self._turn: int | None = None
        self._step: int | None = None

    def add_turn(self, number: int, steps: list[Step]) -> None:
        self.builder.put_turn(_turn(number, steps))
        self._turn = number
        for self._step, step in enumerate(steps, 1):
            request = None
            if call := step.call:
                request = f"{self.builder.agent}/request:{call.key}"
                if step.messages or step.lost is not None or (call.system, call.tools) != self._in_force:
                    self._add_inputs(step, call, request)
                self._add_reply(step, call, request)
            for use in step.uses:
                # Where the reply is recorded and lacks the call, the model did not ask for it.
                self._add_use(use, step, request if use.declared or not (call and call.reply) else None)
            self.builder.checkpoint()

    def add_event(self, span: Span) -> None:
        self._turn = self._step = None
        shown = {"name": span.name, "preview": preview(str(span.failure or ""))}
        timed = {"start": span.start, "end": span.end, "status": status_of(span.failure)}
        self._add(f"span:{span.key}", "event", Note(span=span), **shown | timed)
        self.builder.checkpoint()

    def add_written_over(self, spans: Iterable[Span | None]) -> None:
        """Stored links name each message of such a span. One that is now in another record keeps an event."""
        self._turn = self._step = None
        seen: set[tuple[str, Mark | Piece]] = set()
        for span in filter(None, spans):
            parts: dict[str, Mark | Piece | None] = {"system:{}": span.system or span.tools}
            parts |= {f"message:{{}}:{at}": piece for at, piece in enumerate(span.sent or ())}
            for name, part in parts.items():
                if part and (name, part) not in seen:
                    seen.add((name, part))
                    if (key := name.format(span.key)) not in self._keys:
                        self._add(key, "event", Note(span=span), name="input", preview=part.preview)

    def _add_inputs(self, step: Step, call: Call, request: str) -> None:
        span = call.span
        # A message has no time of its own: it was there when the request began.
        led_to = {"request": request, "start": span.start, "estimated": True}
        history = list(takewhile(lambda shown: shown.inherited, step.messages))
        # What was said before a turn began is no part of it.
        outside = {"turn": None, "step": None} if step is step.turn[0] else {}
        for shown in history:
            self._add_message(shown, call, led_to | outside)
        self._add_setup(call, led_to)
        if step.lost is not None:
            text = "Context shortened"
            text += f" by {step.lost} of the earlier replies, calls and results" if step.lost else ""
            self._add(f"compaction:{call.input_key}", "compaction", Note(call), preview=text, **led_to)
        for shown in step.messages[len(history) :]:
            self._add_message(shown, call, led_to)

    def _add_message(self, shown: Shown, call: Call, led_to: dict[str, Any]) -> None:
        piece = shown.quote.piece
        key = self._add(
            f"message:{call.input_key}:{shown.quote.label}",
            shown.kind,
            Note(call, quote=shown.quote),
            name=piece.name and preview(piece.name),
            preview=piece.preview,
            images=piece.images,
            inherited=shown.inherited,
            **led_to | ({"request": None} if shown.inherited else {}),
        )
        self.origins[piece.identity].append(key)

    def _add_reply(self, step: Step, call: Call, request_key: str) -> None:
        span, agent, facts, failure = call.span, self.builder.agent, call.facts, call.failure
        key, status = f"{agent}/reply:{call.key}", status_of(failure)
        error = preview(str(failure)) if failure else None
        if status == "error":
            facts = {name: facts.get(name) for name in ("provider", "model")}
        request = Request(
            key=request_key,
            agent=agent,
            response_id=None if failure else call.response_id,
            turn=self._turn,
            step=self._step,
            status=status,
            hit_token_limit=facts.get("stop_reason", "").lower() in TOKEN_LIMITS,
            error=error,
            start=span.start,
            end=call.end,
            first_token=call.first_token(),
            usage=call.usage(self._uncached),
            result=key,
            note=Note(call),
        )
        self.builder.put_request(replace(request, **facts))
        said, reasoning, images = "", None, 0
        for piece in call.reply or ((step.echo.piece,) if step.echo else ()):
            self.origins[piece.identity].append(key)
            if piece.kind == "said":
                said, images = said or piece.preview, images + piece.images
            elif piece.kind == "reasoning" and reasoning is None:
                reasoning = piece.preview
        shown: tuple[str, PreviewOf | None] = (said, None) if error is None else (error, "failure")
        if error is None and not said:
            shown = reply_preview("", reasoning or "", (use.call.name for use in step.uses if use.declared))
        own = {"request": request_key, "preview": shown[0], "preview_of": shown[1], "images": images}
        timed = {"status": status, "start": span.start, "end": call.end, "first_token": request.first_token}
        self._add(f"reply:{call.key}", "assistant", Note(call, quote=step.echo), **own, **timed)

    def _add_setup(self, call: Call, led_to: dict[str, Any]) -> None:
        now = call.system, call.tools
        changed = {
            name: mark
            for name, mark, old in zip(("prompt", "tools"), now, self._in_force, strict=True)
            if mark and mark != old and (old or mark.preview)
        }
        if changed:
            shown = {"name": "+".join(changed), "preview": next(iter(changed.values())).preview}
            self._add(f"system:{call.input_key}", "system", Note(call, self._setup), **shown | led_to)
            self._setup, self._in_force = call, (now[0] or self._in_force[0], now[1] or self._in_force[1])

    def _add_use(self, outermost: Use, step: Step, request: str | None) -> None:
        pending: list[tuple[Use, str | None, int]] = [(outermost, None, 0)]
        while pending:
            use, parent, depth = pending.pop()
            call, result, failure, span = use.call, use.result, use.failure, next(iter(use.spans), None)
            is_mcp = any(map(_IS_MCP, use.spans)) or (call.name or "").startswith("mcp__")
            record = Record(
                key := f"{self.builder.agent}/{self._use_key(use)}",
                self.builder.agent,
                "subtool" if parent else "mcp" if is_mcp else "tool",
                self._turn,
                None,
                False,
                (),
                request,
                call.name and preview(call.name),
                call.preview,
                status_of(failure, result) if span or result else "unfinished",
                span.start if span else step.call.end if step.call else None,
                span.end if span else None,
                estimated=span is None,
                note=Note(step.call, use=use),
                call_id=call.call_id,
                action=call.action,
                target=call.target,
                result_preview=result.preview if result else preview(str(failure)) if failure else None,
                result_chars=result.chars if result else None,
                step=self._step,
            )
            if parent or (result and (result.edges or result.images)):
                code = exit_code_of(record, result.edges, record.status) if result else None
                images = result.images if result else 0
                record = replace(record, parent=parent, depth=depth, exit_code=code, images=images)
            self.builder.add(record)
            if use.returned:
                self.origins[use.returned.piece.identity].append(key)
            if self._children and (child := next(filter(None, map(self._children.get, use.spans)), None)):
                self.builder.spawns[key] = Spawn(call=key, child=child)
            pending += [(inner, key, depth + 1) for inner in reversed(use.inner)] if use.inner else ()

    def _use_key(self, use: Use) -> str:
        """By its id, which holds whichever half of the use is written first."""
        # A tool's span has its key before the raw request that gives the call's id is known to be one.
        ran = use.spans[0].call if use.spans and use.declared and use.declared.span.is_unmarked else None
        if ran and not ran.call_id:
            return f"tool:{use.spans[0].key}"
        if use.call.call_id and (key := f"call:{use.call.call_id}") not in self._keys:
            self._keys.add(key)
            return key
        if quote := use.declared:
            return f"tool:{quote.span.key}:{'out' if quote.in_reply else 'in'}{quote.position}"
        return f"tool:{use.spans[0].key}"

    def _add(self, name: str, kind: Kind, note: Note, /, **fields: Any) -> str:
        # Calls that LiteLLM wrote over each other share their input's key.
        while name in self._keys:
            name += "+"
        self._keys.add(name)
        agent, fields = self.builder.agent, {"turn": self._turn, "step": self._step} | fields
        record = Record(key=f"{agent}/{name}", agent=agent, kind=kind, note=note, **fields)
        self.builder.add(record)
        return record.key


def _turn(number: int, steps: list[Step]) -> Turn:
    spans = [step.call.placed for step in steps if step.call]
    spans += [span for step in steps if step.call for span in step.call.spans if span.ends_stream]
    spans += [span for step in steps for use in step.uses for span in use.spans]
    last = steps[-1]
    own = (last.call.placed if last.call else last.uses[0].spans[0]).place
    failure = own.run.failure if own.run else last.call.failure if last.call else None
    is_open = own.run is None and bool(own.missing) and not _is_answer(last)
    status: Status = "unfinished" if is_open else status_of(failure)
    return Turn(
        number=number,
        status=status,
        outcome=preview(str(failure)) if failure and not is_open else None,
        start=min((span.start for span in spans if span.start), default=None),
        end=None if is_open else max((span.end for span in spans if span.end), default=None),
    )


def _is_answer(step: Step) -> bool:
    if step.call is None or step.uses or step.call.failure:
        return False
    return "tool" not in step.call.facts.get("stop_reason", "")


def _children(traces: Traces, steps: Steps) -> dict[Span, str]:
    """The agent that each tool's span started. One that is started again keeps its first link."""
    found: dict[str, Span] = {}
    for call in traces.calls:
        if call.placed.place.started_by and (agent := steps.agents.of_call[call]).parent:
            found.setdefault(agent.id, call.placed.place.started_by)
    return {span: agent for agent, span in reversed(found.items())}


def _cannot_see_errors(steps: list[Step]) -> bool:
    """Only a tool's span tells of its failure."""
    uses = [use for step in steps for use in step.uses]
    if uses:
        return not any(use.spans for use in uses)
    return any(step.call and not step.call.reply and not step.call.failure for step in steps)


def _faults(traces: Traces) -> Iterator[Problem]:
    raw = [span for span in traces.spans if span.name == RAW_REQUEST]
    beneath = Counter(span.place.parent for span in raw)
    # That of a stream lacks the response.
    for parent in dict.fromkeys(span.place.parent for span in raw if span.usage == NO_USAGE):
        if parent and (count := beneath[parent]) > 1:
            yield Problem(
                parent.file,
                parent.line,
                f"LiteLLM wrote {count} requests over each other in one span, so not all have their tokens: "
                "set USE_OTEL_LITELLM_REQUEST_SPAN=true when tracing",
            )
    for span in (span for span in traces.spans if span.faults or span.in_cycle):
        cycle = ["the parents form a cycle, so it counts as a root"] if span.in_cycle else []
        for cause in (*span.faults, *cycle):
            yield Problem(span.file, span.line, f"in the span {span.name!r:.80}, {cause}")
