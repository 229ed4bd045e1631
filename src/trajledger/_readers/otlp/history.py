"""Every request repeats the conversation. This finds what an input adds to it, and what it has lost."""

from collections import Counter
from typing import NamedTuple

from .calls import Call
from .tool_runs import Quote

_WORK = ("said", "call", "result")


class Change(NamedTuple):
    added: list[Quote]
    # Where the input's latest messages start: those after the model last spoke.
    latest: int = 0
    # Whether it holds any of the work before it, and how much of that it lacks.
    continues: bool = False
    lost: int = 0


def change_in(call: Call, before: Call | None, is_new_task: bool) -> Change:
    """`before` is the last call with a recorded input."""
    span = call.asked
    if span.sent is None:
        return Change([])
    pieces = span.sent
    old, answer = (before.asked.sent or (), before.reply) if before else ((), ())
    latest = next((i + 1 for i in reversed(range(len(pieces))) if pieces[i].kind in ("said", "call")), 0)
    # Usually it begins with all of the last input, which then needs no comparing piece by piece.
    shared = len(old) if latest >= len(old) and pieces[: len(old)] == old else 0
    continues, old = any(piece.kind in _WORK for piece in old[:shared]), old[shared:]
    known = Counter(piece.identity for piece in (*old, *answer))
    was_answered = bool(latest) and any(piece.identity == pieces[latest - 1].identity for piece in answer)
    # The same prompt, asked again from the start.
    starts_over = is_new_task and not latest and not (before and before.span.failure)
    added = []
    for position, piece in enumerate(pieces[shared:], shared):
        if known[piece.identity] and not (position >= latest and (was_answered or starts_over)):
            known[piece.identity] -= 1
            continues |= piece.kind in _WORK
        elif piece.kind != "reasoning":
            added.append(Quote(span, False, position, piece))
    # A reply may come back in another form, so only what an input once held can be lost.
    known.subtract(piece.identity for piece in answer)
    lost = sum(known[identity] > 0 for identity in {piece.identity for piece in old if piece.kind in _WORK})
    return Change(added, latest, continues, lost if span.sent_all else 0)
