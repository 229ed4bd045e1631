"""Finds the model calls, each once, however many spans report it."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import islice, takewhile

from msgspec.structs import astuple, replace

from ..._model.entities import NO_USAGE, Usage
from .spans import Place, Span, status_of
from .usage import cached_tokens

# How many earlier calls with the same id, reply or counts are looked at.
_MOST_TWINS = 64
_Index = defaultdict[Hashable, list["Call"]]


class Call:
    def __init__(self, span: Span) -> None:
        # The innermost first. The others only fill its gaps.
        self.spans, self.span = [span], span
        # The one that says where the call belongs, and those with the fullest input and with the reply.
        self.placed = self.asked = self.answered = span
        # What its own keys are made of, and those of its input's records.
        self.key = self.input_key = span.key
        # The span in which LiteLLM wrote it over other calls.
        self.written_over: Span | None = None
        self.reply, self.response_id, self.facts = span.reply or (), span.response_id, span.facts
        self.system, self.tools, self.compacted = span.system, span.tools, span.compacted
        self._first_token, self.end, self.failure = span.first_token, span.end, span.failure

    def add(self, span: Span) -> None:
        self.spans.append(span)
        self.asked = max(self.asked, span, key=lambda it: (it.sent is not None, it.sent_all))
        if span.reply and not (self.reply or self.failure):
            self.answered, self.reply = span, span.reply
        self.response_id, self.facts = self.response_id or span.response_id, span.facts | self.facts
        self.system, self.tools = self.system or span.system, self.tools or span.tools
        self.compacted |= span.compacted
        if span.ends_stream:
            self.end, self.failure = span.end, self.failure or span.failure
        elif self.failure and span.failure and not self.failure.message:
            self.failure = replace(self.failure, message=span.failure.message)
        self._first_token = self._first_token or span.first_token

    def holding(self, field: Callable[[Span], object]) -> Span:
        return next(filter(field, self.spans), self.span)

    def first_token(self) -> float | None:
        time, start, end = self._first_token, self.span.start, self.end
        return time if time and start and end and start <= time <= end else None

    def usage(self, uncached: set[Hashable]) -> Usage:
        """`uncached` has the libraries whose input counts leave out the cache."""
        if status_of(self.failure) == "error":
            return NO_USAGE
        usage = self.span.usage
        for other in self.spans[1:]:
            counts = zip(astuple(usage), astuple(other.usage), strict=True)
            usage = Usage(*(theirs if own is None else own for own, theirs in counts))
        if usage.input_tokens is None or not (cached := cached_tokens(usage)):
            return usage
        counter = self.holding(lambda span: span.usage.input_tokens is not None) if uncached else None
        is_outside = cached > usage.input_tokens or (counter and _library(counter) in uncached)
        return replace(usage, input_tokens=usage.input_tokens + cached) if is_outside else usage


def uncached_libraries(calls: list[Call]) -> set[Hashable]:
    """A small cache fits inside any input, so one span that shows it outside speaks for its like."""
    return {_library(span) for call in calls for span in call.spans if span.cache_is_outside}


def _library(span: Span) -> Hashable:
    return span.scope, span.facts.get("provider"), span.facts.get("model")


def calls_in(spans: list[Span]) -> list[Call]:
    """Each of `spans` comes after its parent."""
    return _merged([*_innermost(spans), *_roll_ups(spans)])


def _innermost(spans: list[Span]) -> list[Call]:
    calls: list[Call] = []
    # For each wrapper, up to two of the calls in it, those that succeeded first.
    inside: defaultdict[Span, list[Call]] = defaultdict(list)
    for span in reversed(spans):
        if span.kind != "call":
            continue
        inner = inside.pop(span, None)
        if inner is None:
            calls += (inner := [Call(span)])
        elif len(inner) == 1 or (inner[1].failure and not inner[0].failure):
            inner[0].add(span)
        if wrapper := span.place.wrapper:
            inside[wrapper] = sorted(inside[wrapper] + inner, key=lambda call: bool(call.failure))[:2]
    return calls


def _roll_ups(spans: list[Span]) -> list[Call]:
    """An agent's own figure stands in for calls that were not traced."""
    calls, above_calls, above_roll_ups = [], set[Span | None](), set[Span | None]()
    for span in reversed(spans):
        parent = span.place.parent
        if span.kind == "call" or span in above_calls:
            above_calls.add(parent)
        elif span in above_roll_ups:
            above_roll_ups.add(None if span.kind == "tool" else parent)
        elif span.kind == "agent" and span.usage != NO_USAGE:
            calls.append(Call(span))
            above_roll_ups.add(parent)
    return calls


