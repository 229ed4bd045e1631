"""Model calls whose spans do not say so: LiteLLM's raw requests, and streams that broke in OpenLLMetry.

Stored links name these spans as events. So each stays one, and its call takes no key from any other record.
"""

from collections import defaultdict
from collections.abc import Hashable
from itertools import accumulate

from ..._model.entities import NO_USAGE
from .calls import Call, is_twin
from .content import RAW_REQUEST
from .spans import Span

# LiteLLM may leave these out of the input that it writes into a span.
_LEFT_OUT = frozenset(("call", "reasoning"))


def with_unmarked(calls: list[Call], spans: list[Span]) -> list[Call]:
    beneath: defaultdict[Span | None, list[Call]] = defaultdict(list)
    for span in (span for span in spans if span.is_unmarked):
        # Until LiteLLM's parent is written, it is not known which request takes its key.
        if span.place.parent if span.name == RAW_REQUEST else not span.place.wrapper:
            beneath[span.place.wrapper].append(Call(span))
    if not beneath:
        return calls
    found = [each for call in calls for each in _unfolded(call, beneath.get(call.span, []))]
    reported: defaultdict[Hashable, list[Call]] = defaultdict(list)
    for call in found:
        reported[_output(call)].append(call)
    return found + [
        new for new in beneath[None] if not any(is_twin(it, new) for it in reported[_output(new)])
    ]


def _output(call: Call) -> Hashable:
    return bool(call.failure), call.usage(set()).output_tokens


def _unfolded(written: Call, raw: list[Call]) -> list[Call]:
    """Beneath a span of the program's, LiteLLM writes each request over the one before."""
    span, outline = written.span, _outline(written.span)
    if not raw or (len(raw) == 1 and raw[0].span.start == span.start):
        return [written]
    left_out = _LEFT_OUT - {piece.kind for piece in span.sent or ()}
    for call in raw:
        if (own := _outline(call.span)) and own == outline[: len(own)]:
            counts = accumulate(piece.kind not in left_out for piece in call.span.sent or ())
            call.input_key, call.span.numbers = written.input_key, tuple(count - 1 for count in counts)
    if written.failure:
        # A request that failed has no raw span, and the rest is of others. It precedes its retry, if any.
        retries = (it.span.clock for it in raw if _outline(it.span) == outline)
        span.clock = max(retries, default=max(it.end or it.span.clock for it in raw))
        span.start, span.usage = None, NO_USAGE
        written.written_over, written.reply, written.system, written.tools = span, (), None, None
        return [*raw, written]

    def likeness(call: Call) -> tuple[bool, bool, bool, float]:
        """It is often not the last, which LiteLLM writes when the span has ended."""
        has_id, has_input = call.response_id == written.response_id, _outline(call.span) == outline
        return has_id, has_input, _output(call) == _output(written), call.end or 0

    held = max(raw, key=likeness)
    for each in written.spans:
        held.add(each)
    held.key, held.placed = written.key, written.placed
    if len(raw) == 1:
        held.asked, held.input_key = written.asked, written.input_key
    else:
        held.written_over = span
    return raw


def _outline(span: Span) -> list[int]:
    """LiteLLM makes up ids for Gemini's calls, so a result counts only by its place."""
    return [0 if it.kind == "result" else it.identity for it in span.sent or () if it.kind not in _LEFT_OUT]
