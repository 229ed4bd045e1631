"""What the messages of one session mean. Those of 1.x and of 2.x differ mostly in their fields' names."""

import re
from heapq import heappop, heappush
from typing import Any

from msgspec.structs import replace

from ..._model.entities import Spawn, Status, Usage
from ..._model.json_text import as_text
from ..._model.payload import Failure
from ..._model.text import preview
from ..core.calls import INSTANT_ACTIONS, LONGEST_INSTANT_MS
from ..core.dialects import block_of
from ..core.harnesses import REJECTED, was_called_off
from ..core.messages import Block, Compaction, Message, Response, text_of
from ..values import Json, amount, at, count, epoch_ms, exit_code, fields, first, items, string, text, word
from ..work.actions import action_and_target
from ..work.outputs import unwrapped, without_tags
from ..work.people import own_command

_OWN_COMMAND = "The following tool was executed by the user"
_TO_SUBAGENT = "You are a subagent spawned by another session."
_CLEARED = "[Old tool result content cleared]"
_ABORTED = re.compile(r"User aborted the command\n</\w+_metadata>\s*$")
_ENDED = ("completed", "error")
_OUTCOMES: dict[str | None, Status] = {"failed": "error", "interrupted": "cancelled"}
# From this release on, `output` leaves out the reasoning.
_REASONING_APART = (1, 3, 16)
# 2.x stamps a message that steers once the step before it is over.
_BETWEEN_STEPS_MS = 1000


def time_of(value: Any, *names: str) -> float | None:
    """The first of some members of its `time`."""
    if type(value) is dict and type(times := value.get("time")) is dict:
        for name in names:
            if time := epoch_ms(times.get(name)):
                return time
    return None


