"""Lays a session's calls and tools out as each agent's turns and steps."""

from collections import defaultdict
from collections.abc import Hashable

from msgspec import Struct

from ..._model.entities import Kind
from .agents import Agent, Agents
from .calls import Call
from .history import Change, change_in, latest_in, starts_anew
from .pieces import Piece
from .sessions import Traces
from .spans import Span
from .tool_runs import Quote, Use, Waiting

_Scopes = tuple[Hashable, str]


class Shown(Struct):
    """A message that an input introduces."""

    quote: Quote
    kind: Kind
    # It is history from before the trace, or from another agent.
    inherited: bool


class Step(Struct, eq=False):
    """A model call, with the messages that led to it and the tools that it ran."""

    agent: Agent
    # None for tools that ran before any call.
    call: Call | None
    # The trace, and the tool's span that started the agent.
    task: Hashable
    turn: "list[Step]" = []
    # The last one of its conversation, itself included, whose input is recorded.
    informed: Call | None = None
    messages: list[Shown] = []
    # Set where its context was shortened: how many replies, calls and results went.
    lost: int | None = None
    # Its reply as the next input has it, where the reply itself is not recorded.
    echo: Quote | None = None
    uses: list[Use] = []


class Steps:
    def __init__(self, traces: Traces) -> None:
        self.agents = Agents(traces.calls)
        self.turns: defaultdict[Agent, list[list[Step]]] = defaultdict(list)
        # Spans that are neither calls nor tools.
        self.events: list[Span] = []
        self._use_of: dict[Span | None, Use] = {}
        self._last: dict[Hashable, Step] = {}
        # Each conversation's last step, by its first message, and also by that and the reply.
        self._open: dict[Hashable, Step] = {}
        # The agent that was first given each prompt of a trace.
        self._asked: dict[tuple[str, int], Agent] = {}
        self._said = {piece.identity for call in traces.calls for piece in call.reply}
        self._unrun, self._undeclared, self._unanswered = Waiting(), Waiting(), Waiting()
        self._running: dict[tuple[str, str | None], Use] = {}
        for item in traces.items:
            if isinstance(item, Call):
                self._add_call(item)
            elif item.call:
                self._add_tool(item, item.call)
            else:
                self.events.append(item)

    def _add_call(self, call: Call) -> None:
        place, agent = call.placed.place, self.agents.of_call[call]
        scopes, step = _scopes(call.placed), Step(agent, call, _task(call.placed))
        own, last = self._last.get((agent, scopes[0])), self._last.get(agent)
        # A tool that calls the model itself has a conversation of its own.
        before = self._continued(step, call, own if place.tool else own or last)
        informed = before.informed if before else None
        is_new_task = before is None or before.task != step.task or bool(place.run and not own)
        is_new_task |= bool(before and before.call and starts_anew(call, before.call))
        change = change_in(call, informed, is_new_task)
        step.informed = call if call.asked.sent is not None else informed
        if _is_compacted(call, before, change):
            step.lost = change.lost
        self._add_messages(step, before, change, scopes, is_aside=bool(place.tool))
        goes_on = place.tool or not _opens_turn(step, before, change, is_new_task)
        self._place(step, (before or last) if goes_on else None)
        self._last[agent, scopes[0]] = step
        if not place.tool or last is None:
            self._last[agent] = step
        for position, piece in enumerate(call.reply):
            if piece.kind in ("call", "result"):
                self._add_quote(Quote(call.answered, True, position, piece), step, scopes)

    def _continued(self, step: Step, call: Call, newest: Step | None) -> Step | None:
        """Conversations that run side by side take turns, so an input may go on from an earlier step."""
        if not (sent := call.asked.sent):
            return newest
        thread, latest = (step.agent, call.placed.place.tool, sent[0].identity), latest_in(sent)
        echoed = sent[latest - 1].identity
        earlier, alike = self._open.pop((thread, echoed), None), self._open.get(thread)
        # A retry will have the same history as this input.
        expected = call.reply[-1].identity if call.reply and not call.failure else echoed
        self._open[thread, expected] = self._open[thread] = step
        if newest and newest.call and any(piece.identity == echoed for piece in newest.call.reply):
            return newest
        # The reply may have come back in another form.
        inputs = ((it, it.informed.asked.sent) for it in (newest, alike) if latest and it and it.informed)
        return earlier or next((it for it, old in inputs if old and sent[: len(old)] == old), newest)

    def _add_messages(
        self, step: Step, before: Step | None, change: Change, scopes: _Scopes, is_aside: bool
    ) -> None:
        unheard = before if before and before.call and not before.call.reply else None
        follows_on = change.continues or unheard is not None or step.lost is not None
        is_mid_task = before is not None and before.task == step.task
        for quote in change.added:
            piece, is_latest = quote.piece, quote.position >= change.latest
            if piece.kind == "result":
                if not self._add_quote(quote, before or step, scopes):
                    step.messages.append(Shown(quote, "context", inherited=True))
            elif piece.kind in ("user", "context"):
                is_summary = step.lost is not None and (is_mid_task or not is_latest)
                is_prompt = piece.kind == "user" and not (is_summary or is_aside)
                kind: Kind = "user" if is_prompt else "context"
                is_own = self._asked.setdefault((scopes[1], piece.identity), step.agent) is step.agent
                step.messages.append(Shown(quote, kind, inherited=not (is_latest or (follows_on and is_own))))
            elif unheard and piece.identity not in self._said:
                if piece.kind == "call":
                    self._add_quote(quote, unheard, scopes)
                else:
                    unheard.echo = quote
            # Otherwise it is the last reply in another form.
            elif not change.continues or piece.identity in self._said:
                kind = "tool" if piece.kind == "call" else "assistant"
                step.messages.append(Shown(quote, kind, inherited=True))

    def _add_quote(self, quote: Quote, step: Step, scopes: _Scopes) -> bool:
        """False for a result whose call is not known."""
        piece = quote.piece
        if piece.kind == "result":
            use = self._unanswered.take(piece, (step, *scopes))
            if use:
                use.returned = quote
                self._unrun.remove(use)
            return use is not None
        use = self._undeclared.take(piece, scopes, loosely=not quote.in_reply)
        if use is None:
            step.uses.append(use := Use(piece))
            self._unrun.add(use, step, scopes)
        use.call, use.declared = piece, quote
        self._unanswered.add(use, step, (step, *scopes))
        return True

    def _add_tool(self, span: Span, call: Piece) -> None:
        outer = self._use_of.get(span.place.tool)
        twin = self._running.get((span.trace, call.call_id)) if call.call_id else None
        use = outer if outer and _is_same_run(outer, call) else self._unrun.take(call, _scopes(span))
        if use is None:
            use = twin if twin and _overlap(twin.spans[0], span) else self._add_undeclared(span, call, outer)
        use.spans.append(span)
        self._use_of[span] = self._running[span.trace, call.call_id] = use

    def _add_undeclared(self, span: Span, call: Piece, outer: Use | None) -> Use:
        use, agent, scopes = Use(call), self.agents.at(span.place), _scopes(span)
        if outer:
            outer.inner.append(use)
            return use
        step = self._last.get((agent, scopes[0])) or self._last.get(agent)
        if step is None or step.task != _task(span):
            informed = step.informed if step else None
            step = self._last[agent] = Step(agent, None, _task(span), informed=informed)
            self._place(step, None)
        step.uses.append(use)
        self._undeclared.add(use, step, scopes)
        self._unanswered.add(use, step, (step, *scopes))
        return use

    def _place(self, step: Step, host: Step | None) -> None:
        if host:
            step.turn = host.turn
        else:
            self.turns[step.agent].append(step.turn)
        step.turn.append(step)