def _merged(calls: list[Call]) -> list[Call]:
    """Two instrumentors can report one call in separate branches. The span that is written first leads."""
    kept: list[Call] = []
    seen: _Index = defaultdict(list)
    streams: _Index = defaultdict(list)
    counted: _Index = defaultdict(list)
    for call in sorted(calls, key=lambda call: (call.span.end or call.span.clock, call.span.key)):
        reply = tuple([piece.identity for piece in call.reply if piece.kind != "reasoning"])
        usage, marks = call.usage(set()), [seen[mark] for mark in (call.response_id, reply) if mark]
        twin = _twin_by_response(marks, call) if any(marks) else None
        if call.span.ends_stream or not (reply or call.span.failure or usage.input_tokens):
            twin = twin or _stream_of(streams, call)
        if twin is None and (call.failure or (usage.input_tokens and usage.output_tokens)):
            counts = None if call.failure else (usage.input_tokens, usage.output_tokens)
            twin = _twin_by_counts(counted[counts], call)
        if twin is None:
            kept.append(call)
        else:
            for span in call.spans:
                twin.add(span)
            twin.placed = max(twin.placed, call.placed, key=lambda span: _rank(span.place))
        for alike in marks:
            alike.append(twin or call)
    return kept


def _twin_by_response(marks: list[list[Call]], call: Call) -> Call | None:
    return next((it for alike in marks for it in alike[: -_MOST_TWINS - 1 : -1] if is_twin(it, call)), None)


def _stream_of(streams: _Index, call: Call) -> Call | None:
    """A call that tells nothing of its response waits, by its input, for the log that ends its stream."""
    opened = streams[call.span.scope, call.span.parent, call.span.sent]
    if call.span.ends_stream:
        return opened.pop() if opened else None
    opened.append(call)
    return None


def is_twin(earlier: Call, later: Call) -> bool:
    a, b = earlier.span, later.span
    overlap = bool(a.start and a.end and b.start and b.end and a.start < b.end and b.start < a.end)
    theirs = earlier.spans[:_MOST_TWINS]
    ids = next((it.response_id for it in theirs if it.response_id), None), later.response_id
    if all(ids):
        # Some servers give every response the same id.
        if ids[0] != ids[1] or not (overlap or a.trace == b.trace):
            return False
        figures = {(it.usage.input_tokens, it.usage.output_tokens) for it in (a, b)}
        return overlap or len(figures) == 1 or _differ(theirs, b)
    # One instrumentor's parallel calls may well get the same reply.
    asked = (a.sent, b.sent), (a.facts.get("model"), b.facts.get("model"))
    is_other = a.scope and a.scope == b.scope and any(ours and its and ours != its for ours, its in asked)
    return overlap and not is_other and _differ(theirs, b)


def _twin_by_counts(alike: list[Call], call: Call) -> Call | None:
    """The one that starts first, since a later one may also fit inside a parallel call."""
    recent = takewhile(lambda it: (it.span.end or 0) > call.span.clock, islice(reversed(alike), _MOST_TWINS))
    twin = min((it for it in recent if _may_be_twin(it, call)), key=lambda it: it.span.clock, default=None)
    if twin is None:
        alike.append(call)
    elif twin.asked.sent is None or (call.asked.sent and call.span.clock < twin.span.clock):
        # Stored links name an input's records after the first span that shows them.
        twin.input_key = call.input_key
    return twin


def _may_be_twin(earlier: Call, later: Call) -> bool:
    """Two libraries report one model, one during the other, and neither ids nor replies tell them apart."""
    a, b, pair = earlier.span, later.span, (earlier, later)
    is_inside = a.start and a.end and b.start and b.end and (a.start - b.start) * (a.end - b.end) <= 0
    sources = map(_source, earlier.spans[:_MOST_TWINS])
    if not is_inside or _source(b) in sources or all(it.response_id for it in pair):
        return False
    # One may add a date or a provider to the model's name, and give the reply's calls other ids.
    short, long = sorted((it.facts.get("model", "") for it in pair), key=len)
    ours, theirs = ([(it.name, it.arguments) for it in each.reply if it.kind == "call"] for each in pair)
    return bool(
        short and short in long and (not (earlier.reply and later.reply) or (ours and ours == theirs))
    )


def _source(span: Span) -> str:
    """The console prints no scope."""
    return span.scope or span.name


def _differ(spans: list[Span], other: Span) -> bool:
    return all((span.scope, span.name) != (other.scope, other.name) for span in spans)


def _rank(place: Place) -> tuple[bool, ...]:
    return bool(place.run), bool(place.tool), bool(place.session), bool(place.depth or place.missing)
