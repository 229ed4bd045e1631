"""Fills one agent's builder with records, requests and turns, run by run."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import NO_USAGE, Kind, Record, Request, Status, Turn
from ..._model.payload import Failure
from ..._model.text import preview
from ..._model.times import iso_milliseconds
from .calls import Call, calls_in, fullest_result
from .content import Item
from .entries import Entry
from .runs import grouped, in_order, place
from .trajectory import Trajectory


class Note(Struct, frozen=True, gc=False):
    """Where a record's or a request's payload is."""

    entries: tuple[Entry, ...]
    context: str | None
    failure: Failure | None = None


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
        models = {item.session_run: item.model for item in notices if item.model}
        endings = {item.session_run: item for item in notices}
        last_runs = {item.session_run: item.run for item in self._items}
        for run, members in grouped(self._items, lambda item: item.run).items():
            items = in_order(members)
            session_run = next((item.session_run for item in items if item.session_run), None)
            ending = endings.get(session_run) if last_runs.get(session_run) == run else None
            self._run(items, models.get(session_run), ending if ending and ending.status != "ok" else None)

    def _run(self, items: list[Item], model: str | None, ending: Item | None) -> None:
        """`ending` is the event that says that it failed or was cancelled."""
        builder = self._builder
        contexts = [(context, own) for context, own in grouped(items, _context_of).items() if context]
        requests = {
            context: self._request(context, own, model, ending if own is contexts[-1][1] else None)
            for context, own in contexts
        }
        records = list(self._records(items, requests))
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

    def _request(self, context: str, items: list[Item], model: str | None, ending: Item | None) -> Request:
        """One input, with the response that shares its context."""
        builder, given, response = self._builder, None, None
        for item in items:
            entry = item.entry
            if entry.kind == "input":
                given = given or item
            elif item.failure and entry.type == "context_recovery":
                ending = item
            elif entry.is_response:
                if response:
                    builder.problem(
                        f"{preview(entry.id)} is a second response to one input, and is not counted"
                    )
                elif item.bad_usage:
                    builder.problem(f"the usage of {preview(entry.id)} holds something that is not a count")
                response = response or item
        last = response or ending
        # A run may fail long after its last input, so only an ending of this very request times it.
        end = last.time if last and (response or last.entry.context_id == context) else None
        start, failure = given.time if given else None, last.failure if last else None
        sources = tuple(item.entry for item in (given, last) if item) or (items[0].entry,)
        truncated = bool(response and response.truncated)
        return Request(
            key=self._request_key(context),
            agent=builder.agent,
            run=items[0].run,
            turn=items[0].turn,
            seq=sources[0].sequence,
            model=model,
            status=last.status if last else "unfinished",
            stop_reason="truncated" if truncated else None,
            hit_token_limit=truncated,
            error=preview(str(failure)) if failure else None,
            start=start,
            end=builder.checked_end(start, end),
            estimated=True,
            usage=response.usage if response else NO_USAGE,
            result=self._key(response) if response else None,
            note=Note(sources, context, failure),
        )

    def _records(self, items: list[Item], requests: dict[str, Request]) -> Iterator[Record]:
        # A sub-agent writes a step again, whole, as it grows.
        thoughts = grouped([item for item in items if item.entry.kind == "thinking"], _thought)
        for item in items:
            entry, context = item.entry, _context_of(item)
            request = requests.get(context or "")
            if call := self._call_of.get(entry.id):
                if item is call.items[0]:
                    yield self._call(call, call.context if call.context in requests else None)
            elif entry.kind == "thinking":
                if item is (versions := thoughts[_thought(item)])[0]:
                    yield self._record(versions, "thinking", context)
            elif request and request.result == self._key(item):
                # A response is logged as an instant. Its span is derived, from the time of its input.
                record = self._record([item], "assistant", context)
                is_timed = request.start is not None and request.end is not None
                yield (
                    replace(record, start=request.start, end=request.end, estimated=True)
                    if is_timed
                    else record
                )
            elif entry.kind == "input":
                yield self._input(item, context, request)
            else:
                # A tool event of a type that is new to us is shown, as the server shows it, and not counted.
                kind: Kind = "subtool" if entry.kind in ("tool", "mcp") and not item.phase else "event"
                yield self._record([item], kind, context, name=preview(entry.type))

    def _record(self, items: list[Item], kind: Kind, context: str | None, **given: Any) -> Record:
        """`items` are versions of one entry, of which the last has the content."""
        first, last = items[0], items[-1]
        fields: dict[str, Any] = {
            "preview": last.text,
            "preview_of": last.preview_of,
            "turn": first.turn,
        } | given
        end = fields.pop("end") if "end" in given else iso_milliseconds(last.entry.end_time) or last.time
        return Record(
            key=self._key(first),
            agent=self._builder.agent,
            kind=kind,
            run=first.run,
            seq=first.entry.sequence,
            request=context and self._request_key(context),
            start=first.time,
            end=None if first.time is None else self._builder.checked_end(first.time, end),
            note=Note(tuple(item.entry for item in items), context),
            **fields,
        )

    def _call(self, call: Call, context: str | None) -> Record:
        items, first = call.items, call.items[0]
        name = next((item.name for item in items if item.name), first.entry.label)
        kind: Kind = "mcp" if first.entry.kind == "mcp" or (name or "").startswith("mcp__") else "tool"
        outcomes = {item.status for item in items if item.phase == "end" and not item.lost}
        status: Status = "ok" if outcomes == {"ok"} else "error" if outcomes else "unfinished"
        # The agent is told of a cancelled call as of a failed one. The audit row says which it was.
        if status != "ok" and any(item.status == "cancelled" for item in items):
            status = "cancelled"
        end = call.end.time if call.start and call.end else None
        if call.start is None and call.end is None:
            # An audit row or an output whose call was not recorded is worth seeing, but is no call to count.
            kind, status, end = "subtool", first.status, iso_milliseconds(items[-1].entry.end_time)
        result = fullest_result(items)
        shown = next((item for item in items if item.text and (item is first or not item.lost)), first)
        loss = next((item.text for item in items if item.lost and item.text != shown.text), None)
        # Without an action, the store reads the payload again, for that and for the exit code.
        asked = next((item for item in items if item.work), None)
        is_plain = asked and asked.name == name and not any(item.edges for item in items)
        action, target = asked.work if asked and asked.work and is_plain else (None, None)
        return self._record(
            items,
            kind,
            context,
            name=name and preview(name),
            call_id=next((item.id for item in items if item.id), None),
            preview=shown.text,
            preview_of=shown.preview_of,
            status=status,
            action=action,
            target=target,
            end=end,
            turn=next((item.turn for item in items if item.turn is not None), None),
            result_preview=preview(result[0]) if result else loss,
            result_chars=result and result[1],
        )

    def _input(self, item: Item, context: str | None, request: Request | None) -> Record:
        known = self._inputs.get(context or "")
        shown = known[0].latest if known else item.text or "Not available: the input is missing"
        record = self._record(
            [item], "input", context, preview=shown, preview_of=None if known else "failure"
        )
        if request is None or request.status == "ok":
            return record
        # With no response, this is the only row that can show how the request ended.
        record = replace(
            record, status=request.status, note=Note((item.entry,), context, request.note.failure)
        )
        return replace(record, preview=request.error, preview_of="failure") if request.error else record

    def _turns(self, records: list[Record], requests: list[Request], ending: Item | None) -> Iterator[Turn]:
        turns = [
            (turn, own) for turn, own in grouped(records, lambda it: it.turn).items() if turn is not None
        ]
        last_requests = {request.turn: request for request in requests}
        known = self._inputs.get(requests[0].note.context) if requests else None
        for i, (number, own) in enumerate(turns):
            request = last_requests.get(number)
            status, outcome = (request.status, request.error) if request else ("unfinished", None)
            if ending and i == len(turns) - 1:
                status, outcome = ending.status, preview(str(ending.failure or ending.entry.type))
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

    def _key(self, item: Item) -> str:
        return f"{self._builder.agent}/{item.entry.id}"

    def _request_key(self, context: str) -> str:
        return f"{self._builder.agent}/request:{context.removeprefix('context:sha256:')}"


def _context_of(item: Item) -> str | None:
    """A response whose input is unknown still stands for a request."""
    return item.entry.context_id or (item.entry.id if item.entry.is_response else None)


def _thought(item: Item) -> tuple[str | None, str]:
    return item.entry.context_id, item.id or item.entry.id