class Conversation:
    """A reply is one unit, and each of its results another."""

    def __init__(self, info: Json, messages: list[Any]) -> None:
        self.units: list[tuple[Any, list[Message]]] = []
        # Each names its call by the key of its block.
        self.spawns: list[Spawn] = []
        self.faults: list[str] = []
        release = tuple(map(int, re.findall(r"\d{1,9}", text(info, "version") or "")[:3]))
        self._is_early = (0, 0, 0) < release < _REASONING_APART
        self._created, self._is_copy = time_of(info, "created") or 0, False
        # The parts of the last prompt, and until when a new one joins its turn.
        self._asked: list[Json] = []
        self._busy_until = 0.0
        self._system: list[Any] = []
        # The newest reply, if it has neither finished nor failed.
        self._open: Message | None = None
        # When each result left the context, with its id.
        self._pruned: list[tuple[float, str]] = []
        seen, times = dict[str, Any](), dict[str, Any]()
        for number, message in enumerate(messages):
            said = fields(message, "info") or fields(message)
            if not (name := word(said, "id")) or not word(said, "role", "type"):
                self.faults.append(f"message {number} has no id or no role, and is left out")
                continue
            # A scrubber gives one id to all messages whose own it takes for a secret.
            if name in seen and (made := at(said, "time", "created")) != times[name]:
                name = f"{name}-{made}"
            if name not in seen:
                seen[name], times[name] = message, at(said, "time", "created")
                self._read(name, said, message)
            elif seen[name] != message:
                self.faults.append(f"the id {preview(name)!r} is used twice, and counts once")

    def _add(self, value: Any, *messages: Message) -> None:
        for message in messages:
            message.inherited, message.raw = self._is_copy, value
        self.units.append((value, list(messages)))

    def _read(self, name: str, said: Json, whole: Json) -> None:
        kind, time = word(said, "role", "type"), time_of(said, "created")
        parts = [part for part in items(whole, "parts") or items(said, "content") if type(part) is dict]
        # A fork's copies keep their times.
        self._is_copy = time is not None and time < self._created
        while self._pruned and self._pruned[0][0] < (time or 0):
            when, result = heappop(self._pruned)
            cleared = Message("event", f"{result}.cleared", when, [Block("text", _CLEARED)], "prune")
            cleared.replaces = result
            self._add({"time": {"compacted": int(when)}}, cleared)
        if kind == "assistant":
            self._assistant(name, said, parts, whole)
        elif kind == "user":
            self._user(name, said, parts, whole)
        elif kind == "compaction":
            response = self._response(name, said, said) if said.get("tokens") else None
            blocks, ended = [Block("text", text(said, "summary") or "")], time_of(said, "completed")
            message = Message("compaction", name, ended or time, blocks, word(said, "reason"))
            if response and not ended:
                # Nothing says how long it took.
                response.billing = (response.billing or {}) | {"end": None}
            message.response, message.status = response, _status(said, said.get("status") != "running")
            self._compaction(message, said, text(said, "metadata", "keepID"), whole)
        elif kind == "shell":
            typed = own_command(said, text(said, "output", "output") or text(said, "output"))
            self._add(whole, replace(typed, id=name, time=time))
        elif kind in ("synthetic", "system", "skill"):
            words = text(said, "text") or ""
            shown = unwrapped(words) or without_tags(words)
            self._add(whole, Message("context", name, time, [Block("text", words)], kind, shown))
        else:
            shown = text(said, "model", "id") or word(said, "outcome", "agent") or ""
            event = Message("event", name, time, name=preview(kind or ""), preview=shown)
            if kind == "idle":
                status = _OUTCOMES.get(outcome := text(said, "outcome"), "ok")
                event.ends_turn, self._busy_until = (status, outcome), 0
                # A request that is stopped between its retries is closed only by the next prompt.
                if (reply := self._open) and reply.response and status != "ok":
                    reply.response.status, reply.time = status, time
                self._open = None
            self._add(whole, event)

    def _user(self, name: str, said: Json, parts: list[Json], whole: Json) -> None:
        time, self._asked = time_of(said, "created"), parts
        typed, added, notices = list[Block](), list[Block](), list[Block]()
        if "text" in said:
            typed = [Block("text", text(said, "text") or ""), *map(_content, items(said, "files"))]
        for part in parts:
            if (kind := part.get("type")) not in ("compaction", "agent"):
                block = Block("text", text(part, "prompt") or "") if kind == "subtask" else _content(part)
                (notices if part.get("ignored") else added if part.get("synthetic") else typed).append(block)
        if not typed and (text_of(added) == _OWN_COMMAND or _part(parts, "compaction")):
            self._add(whole, Message("event", name, time, name="shell" if added else "compaction"))
            return
        shown = unwrapped(words := text_of(added)) or without_tags(words) or None
        steers = time is not None and time <= self._busy_until
        messages = [
            *[Message("user", None, time, typed, starts_turn=not steers)]
            * (bool(typed) or not added + notices),
            *[Message("context", None, time, added, "synthetic", shown)] * bool(added),
            *[Message("context", None, time, notices, "notice", is_sent=False)] * bool(notices),
        ]
        messages[0].id = name
        if (words := text_of(typed)).startswith(_TO_SUBAGENT):
            messages[0].preview = words.removeprefix(_TO_SUBAGENT)
        self._add(whole, *messages)

    def _assistant(self, name: str, said: Json, parts: list[Json], whole: Json) -> None:
        time = time_of(said, "created")
        if (system := items(said, "system")) and system != self._system:
            self._system, prompt = system, [Block("text", string(each) or "") for each in system]
            self._add({"system": system}, Message("system", f"{name}.system", time, prompt))
        asked, self._busy_until = self._asked, 0
        if said.get("summary") is True:
            request, ended = _part(asked, "compaction"), time_of(said, "completed")
            blocks = [_content(part) for part in parts if part.get("type") in ("text", "reasoning")]
            reason = ("auto" if request["auto"] else "manual") if "auto" in request else None
            response = self._response(name, said, said)
            message = Message("compaction", name, ended, blocks, reason, response=response)
            message.status = _status(said, ended is not None)
            self._compaction(message, said, word(request, "tail_start_id"), whole)
            return
        # For a person's own command or task, the program makes up a reply that calls the tool.
        is_made_up = bool(asked and parts) and all(part.get("type") == "tool" for part in parts)
        if is_made_up and asked[0].get("text") == _OWN_COMMAND:
            state, self._asked = fields(parts[0], "state"), []
            typed = own_command(state.get("input"), text(state, "output"))
            self._add(whole, replace(typed, id=name, time=time))
        elif is_made_up and _part(asked, "subtask") and not self._usage(said, said):
            self._step(name, said, parts, None)
        else:
            steps = _steps(parts)
            for number, step in enumerate(steps):
                own = f"{name}.step{number}" if number else name
                response = self._response(own, said, _part(step, "step-finish") if steps[1:] else said)
                response.start = None if number else response.start
                if number + 1 < len(steps):
                    response.status, response.stop_reason = "ok", "tool-calls"
                self._step(own, said, step, response)

    def _compaction(self, message: Message, said: Json, tail: str | None, whole: Json) -> None:
        """One that did not succeed leaves the context as it was."""
        message.compaction = Compaction(None, [(tail, None)] if tail else (), message.status != "ok")
        message.failure = _failure(said.get("error"))
        if message.response:
            message.response.status = message.status
        if message.status != "ok":
            message.blocks, message.preview = (), str(message.failure or "")
        self._add(whole, message)

    def _step(self, name: str, said: Json, parts: list[Json], response: Response | None) -> None:
        blocks, tools, rest, ids = [], list[tuple[Block, Json]](), [], set[str | None]()
        end, first_token = (response.start if response else time_of(said, "created")) or 0, None
        for part in parts:
            if (kind := part.get("type")) == "tool":
                state, key = fields(part, "state"), f"{name}.{len(tools)}"
                given = word(part, "callID", "id")
                arguments = as_text(state.get("input") or state.get("raw") or state.get("input")) or ""
                blocks.append(Block("call", arguments, word(part, "tool", "name"), given, key))
                if given in ids or not given:
                    blocks[-1].id = key
                ids.add(given)
                tools.append((blocks[-1], part))
                # One that has ended is a unit of its own.
                rest += [part] * (state.get("status") not in _ENDED)
                end = max(end, time_of(state, "start") or time_of(part, "ran", "created") or 0)
                continue
            rest.append(part)
            if kind in ("text", "reasoning", "file"):
                start, stop = time_of(part, "start", "created"), time_of(part, "end", "completed")
                # Some releases overwrite a text's start with its end.
                first_token = first_token if blocks or start == stop else start
                blocks.append(_content(part))
                end = max(end, stop or start or 0)
            elif kind == "retry" and (failure := _failure(part.get("error"))):
                retry, time = f"{name}.retry{len(rest)}", time_of(part, "created")
                self._add(part, Message("event", retry, time, name="retry", failure=failure))
        # `completed` includes the tools, which start while the reply still streams.
        ended = time_of(said, "streamed") or (time_of(said, "completed") if not tools else None)
        reply = Message("assistant", name, ended or end or None, blocks, response=response)
        if response:
            is_in_span = first_token and (response.start or 0) <= first_token <= (reply.time or 0)
            response.first_token = first_token if is_in_span and response.start else None
            response.is_estimated = ended is None
            self._open = None if said.get("finish") or said.get("error") else reply
            reply.failure = _failure(said.get("error")) if response.status == "error" else None
        self._add({"info": said, "parts": rest} if "role" in said else said | {"content": rest}, reply)
        results = [result for call, part in tools if (result := self._result(call, part))]
        if any(map(_stops_the_turn, results)):
            results[-1].ends_turn = "cancelled", "rejected"
        elif tools and not (response and response.status != "ok"):
            self._busy_until = (time_of(said, "completed") or 0) + _BETWEEN_STEPS_MS
        if response and results and response.status == "cancelled" and (why := word(said, "rawFinish")):
            # The reply was whole, and only its calls were stopped.
            response.status, response.stop_reason = "ok", why
            results[-1].ends_turn = results[-1].ends_turn or ("cancelled", None)

    def _result(self, call: Block, part: Json) -> Message | None:
        state, name = fields(part, "state"), f"{call.key}.result"
        meta, timed = fields(state, "metadata"), state if "time" in state else part
        if call.name in ("task", "subagent") and not self._is_copy:
            label, task = text(state, "input", "description"), text(state, "input", "prompt")
            child, task = word(meta, "sessionId", "sessionID"), task and preview(task)
            self.spawns.append(Spawn(call=call.key or "", child=child, label=label, task=task))
        if (status := state.get("status")) not in _ENDED:
            return None
        error = state.get("error") if status == "error" else None
        said = string(error) or text(error, "message") or text(state, "output")
        blocks = [Block("text", said)] if said is not None else []
        blocks += map(_content, items(state, "content") or items(state, "attachments"))
        result = Message("tool", name, time_of(timed, "end", "completed"), blocks, call_id=call.id)
        result.start, result.meta = time_of(timed, "start", "ran", "created"), meta or None
        result.exit_code, result.preview = exit_code(meta, "exit"), unwrapped(text_of(blocks))
        if status == "error":
            is_aborted = at(error, "type") == "aborted" or meta.get("interrupted")
            result.status = "cancelled" if is_aborted or was_called_off(said or "") else "error"
        elif call.name == "invalid":
            result.status = "error"
        elif call.name == "bash" and said and _ABORTED.search(said[-100:]):
            result.status = "cancelled"
        # A tool's times include its approval.
        is_slow = result.start and (result.time or 0) - result.start > LONGEST_INSTANT_MS
        is_instant = is_slow and action_and_target(call.name, call.text)[0] in INSTANT_ACTIONS
        is_rejected = result.status == "cancelled" and call.name != "question" and REJECTED.match(said or "")
        if is_instant or is_rejected:
            result.start, result.waited = result.time, True
        if cleared := time_of(timed, "compacted", "pruned"):
            heappush(self._pruned, (cleared, name))
        self._add(part, result)
        return result

    def _response(self, name: str, said: Json, counted: Json) -> Response:
        return Response(
            name,
            model=text(said, "modelID") or text(said, "model", "id"),
            provider=text(said, "providerID") or text(said, "model", "providerID"),
            usage=self._usage(said, counted),
            stop_reason=None if said.get("error") else word(counted, "finish", "rawFinish"),
            status=_status(said, time_of(said, "completed") is not None),
            start=time_of(said, "created"),
            # It is 0 under a subscription, and for any model that OpenCode has no price for.
            billing={"recorded_cost_usd": amount(counted, "cost") or None},
        )

    def _usage(self, said: Json, counted: Json) -> Usage | None:
        """All zeros stand for "not recorded"."""
        tokens = counted.get("tokens")
        fresh, output, reasoning = count(tokens, "input"), count(tokens, "output"), count(tokens, "reasoning")
        read, written = count(tokens, "cache", "read"), count(tokens, "cache", "write")
        prompt = None if fresh is None else fresh + (read or 0) + (written or 0)
        if output is not None and reasoning:
            total = count(tokens, "total") or 0
            if prompt is not None and total >= prompt + max(output, reasoning):
                output = total - prompt
            elif not self._is_early or reasoning > output or time_of(said, "streamed"):
                output += reasoning
        return Usage(prompt, read, written, output, reasoning) if prompt or output else None


