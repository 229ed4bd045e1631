"""Where each span stands in its trace. A span whose parent has not been written counts as a root."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from .spans import Span


@dataclass(frozen=True, eq=False)
class Invocation:
    """One run of an agent."""

    span: Span
    # The name, and how many namesakes started it in turn.
    identity: tuple[str, int]
    started_by: Span | None
    above: "Invocation | None"


class Place(Struct, frozen=True, eq=False):
    """What a span's ancestors, and the span itself, say of it."""

    # The first ancestor that the file lacks.
    missing: str = ""
    depth: int = 0
    session: str | None = None
    agent_name: str | None = None
    invocation: Invocation | None = None
    # The nearest tool's span within the invocation.
    tool: Span | None = None
    # The nearest model call's span, with no tool or agent between.
    wrapper: Span | None = None
    parent: Span | None = None


class Tree:
    def __init__(self, spans: Iterable[Span]) -> None:
        self.places: dict[Span, Place] = {}
        self.in_cycles: list[Span] = []
        # By start, and a parent before a child that starts with it.
        self.spans = sorted(spans, key=lambda span: (span.clock, span.trace, span.id))
        by_id = {(span.trace, span.id): span for span in self.spans}
        self._children: defaultdict[Span | None, list[Span]] = defaultdict(list)
        for span in self.spans:
            self._children[by_id.get((span.trace, span.parent))].append(span)
        for root in self._children[None]:
            self._descend(root, Place(root.parent))
        for span in self.spans:
            if span not in self.places:
                self.in_cycles.append(span)
                self._descend(span, Place())
        self.spans.sort(key=lambda span: (span.clock, self.places[span].depth))

    def sessions(self) -> dict[str, str]:
        """Each trace's session: the one named nearest to the root, or else the trace itself."""
        best: dict[str, tuple[float, str]] = {}
        for span in self.spans:
            place = self.places[span]
            distance = float("inf") if place.missing else place.depth
            if place.session and (span.trace not in best or distance < best[span.trace][0]):
                best[span.trace] = distance, place.session
        return {span.trace: best.get(span.trace, (0, span.trace))[1] for span in self.spans}

    def _descend(self, root: Span, above: Place) -> None:
        pending = [(root, above)]
        while pending:
            span, place = pending.pop()
            if span not in self.places:
                place = self.places[span] = _entered(span, place)
                if children := self._children.get(span):
                    below = _below(span, place)
                    pending += [(child, below) for child in children]


def _entered(span: Span, place: Place) -> Place:
    if span.kind == "agent":
        name, above = span.agent_name or "", place.invocation
        level = above.identity[1] + bool(place.tool) if above and above.identity[0] == name else 0
        started_by = place.tool or (above.started_by if above else None)
        place = replace(place, invocation=Invocation(span, (name, level), started_by, above), tool=None)
    return replace(
        place, session=place.session or span.session, agent_name=span.agent_name or place.agent_name
    )


def _below(span: Span, place: Place) -> Place:
    return replace(
        place,
        depth=place.depth + 1,
        parent=span,
        tool=span if span.kind == "tool" else place.tool,
        wrapper=span if span.kind == "call" else place.wrapper if span.kind == "other" else None,
    )
