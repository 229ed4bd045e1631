"""One agent's steps."""

from collections.abc import Iterable, Iterator, Mapping

from ..._model.entities import CALL_KINDS, Record, Request
from ..._model.payload import Payload, Setup
from .calls import Calls
from .content import Content
from .outline import Reply, Source
from .values import Json, iso_time, known, metrics_of

_TurnId = tuple[str | None, int | None]


class Steps:
    def __init__(self, content: Content, spawned: Mapping[str, list[str]]) -> None:
        self.count = 0
        self._content, self._agent, self._spawned = content, content.agent, spawned
        self._text = content.redactor.text
        self._branches: dict[str | None, int] = {b.id: n for n, b in enumerate(self._agent.branches, 1)}
        self._last_steps: dict[str | None, int] = {}
        turns = (turn for block in self._agent.blocks for turn in block.turns)
        self._previews: dict[_TurnId, str | None] = {(t.run, t.number): t.prompt for t in turns}
        self._prompted: set[_TurnId] = set()
        self._system: str | None = None
        self._unanswered: object = None

    def of(self, source: Source) -> Iterator[Json]:
        if isinstance(source, Reply):
            first = source.request or source.records[0]
            yield from self._turn_prompt(first)
            yield self._numbered(self._reply(source), first)
            self._last_steps.update((record.key, self.count) for record in source.records)
            self._unanswered = None if first.status == "ok" else self._unanswered
        elif isinstance(source, Setup):
            if step := self._prompt(source):
                yield self._numbered(step, None)
        else:
            if step := self._message(source):
                yield self._numbered(step | known(timestamp=_time(source)), source)
            self._last_steps[source.key] = self.count

    def placeholder(self) -> Json:
        """ATIF requires a step."""
        return self._numbered({"source": "system", "message": "", "extra": {"is_placeholder": True}}, None)

    def holding(self, keys: Iterable[str | None]) -> list[int]:
        return sorted({self._last_steps[key] for key in keys if key and key in self._last_steps})

    def branches(self) -> list[Json]:
        """Once all steps are written. A hidden event stands for the last step before it on its path."""
        latest: dict[str | None, int] = {}
        after = {branch.id: branch.after for branch in self._agent.branches}
        steps: dict[str | None, int] = {}
        for record in self._agent.records() if after else ():
            before = latest.get(record.branch) or steps.get(after.get(record.branch or ""), 0)
            steps[record.key] = latest[record.branch] = self._last_steps.get(record.key, before)
        return [
            {"branch": self._branches[name], "after_step_id": steps.get(key, 0)}
            for name, key in after.items()
        ]

    def _numbered(self, step: Json, entity: Record | Request | None) -> Json:
        self.count += 1
        extra = step.pop("extra", {}) | known(abandoned_branch=entity and self._branches.get(entity.branch))
        is_copied = entity is not None and entity.inherited
        return {"step_id": self.count} | step | known(is_copied_context=is_copied or None, extra=extra)

    def _prompt(self, setup: Setup) -> Json | None:
        if not setup.system or setup.system == self._system:
            return None
        self._system = setup.system
        return {"source": "system", "message": self._text(setup.system)}

    def _turn_prompt(self, first: Record | Request) -> Iterator[Json]:
        """Where the log keeps only the start of a prompt."""
        turn = first.run, first.turn
        if turn not in self._prompted and (preview := self._previews.get(turn)):
            self._prompted.add(turn)
            step = {"source": "user", "message": self._text(preview), "extra": {"is_preview": True}}
            yield self._numbered(step, first)

    def _message(self, record: Record) -> Json | None:
        content = self._content
        if record.kind == "system":
            whole = self._agent.source.payload(record)
            return self._prompt(Setup(whole.setup.system or whole.text))
        if record.kind == "input" and self._agent.source.payload(record).producer != "user":
            return None
        payload = content.payload(record)
        message, extra = content.message(payload.text or "", payload), content.extra(payload)
        if record.kind in ("user", "input"):
            return self._user_message(record, message, extra)
        extra |= known(
            producer=self._text(record.name), status=None if record.status == "ok" else record.status
        )
        if record.kind == "context":
            change = {"type": "pruning"} if payload.replaced else {"type": "injection", "boundary": "append"}
            return {"source": "system", "message": message, "extra": {"context_management": change} | extra}
        change = known(type="compaction", boundary="replace" if record.status == "ok" else None)
        return {
            "source": "system",
            "message": "",
            **known(observation={"results": [{"content": message}]} if message else None),
            "extra": {"context_management": change} | extra,
        }

    def _user_message(self, record: Record, message: object, extra: Json) -> Json | None:
        turn = record.run, record.turn
        # An input shows its latest message, which a retry shows again.
        if record.kind == "input" and self._unanswered == (turn, message):
            return None
        self._unanswered = turn, message
        joins = record.kind == "user" and record.turn is not None and turn in self._prompted
        self._prompted.add(turn)
        extra |= known(joins_turn=joins or None, about_call_id=self._text(record.call_id))
        return {"source": "user", "message": message, "extra": extra}

    def _said(self, reply: Reply) -> list[Payload]:
        """Its replies, or else what its request made, such as a summary."""
        records = reply.of_kind("assistant")
        if reply.request and not records and (made := self._agent.record(reply.request.result)):
            records = [made]
        return [self._content.payload(record) for record in records]

    def _reasoning(self, reply: Reply, said: list[Payload]) -> str | None:
        thoughts = map(self._content.payload, reply.of_kind("thinking"))
        own = _joined([each.reasoning for each in said])
        return own or _joined([each.text or each.reasoning for each in thoughts])

    def _model_calls(self, reply: Reply) -> int | None:
        if (reply.request or reply.records[0]).inherited or "requests" in self._agent.unknown:
            return None
        return reply.request.summed_calls if reply.request else 0

    def _reply(self, reply: Reply) -> Json:
        content, replies, said = self._content, reply.of_kind("assistant"), self._said(reply)
        reasoning, count = self._reasoning(reply, said), self._model_calls(reply)
        calls = Calls(reply.of_kind(*CALL_KINDS), content, self._spawned)
        request = reply.request and content.redactor.request(reply.request, self._agent.source.payload)
        model = request.model if request else next((each.model for each in said), None)
        status = next((each.status for each in (request, *replies) if each), "ok")
        extra = known(
            status=None if status == "ok" else status,
            # ATIF allows none on a step that made no model call.
            reasoning_content=reasoning if count == 0 else None,
            requests=reply.implied + 1 if count and count != reply.implied + 1 else None,
            sub_calls=calls.sub_calls,
            calls_not_made=calls.not_made([call for each in said for call in each.calls]),
        )
        return {
            "source": "agent",
            "message": content.message(_joined([each.text for each in said]) or "", *said),
            **known(
                timestamp=_time(request or (replies or reply.records)[0]),
                model_name=model,
                reasoning_content=None if count == 0 else reasoning,
                tool_calls=calls.tool_calls,
                observation=known(results=calls.results),
                metrics=request and metrics_of(request),
                llm_call_count=count,
                extra=(_request_extra(request) if request else {}) | extra | content.extra(*said),
            ),
        }


def _request_extra(request: Request) -> Json:
    return known(
        purpose=None if request.purpose == "generate" else request.purpose,
        provider=request.provider,
        response_id=request.response_id,
        git_branch=request.git_branch,
        stop_reason=request.stop_reason,
        attempts=request.attempts if request.attempts > 1 else None,
        start=None if request.estimated else iso_time(request.start),
        ttft_ms=request.ttft_ms,
        failure=known(message=request.error),
    )


def _time(entity: Record | Request) -> str | None:
    """When a message was complete, or when a call that no reply asked for began."""
    is_call = isinstance(entity, Record) and entity.kind in CALL_KINDS
    return iso_time(entity.start if is_call or entity.end is None else entity.end)


def _joined(texts: list[str | None]) -> str | None:
    return "\n".join(filter(None, texts)) or None
