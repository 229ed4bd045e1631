"""Which agent made each call. An agent is known by its name, since it gets a new span for every run."""

from dataclasses import dataclass

from ..._model.entities import MAIN_AGENT
from .calls import Call
from .spans import Place

# A name and a level, or the digest of a system prompt while the name is not known.
Identity = tuple[str, int] | bytes | None


@dataclass(eq=False)
class Agent:
    id: str
    label: str | None
    parent: "Agent | None" = None
    created: float | None = None


class Agents:
    def __init__(self, every: list[Call]) -> None:
        # A call that was found in an event names no agent, since the keys of the others would change.
        calls = [it for it in every if not it.span.is_unmarked or it.key != it.span.key] or every
        identities = _identities(calls)
        main = _main(calls, identities)
        self.main = Agent(MAIN_AGENT, _label(main))
        self._known: dict[Identity, Agent] = {None: self.main, main: self.main}
        self.all = [self.main]
        # The call that ends first is written first, so the id holds while the file grows.
        latest_first = sorted(calls, key=lambda call: call.span.end or call.span.clock, reverse=True)
        earliest = {identities[call]: call.key for call in latest_first}
        for call in calls:
            if (identity := identities[call]) not in self._known:
                name, parent = f"agent:{earliest[identity]}", self.at(call.placed.place)
                self._known[identity] = Agent(name, _label(identity), parent, call.span.start)
                self.all.append(self._known[identity])
        self.of_call = {
            it: self._known[identities[it]] if it in identities else self.at(it.placed.place) for it in every
        }

    def at(self, place: Place) -> Agent:
        """The nearest one that has made a call."""
        while place.above and place.identity not in self._known:
            place = place.above
        return self._known.get(place.identity, self.main)


def _identities(calls: list[Call]) -> dict[Call, Identity]:
    """An agent's span is written last. Until then, its calls are told by their system prompt."""
    found: dict[Call, Identity] = {}
    by_prompt: dict[bytes | None, Identity] = {}
    latest: dict[str, Call] = {}
    for call in calls:
        prompt = _prompt(call)
        identity: Identity = call.placed.place.identity
        if identity is None and call.placed.place.missing and prompt:
            is_delegated = _is_delegated(call, latest.get(call.placed.trace))
            identity = by_prompt.get(prompt, prompt if is_delegated else None)
        found[call], latest[call.placed.trace] = identity, call
        by_prompt.setdefault(prompt, identity)
    named = {it: found[call] for call in calls if isinstance(found[call], tuple) and (it := _prompt(call))}
    return {call: named.get(it, it) if isinstance(it, bytes) else it for call, it in found.items()}


def _main(calls: list[Call], identities: dict[Call, Identity]) -> Identity:
    """Whoever opens the first trace of which that is known."""
    openers: dict[str, Call] = {}
    for call in calls:
        openers.setdefault(call.placed.trace, call)
    return next(
        (identities[it] for it in openers.values() if identities[it] or not it.placed.place.missing), None
    )


def _prompt(call: Call) -> bytes | None:
    return call.system.digest if call.system else None


def _is_delegated(call: Call, before: Call | None) -> bool:
    """Whether a new conversation starts while a tool is running."""
    sent = call.asked.sent
    is_new = sent is not None and all(piece.kind == "user" for piece in sent)
    return is_new and before is not None and any(piece.kind == "call" for piece in before.reply)


def _label(identity: Identity) -> str | None:
    return identity[0] if isinstance(identity, tuple) else "sub-agent" if identity else None
