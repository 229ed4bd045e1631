"""Which requests paid again for a prompt that should have come from the cache, and why."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Literal

from .._model.entities import Record, elapsed
from .._readers.work.signs import (
    ends_process,
    loads_skill,
    loads_tools,
    sent_with,
    sets_effort,
    thinking_options,
    told_change,
    trims_history,
)
from .context import Call, Context

Reason = Literal[
    "idle", "prompt_changed", "model_changed", "resumed", "history_trimmed", "thinking_changed", "skill",
    "mode_changed", "many_calls", "reasoning_dropped", "rerouted", "unknown",
]  # fmt: skip

_MINUTE_MS, _HOUR_MS = 60_000, 3_600_000
# How long an unused cache can be relied on, by the first pattern that is found in "provider/model".
_LIVES_MS = {
    r"claude": 5 * _MINUTE_MS,
    r"gpt-(5\.([6-9]|\d\d)|[6-9])": 30 * _MINUTE_MS,
    r"gpt-(?!oss)|/(o\d|codex)": 24 * _HOUR_MS,
    r"gemini": 5 * _MINUTE_MS,
    r"deepseek": 2 * _HOUR_MS,
}
# Providers cache nothing shorter than this.
_LEAST_LOST = 1024
# An automatic cache holds whole blocks, so even a hit falls short of the last prompt by up to this much.
_ROUNDING, _ROUNDING_OF_GEMINI = 2048, 5120
# How far a read can lie from the prompt that left it, where the blocks are small.
_CLOSE = 256
# How many requests before and after a miss are searched for a sign that the provider still held the prompt.
_NEAR, _LEAST_SHOWN = 20, 3
# With no reason in sight, a smaller loss is the cache's own rounding, or reasoning that a new turn drops.
_LEAST_UNEXPLAINED_SHARE = 0.2
# Anthropic looks 20 blocks back for a cached prompt. A call with its result is two, and reasoning, text and
# reminders take some more.
_BLOCKS_PAST_LOOKBACK = 14
_START = attrgetter("start")


@dataclass(frozen=True)
class Miss:
    call: Call
    previous: Call
    lost_tokens: int
    reason: Reason

    @property
    def idle_ms(self) -> float | None:
        return elapsed(self.previous.sent, self.call.sent)


@lru_cache(maxsize=256)
def _life_ms(provider: str | None, model: str | None, writes: bool) -> int:
    """An unknown model that counts its writes is taken to be Claude under another name."""
    name = f"{provider}/{model}".lower()
    known = (life for pattern, life in _LIVES_MS.items() if re.search(pattern, name))
    return next(known, 5 * _MINUTE_MS if writes else _HOUR_MS)


class Cache:
    """What a session's own counts show of its providers' caches."""

    def __init__(self, context: Context) -> None:
        self._context, self._calls = context, context.calls
        self._lives: dict[int, int] = {}
        self._events: dict[str, list[Record]] = {}

    def misses(self) -> list[Miss]:
        calls, found = self._calls, []
        for call in calls:
            if call.previous is not None:
                before, enough = calls[call.previous], (call.read or 0) + _LEAST_LOST
                could_lose = before.prompt >= enough or (before.read or 0) + (before.write or 0) >= enough
                if could_lose and (miss := self._miss(call, call.previous)):
                    found.append(miss)
        # What every server holds, such as the system prompt, is where all of a session's rerouted reads end.
        shown = Counter(_fallback(miss) for miss in found if miss.reason == "rerouted")
        return [
            replace(miss, reason="rerouted")
            if miss.reason == "unknown" and shown[_fallback(miss)] >= _LEAST_SHOWN and _is_mid_turn(miss.call)
            else miss
            for miss in found
        ]

    def _miss(self, call: Call, number: int) -> Miss | None:
        previous, read = self._calls[number], call.read or 0
        # A sum over several calls does not tell what any one of them read or left.
        if call.request.summed_calls > 1 or previous.request.summed_calls > 1:
            return None
        # Some logs leave out a count of 0, which shows only beside one that they gave.
        if call.read is None and not previous.read:
            return None
        expected = self._left_by(previous)
        if previous.prompt > call.prompt:
            # It may be the sum of several attempts.
            expected = min(expected // previous.request.attempts, call.prompt)
        if call.cut:
            expected = min(expected, self._survivors[call.request.agent])
        lost = expected - read
        if lost < _LEAST_LOST or (read and lost < self._rounding(previous)):
            return None
        idled = self._idled(call, number)
        if call.cut:
            return Miss(call, previous, lost, "idle") if idled and read < _LEAST_LOST else None
        reason: Reason
        if call.request.model != previous.request.model and not idled:
            reason = "model_changed"
        elif call.has_new_setup and not (idled and not call.request.estimated):
            reason = "prompt_changed"
        elif idled:
            reason = "idle"
        elif call.read is not None and lost >= _LEAST_UNEXPLAINED_SHARE * expected:
            reason = self._traced(call, number)
        else:
            return None
        return Miss(call, previous, lost, reason)

    def _traced(self, call: Call, previous: int) -> Reason:
        """Each of these changes the start of the prompt, though the log does not hold that start."""
        before, payload = self._calls[previous], self._context.payload
        if told_change(request := payload(call.request)):
            return "prompt_changed"
        old, had_skill = self._turn_of(before) if (new := _prompt_in(call)) else (None, False)
        sent = [sent_with(payload(old)), sent_with(payload(new))] if old and new else [(None,) * 3] * 2
        releases, thinking, modes = zip(*sent, strict=True)
        between = [*call.since, *self._events_between(before, call)]
        if any(map(ends_process, between)) or _differ(*releases):
            return "resumed"
        if any(map(trims_history, between)):
            return "history_trimmed"
        if any(map(loads_tools, call.since)):
            return "prompt_changed"
        shrinkage = before.prompt // before.request.attempts - call.prompt
        is_automatic = not (call.write and call.request.model not in self._automatic)
        # Its loss of reasoning explains why a prompt shrank, but only a miss within the turn that ended.
        if is_automatic and (start := self._reasoned_from(call, previous)):
            # A long new prompt can hide the shrinkage, but then the read must end where the reasoning began.
            most = call.prompt if shrinkage > 0 else start + self._rounding(call)
            if (1 - _LEAST_UNEXPLAINED_SHARE) * start <= (call.read or 0) <= most:
                return "reasoning_dropped"
        elif shrinkage >= (_LEAST_LOST if is_automatic else 1):
            return "history_trimmed"
        # A skill's own settings hold until the turn ends.
        if any(map(loads_skill, call.since)) or had_skill:
            return "skill"
        if thinking[0] != thinking[1] or any(map(sets_effort, call.since)):
            return "thinking_changed"
        has_options = request.setup.options is not None
        if has_options and thinking_options(request) != thinking_options(payload(before.request)):
            return "thinking_changed"
        if _differ(*modes):
            return "mode_changed"
        if is_automatic and "claude" not in (call.request.model or ""):
            return "rerouted" if self._was_still_held(call, shrinkage) else "unknown"
        blocks = 2 * sum(record.kind in ("tool", "mcp") for record in call.since)
        return "many_calls" if blocks >= _BLOCKS_PAST_LOOKBACK else "unknown"

    def _was_still_held(self, miss: Call, shrinkage: int) -> bool:
        """A read that ends where an older prompt did comes from a server that had not seen the later ones."""
        read, rounding = miss.read or 0, self._rounding(miss)
        older = [call.prompt for call in self._along(miss, lambda call: call.previous)]
        if _is_mid_turn(miss) and shrinkage <= 0 and any(abs(prompt - read) <= _CLOSE for prompt in older):
            return True
        # Or a later request read what this one had not, and from a prompt before it.
        later = (call.read or 0 for call in self._along(miss, lambda call: self._next.get(call.row)))
        return any(
            read + rounding < each < miss.prompt - rounding // 2
            and any(-_CLOSE <= prompt - each < rounding // 2 for prompt in older)
            for each in later
        )

    def _along(self, call: Call, step: Callable[[Call], int | None]) -> Iterator[Call]:
        for _ in range(_NEAR):
            if (at := step(call)) is None or self._calls[at].cut:
                return
            yield (call := self._calls[at])

    @cached_property
    def _next(self) -> dict[int, int]:
        """By a call's row, the call after it."""
        calls = self._calls
        return {calls[call.previous].row: at for at, call in enumerate(calls) if call.previous is not None}

    def _events_between(self, before: Call, call: Call) -> list[Record]:
        """The model is sent no event, so they are not among `since`."""
        if (events := self._events.get(agent := call.request.agent)) is None:
            records = self._context.snapshot.by_id[agent].records()
            timed = [each for each in records if each.kind == "event" and each.start]
            events = self._events[agent] = sorted(timed, key=_START)
        since, until = before.request.end or before.sent, call.request.end or call.sent
        if since is None or until is None:
            return []
        return events[bisect(events, since, key=_START) : bisect(events, until, key=_START)]

    def _rounding(self, call: Call) -> int:
        model = call.request.model
        if "claude" in (model or "") or (call.write and model not in self._automatic):
            return 0
        return _ROUNDING_OF_GEMINI if "gemini" in (model or "") else _ROUNDING

    def _reasoned_from(self, call: Call, previous: int) -> int | None:
        """The first prompt of the turn before, if the call begins a turn and the model reasoned in that."""
        turn = [self._calls[previous]]
        if (number := turn[0].request.turn) == call.request.turn:
            return None
        while (at := turn[-1].previous) is not None and self._calls[at].request.turn == number:
            turn.append(self._calls[at])
        return turn[-1].prompt if any(each.request.usage.reasoning_tokens for each in turn) else None

    def _turn_of(self, call: Call) -> tuple[Record | None, bool]:
        """The latest prompt, and whether a skill has been loaded since."""
        since = list(call.since)
        while (prompt := _prompt_in(call)) is None and call.previous is not None:
            call = self._calls[call.previous]
            since += call.since
        return prompt, any(map(loads_skill, since))

    def _left_by(self, call: Call) -> int:
        """The tokens in the cache after a call."""
        model = call.request.model
        if not (call.read or call.write or model in self._caching):
            return 0
        if call.write is None or model in self._automatic:
            return call.prompt
        return (call.read or 0) + call.write

    def _idled(self, call: Call, previous: int) -> bool:
        """A request with an estimated start was sent at some time up to its end."""
        request = call.request
        latest = request.end if request.estimated or request.attempts > 1 else None
        gap = elapsed(self._calls[previous].sent, latest or call.sent)
        return gap is not None and gap > self._life_after(previous)

    def _life_after(self, number: int) -> int:
        """A call that only reads leaves the cache the life that it had."""
        call, life = self._calls[number], self._lives.get(number)
        while life is None and call.previous is not None:
            before, request = self._calls[call.previous], call.request
            if call.write or request.cache_write_1h_tokens or before.request.model != request.model:
                break
            life, call = self._lives.get(call.previous), before
        if life is None:
            life = _life_ms(call.request.provider, call.request.model, bool(call.write))
        self._lives[number] = max(life, _HOUR_MS) if call.request.cache_write_1h_tokens else life
        return self._lives[number]

    @cached_property
    def _caching(self) -> set[str | None]:
        return {call.request.model for call in self._calls if call.read or call.write}

    @cached_property
    def _automatic(self) -> set[str | None]:
        """These models have been read more from than they reported as written."""
        calls = self._calls
        return {
            call.request.model
            for call in calls
            if call.read and call.previous is not None
            if call.read > (calls[call.previous].read or 0) + (calls[call.previous].write or 0)
        }

    @cached_property
    def _survivors(self) -> dict[str, int]:
        """For each agent: what outlives a compaction, which is its system prompt and tools."""
        first = {call.request.agent: call.prompt for call in reversed(self._calls)}
        return first | {
            c.request.agent: c.read for c in self._calls if c.cut and c.read and c.read >= _LEAST_LOST
        }


def _fallback(miss: Miss) -> tuple[str | None, int | None]:
    return miss.call.request.model, miss.call.read


def _is_mid_turn(call: Call) -> bool:
    return not any(record.kind == "user" for record in call.since)


def _differ(old: object, new: object) -> bool:
    return bool(old and new and old != new)


def _prompt_in(call: Call) -> Record | None:
    """The one that began its turn, if it is the turn's first."""
    for first in call.since:
        if first.kind == "user" and first.turn == call.request.turn:
            return None if any(each.action and each.turn == first.turn for each in call.since) else first
    return None
