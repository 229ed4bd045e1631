"""A request is one input, with the response that shares its context."""

from dataclasses import dataclass, field

from ..._model.builder import Builder
from ..._model.entities import NO_USAGE, Request, Status
from ..._model.text import preview
from .content import is_response
from .records import Note, request_key
from .runs import Item


@dataclass
class Exchange:
    context: str
    items: list[Item] = field(default_factory=list)
    input: Item | None = None
    response: Item | None = None
    # The event that says why there is no response: an over-limit retry, or the end of the run.
    ending: Item | None = None

    @property
    def status(self) -> Status:
        return "ok" if self.response else self.ending.facts.status if self.ending else "unfinished"


def context_of(item: Item) -> str | None:
    """A response whose input is unknown still stands for a request."""
    return item.entry.context_id or (item.entry.id if is_response(item.entry) else None)


def exchanges_in(items: list[Item], ending: Item | None, builder: Builder) -> dict[str, Exchange]:
    """The requests of one run. `ending` is the event that says it failed or was cancelled."""
    exchanges: dict[str, Exchange] = {}
    for item in items:
        if not (context := context_of(item)):
            continue
        exchange = exchanges.get(context) or exchanges.setdefault(context, Exchange(context))
        exchange.items.append(item)
        if item.entry.kind == "input":
            exchange.input = exchange.input or item
        elif item.entry.type == "context_recovery" and item.facts.failure:
            exchange.ending = item
        elif is_response(item.entry):
            if exchange.response:
                builder.problem(
                    f"{preview(item.entry.id)} is a second response to one input, and is not counted"
                )
            elif item.facts.bad_usage:
                builder.problem(f"the usage of {preview(item.entry.id)} holds something that is not a count")
            exchange.response = exchange.response or item
    if last := next(reversed(exchanges.values()), None):
        last.ending = last.ending or ending
    return exchanges


def request_of(exchange: Exchange, model: str | None, builder: Builder) -> Request:
    first, response = exchange.items[0], exchange.response
    ending = None if response else exchange.ending
    # A run may fail long after its last input, so only an ending of this very request times it.
    closing = response or (ending if ending and ending.entry.context_id == exchange.context else None)
    start = exchange.input.time if exchange.input else None
    failure = ending.facts.failure if ending else None
    sources = [item for item in (exchange.input, response, ending) if item] or [first]
    truncated = bool(response and response.facts.truncated)
    return Request(
        key=request_key(builder.agent, exchange.context),
        agent=builder.agent,
        run=first.run,
        turn=first.turn,
        seq=sources[0].entry.sequence,
        model=model,
        status=exchange.status,
        stop_reason="truncated" if truncated else None,
        hit_token_limit=truncated,
        error=preview(str(failure)) if failure else None,
        start=start,
        end=builder.checked_end(start, closing.time if closing else None),
        estimated=True,
        usage=response.facts.usage if response else NO_USAGE,
        result=f"{builder.agent}/{response.entry.id}" if response else None,
        note=Note(tuple(item.entry for item in sources), exchange.context, failure),
    )
