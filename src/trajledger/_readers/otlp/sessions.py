"""Puts spans into trees, and their traces into sessions. A span whose parent is not written is a root."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from ..._model.collector import collector_paused
from .calls import Call, calls_in
from .spans import Place, Span
from .unmarked import with_unmarked


@dataclass
class Traces:
    """One session."""

    id: str
    # By start. Each span that is no part of a model call stands for itself.
    items: list[Call | Span] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)

    @property
    def created(self) -> float | None:
        return min((span.start for span in self.spans if span.start), default=None)

    @property
    def title(self) -> str | None:
        """The first request's prompt."""
        sent = self.calls[0].asked.sent if self.calls else None
        return next((it.preview for it in reversed(sent or ()) if it.kind == "user"), None)


@collector_paused()
def sessions_in(unsorted: Iterable[Span]) -> list[Traces]:
    """Oldest first. Traces of other work, such as health checks, make no session."""
    spans = sorted(unsorted, key=lambda span: (span.clock, span.trace, span.id))
    calls = with_unmarked(calls_in(list(_placed(spans))), spans)
    # A parent comes before a child that starts with it.
    spans.sort(key=lambda span: (span.clock, span.place.depth))
    names, call_of = _session_names(spans), {span: call for call in calls for span in call.spans}
    found: dict[str, Traces] = {}
    for span in spans:
        if (call := call_of.get(span)) is None or span is call.span:
            trace = (call.placed if call else span).trace
            name = names.get(trace, trace)
            session = found.get(name) or found.setdefault(name, Traces(name))
            session.items += [call, span] if call and span.is_unmarked else [call or span]
            session.calls += [call] if call else []
            session.spans += call.spans if call else [span]
    return [each for each in found.values() if each.calls] or [
        each for each in found.values() if any(span.kind == "tool" for span in each.spans)
    ]


def _session_names(spans: list[Span]) -> dict[str, str]:
    """By trace, the one that is named nearest to the root."""
    named = [span for span in spans if span.place.session]
    named.sort(key=lambda span: float("inf") if span.place.missing else span.place.depth)
    return {span.trace: span.place.session or "" for span in reversed(named)}


def _placed(spans: list[Span]) -> Iterator[Span]:
    """Gives each span its place, parents first."""
    by_id = {(span.trace, span.id): span for span in spans}
    children: defaultdict[Span | None, list[Span]] = defaultdict(list)
    for span in spans:
        children[by_id.get((span.trace, span.parent))].append(span)
    waiting = set(spans)
    # What no root leads to lies in a cycle, or below one.
    for root in (root for root in (*children[None], *spans) if root in waiting):
        in_cycle = (root.trace, root.parent) in by_id
        pending = [(root, Place("" if in_cycle else root.parent))]
        while pending:
            span, place = pending.pop()
            if span in waiting:
                waiting.remove(span)
                span.place, span.in_cycle = _entered(span, place), in_cycle and span is root
                yield span
                if span in children:
                    below = _below(span)
                    pending += [(child, below) for child in children[span]]


def _entered(span: Span, place: Place) -> Place:
    if span.kind == "agent":
        name, above = span.agent_name or "", place if place.run else None
        outer = above.identity if above else None
        level = outer[1] + bool(place.tool) if outer and outer[0] == name else 0
        started_by = place.tool or place.started_by
        place = replace(
            place, identity=(name, level), run=span, started_by=started_by, above=above, tool=None
        )
    elif span.agent_name and not place.run:
        place = replace(place, identity=(span.agent_name, 0))
    return replace(place, session=span.session) if span.session and not place.session else place


def _below(span: Span) -> Place:
    place = span.place
    return replace(
        place,
        depth=place.depth + 1,
        parent=span,
        tool=span if span.kind == "tool" else place.tool,
        wrapper=span if span.kind == "call" else place.wrapper if span.kind == "other" else None,
    )
