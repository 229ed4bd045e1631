"""Groups traces into sessions."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .calls import Call, calls_in
from .spans import Span
from .tree import Tree


@dataclass
class Traces:
    """One session."""

    id: str
    tree: Tree
    # By start. Each span that is no part of a model call stands for itself.
    items: list[Call | Span] = field(default_factory=list)

    @property
    def calls(self) -> list[Call]:
        return [item for item in self.items if isinstance(item, Call)]

    @property
    def spans(self) -> list[Span]:
        return [span for item in self.items for span in (item.spans if isinstance(item, Call) else [item])]

    @property
    def created(self) -> float | None:
        return min((span.start for span in self.spans if span.start), default=None)

    @property
    def title(self) -> str | None:
        """The first request's prompt."""
        sent = next((call.asked.sent for call in self.calls), None)
        return next((it.preview for it in reversed(sent.pieces if sent else ()) if it.kind == "user"), None)


def sessions_in(spans: Iterable[Span]) -> list[Traces]:
    """Oldest first. Traces of other work, such as health checks, make no session."""
    tree = Tree(spans)
    calls, names = calls_in(tree), tree.sessions()
    leading, joined = {call.span: call for call in calls}, {span for call in calls for span in call.spans}
    found: dict[str, Traces] = {}
    for span in tree.spans:
        call = leading.get(span)
        if call or span not in joined:
            name = names[(call.placed if call else span).trace]
            (found.get(name) or found.setdefault(name, Traces(name, tree))).items.append(call or span)
    return [each for each in found.values() if each.calls] or [
        each for each in found.values() if any(span.kind == "tool" for span in each.spans)
    ]
