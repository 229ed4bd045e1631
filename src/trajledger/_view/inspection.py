"""One record or request as the inspector shows it."""

from functools import partial

from .._model.entities import CALL_KINDS, Record, Request
from .._model.payload import Availability, Payload
from .._readers.work.pieces import pieces_of
from .._store.details import replaced_records
from .._store.files import relative
from .._store.snapshot import Located, Snapshot
from .._store.summaries import declared_summary
from .costs import Costs
from .frames import agent_info
from .links import links_of, record_link
from .prompts import prompt_of
from .protocol.detail import Attempt, Call, DeclaredCall, Detail, Link, Message, Piece, Replaced, RequestFacts
from .texts import Texts

_MOST_REPLACED_LINKS = 2000


class Inspection:
    def __init__(
        self,
        snapshot: Snapshot,
        found: Located,
        costs: Costs,
        payload: Payload | None = None,
        cwd: str | None = None,
    ) -> None:
        """An export gives its own `payload` and `cwd`, redacted, and needs only the keys of links."""
        self._snapshot, self._found, self._costs = snapshot, found, costs
        self._payload = payload or found.payload()
        self._cwd = cwd if payload else snapshot.cwd_of(found.agent.id)
        self._link = partial(record_link, snapshot=None if payload else snapshot)
        self.texts = Texts()
        self.detail = self._detail()

    def _detail(self) -> Detail:
        entity, payload, texts = self._found.entity, self._payload, self.texts
        record = entity if isinstance(entity, Record) else None
        kind = record.kind if record else None
        links, request = links_of(self._snapshot, self._found, self._link), self._request()
        is_message = kind not in (None, "system", "event", *CALL_KINDS)
        return Detail(
            key=entity.key,
            kind=kind or "request",
            name=record.name if record else None,
            status=record.shown_status if record else entity.status,
            agent=agent_info(self._snapshot, self._found.agent),
            run=entity.run,
            turn=entity.turn if (entity.turn or 0) >= 0 else None,
            step=entity.step,
            seq=entity.seq,
            inherited=entity.inherited,
            branch=self._found.agent.tree.number(entity.branch),
            start=entity.start,
            end=entity.end,
            took_ms=record.took_ms if record else None,
            timing=entity.timing,
            failure=payload.failure,
            message=self._message(request, links.children) if is_message else None,
            call=self._call(record) if record and kind in CALL_KINDS else None,
            request=request,
            prompt=prompt_of(payload.setup, payload.previous_setup, texts) if kind == "system" else None,
            replaced=self._replaced(record) if record else None,
            images=payload.images,
            other=texts.json("other", payload.other or None),
            state=texts.json("state", payload.state),
            links=links,
            raw=texts.required("raw", f"[{','.join(payload.raw)}]"),
        )

    def _message(self, request: RequestFacts | None, run: list[Link]) -> Message:
        payload, texts, block = self._payload, self.texts, self._found.block
        unmatched = [(block.records[block.index[link.key]].call_id, link) for link in run]
        calls = []
        for i, call in enumerate(payload.calls):
            at = next((at for at, (call_id, _) in enumerate(unmatched) if call_id == call.call_id), None)
            link = None if at is None else unmatched.pop(at)[1]
            summary = None if link else declared_summary(call, self._cwd)
            calls.append(DeclaredCall(call.name, texts.text(f"calls.{i}", call.arguments), link, summary))
        return Message(
            text=texts.text("text", payload.text),
            reasoning=texts.text("reasoning", payload.reasoning),
            producer=payload.producer,
            provider=payload.provider or (request.provider if request else None),
            model=payload.model or (request.model if request else None),
            stop_reason=request.stop_reason if request else None,
            calls=calls,
        )

    def _call(self, record: Record) -> Call:
        payload, texts = self._payload, self.texts
        tool = payload.setup.tool(record.name)
        absent: Availability = "not_loaded" if payload.setup.tools_state == "not_loaded" else "unavailable"
        pieces = pieces_of(record, payload, partial(relative, cwd=self._cwd))
        return Call(
            call_id=record.call_id,
            arguments=texts.text("arguments", payload.arguments),
            result=texts.text("result", payload.result),
            progress=texts.text("progress", payload.progress),
            meta=texts.json("meta", payload.meta),
            pieces=[
                Piece(role, texts.text(f"pieces.{i}", text), label, language, first_line, list(items))
                for i, (role, text, label, language, first_line, items) in enumerate(pieces)
            ],
            exit_code=record.exit_code,
            schema=texts.schema("schema", tool) if tool else None,
            schema_state="recorded" if tool else absent,
            process_start=payload.process_start,
            process_end=payload.process_end,
            wait_ms=record.wait_ms,
        )

    def _request(self) -> RequestFacts | None:
        found, payload, texts = self._found, self._payload, self.texts
        key = found.entity.key if isinstance(found.entity, Request) else found.entity.request
        index = found.block.request_index.get(key or "")
        if index is None or found.entity.key not in (key, (request := found.block.requests[index]).result):
            return None
        return RequestFacts(
            number=self._snapshot.request_number(found.agent, found.block_number, index),
            purpose=request.purpose,
            provider=request.provider,
            model=request.model,
            stop_reason=request.stop_reason,
            ttft_ms=request.ttft_ms,
            decode_ms=request.decode_ms,
            usage=request.usage,
            output_estimate=request.output_tokens_estimate if request.output_is_lower_bound else None,
            cumulative=found.agent.usage_until(found.block_number, index),
            cumulative_output_estimate=found.agent.output_estimate_until(found.block_number, index),
            cost=self._costs.of_request(found.block, index),
            attempts=[
                Attempt(
                    *(attempt.start, attempt.end, attempt.first_token, attempt.status, attempt.failure),
                    retry_delay_ms=attempt.retry_delay_ms,
                    discarded=texts.text(f"attempts.{i}", attempt.discarded),
                )
                for i, attempt in enumerate(payload.attempts)
            ],
            options=texts.json("options", payload.setup.options),
            options_state=payload.setup.options_state,
        )

    def _replaced(self, record: Record) -> Replaced | None:
        seqs = self._payload.replaced
        if seqs is None:
            return None
        records = replaced_records(self._found.agent, record, seqs[:_MOST_REPLACED_LINKS])
        return Replaced(len(seqs), self._payload.replaced_tokens, [self._link(each) for each in records])