def _scopes(span: Span) -> _Scopes:
    """Its conversation, as far as its ancestors tell, and its trace."""
    holder = span.place.tool or span.place.run
    return (span.trace, holder.id if holder else span.place.missing), span.trace


def _task(span: Span) -> Hashable:
    return span.trace, span.place.started_by


def _is_compacted(call: Call, before: Step | None, change: Change) -> bool:
    # The flag may stay on every later request.
    if call.compacted:
        return not (before and before.call and before.call.compacted) or change.lost > 0
    return change.continues and change.lost > 0


def _opens_turn(step: Step, before: Step | None, change: Change, is_new_task: bool) -> bool:
    if before is None:
        return True
    if before.call is None:
        return before.task != step.task
    if step.messages and any(shown.kind == "user" for shown in step.messages):
        return is_new_task or not (before.uses or before.call.failure)
    if step.informed is None:
        return is_new_task
    return before.task != step.task and not any(quote.piece.kind == "result" for quote in change.added)


def _is_same_run(outer: Use, mine: Piece) -> bool:
    """A second instrumentor, or an MCP server, reports the run beneath the first report."""
    theirs = outer.spans[0].call or outer.call
    return mine.call_id == theirs.call_id if mine.call_id and theirs.call_id else mine.name == theirs.name


def _overlap(earlier: Span, later: Span) -> bool:
    is_other_source = (earlier.scope, earlier.name) != (later.scope, later.name)
    return is_other_source and earlier.end is not None and later.clock < earlier.end