def _steps(parts: list[Json]) -> list[list[Json]]:
    """Early releases put all requests of a turn into one message."""
    steps, is_finished = [list[Json]()], False
    for part in parts:
        if (kind := part.get("type")) in ("step-start", "step-finish"):
            steps += [[]] if is_finished else []
            is_finished = kind == "step-finish"
        steps[-1].append(part)
    return steps


def _part(parts: list[Json], kind: str) -> Json:
    return next((part for part in parts if part.get("type") == kind), {})


def _content(part: Any) -> Block:
    """A text, or an attachment. One at an address is never fetched."""
    if not isinstance(part, dict) or "mime" not in part:
        return block_of(part)
    if not (media_type := text(part, "mime") or "").startswith("image/"):
        return Block("other", name="file", value=part)
    address = string(first(part, "url", "uri")) or ""
    data = address.partition(",")[2] if address.startswith("data:") else text(part, "data")
    return Block("image", data or "", media_type, value=part)


def _status(said: Json, has_ended: bool) -> Status:
    if not (error := fields(said, "error")):
        return "ok" if has_ended or said.get("finish") else "unfinished"
    return "cancelled" if word(error, "name", "type") in ("MessageAbortedError", "aborted") else "error"


def _failure(error: Any) -> Failure | None:
    facts = fields(error, "data") or fields(error)
    status = count(facts, "statusCode") or count(facts, "status")
    return Failure(word(fields(error), "name", "type"), text(facts, "message"), status) if facts else None


def _stops_the_turn(result: Message) -> bool:
    """A rejection that gives a reason lets the model go on."""
    said = text_of(result.blocks) if result.status == "cancelled" else ""
    return bool(REJECTED.match(said)) and "following feedback" not in said
