"""Fills one agent's builder, run by run."""

from collections.abc import Iterator

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import Record, Request, Turn
from ..._model.text import preview
from .calls import Call, calls_in
from .content import phase_of
from .facts import Trajectory
from .records import call_record, record_of
from .requests import Exchange, context_of, exchanges_in, request_of
from .runs import Item, by_run, place


class Ledger:
    def __init__(self, trajectory: Trajectory, builder: Builder, items: list[Item]) -> None:
        self._inputs, self._builder, self._items = trajectory.inputs, builder, items
        place(items)
        self.calls = calls_in(items)
        for call in self.calls:
            # The oldest calls learn their request, and so their run, only from a copy.
            linked = next((item for item in call.items if item.entry.context_id), call.items[0])
            call.items[0].run = linked.run
        self._call_of = {item.entry.id: call for call in self.calls for item in call.items}

    def fill(self, notices: list[Item]) -> None:
        """`notices` are the events, in any agent's stream, that name this one's model or say how it ended."""
        models = {item.session_run: item.facts.model for item in notices if item.facts.model}
        endings = {item.session_run: item for item in notices}
        last_runs = {item.session_run: item.run for item in self._items}
        for run, items in by_run(self._items).items():
            session_run = next((item.session_run for item in items if item.session_run), None)
            ending = endings.get(session_run) if last_runs.get(session_run) == run else None
            self._run(
                items, models.get(session_run), ending if ending and ending.facts.status != "ok" else None
            )

    def _run(self, items: list[Item], model: str | None, ending: Item | None) -> None:
        builder = self._builder
        exchanges = exchanges_in(items, ending, builder)
        requests = {context: request_of(each, model, builder) for context, each in exchanges.items()}
        records = list(self._records(items, exchanges, requests))
        waiting = {request.key: request for request in requests.values()}
        last_uses = {record.request: i for i, record in enumerate(records) if record.request}
        for turn in self._turns(records, list(requests.values()), ending):
            builder.put_turn(turn)
        open_until = 0
        for i, record in enumerate(records):
            if record.request in waiting:
                builder.put_request(waiting.pop(record.request))
                open_until = max(open_until, last_uses[record.request])
            builder.add(record)
            if i >= open_until:
                builder.checkpoint()
        for request in waiting.values():
            builder.put_request(request)

    def _records(
        self, items: list[Item], exchanges: dict[str, Exchange], requests: dict[str, Request]
    ) -> Iterator[Record]:
        # A sub-agent writes a step again, whole, as it grows.
        thoughts: dict[tuple[str | None, str], list[Item]] = {}
        for item in items:
            if item.entry.kind == "thinking":
                thoughts.setdefault(_thought(item), []).append(item)
        for item in items:
            entry, context = item.entry, context_of(item)
            if call := self._call_of.get(entry.id):
                if item is call.items[0]:
                    yield self._call(call, exchanges)
            elif entry.kind == "thinking":
                if item is (versions := thoughts[_thought(item)])[0]:
                    yield record_of(self._builder, versions, "thinking", context)
            elif context and item is exchanges[context].response:
                yield self._response(item, context, requests[context])
            elif entry.kind == "input":
                yield self._input(item, context, requests.get(context or ""))
            elif entry.kind in ("tool", "mcp") and not phase_of(entry):
                # A tool event of a type that is new to us is shown, as the server shows it, and not counted.
                yield record_of(self._builder, [item], "subtool", context, name=preview(entry.type))
            else:
                yield record_of(self._builder, [item], "event", context)

    def _call(self, call: Call, exchanges: dict[str, Exchange]) -> Record:
        return call_record(self._builder, call, call.context if call.context in exchanges else None)

    def _input(self, item: Item, context: str | None, request: Request | None) -> Record:
        known = self._inputs.get(context or "")
        shown = known[0].latest if known else item.facts.preview or "Not available: the input is missing"
        record = record_of(
            self._builder, [item], "input", context, preview=shown, preview_of=None if known else "failure"
        )
        if request is None or request.status == "ok":
            return record
        # With no response, this is the only row that can show how the request ended.
        record = replace(
            record, status=request.status, note=replace(record.note, failure=request.note.failure)
        )
        return replace(record, preview=request.error, preview_of="failure") if request.error else record

    def _response(self, item: Item, context: str, request: Request) -> Record:
        """A response is logged as an instant. Its span is derived, from the time of its input."""
        record = record_of(self._builder, [item], "assistant", context)
        if request.start is None or request.end is None:
            return record
        return replace(record, start=request.start, end=request.end, estimated=True)

    def _turns(self, records: list[Record], requests: list[Request], ending: Item | None) -> Iterator[Turn]:
        members: dict[int, list[Record]] = {}
        for record in records:
            if record.turn is not None:
                members.setdefault(record.turn, []).append(record)
        last_requests = {request.turn: request for request in requests}
        known = self._inputs.get(requests[0].note.context) if requests else None
        for i, (number, own) in enumerate(members.items()):
            request = last_requests.get(number)
            status, outcome = (request.status, request.error) if request else ("unfinished", None)
            if ending and i == len(members) - 1:
                status, outcome = ending.facts.status, preview(str(ending.facts.failure or ending.entry.type))
            elif status == "ok" and any(r.status == "unfinished" and r.kind != "input" for r in own):
                status = "unfinished"
            times = [time for r in own for time in (r.start, r.end) if time is not None]
            yield Turn(
                number=number,
                run=own[0].run,
                prompt=known[0].prompt if known and i == 0 else None,
                status=status,
                outcome=outcome,
                start=min(times, default=None),
                end=None if status == "unfinished" else max(times, default=None),
            )


def _thought(item: Item) -> tuple[str | None, str]:
    return item.entry.context_id, item.facts.id or item.entry.id
