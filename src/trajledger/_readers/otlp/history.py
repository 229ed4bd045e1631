"""Every request repeats the conversation. This finds what an input adds to it, and what it has lost."""

from collections import Counter
from operator import attrgetter

from msgspec import Struct

from .calls import Call
from .pieces import Piece
from .tool_runs import Quote

_WORK = frozenset(("said", "call", "result"))
_KIND, _IDENTITY = attrgetter("kind"), attrgetter("identity")


class Change(Struct, gc=False):
    added: list[Quote]
    # Where the input's latest messages start: those after the model last spoke.
    latest: int = 0
    # Whether it holds any of the work before it, and how much of that it lacks.
    continues: bool = False
    lost: int = 0


def latest_in(pieces: tuple[Piece, ...]) -> int:
    return next((at for at in range(len(pieces), 0, -1) if pieces[at - 1].kind in ("said", "call")), 0)


def starts_anew(call: Call, before: Call) -> bool:
    """Whether a bare prompt is sent during another call, or after a conversation that had gone further."""
    if not call.asked.sent or latest_in(call.asked.sent):
        return False
    is_over = bool(latest_in(before.asked.sent or ())) and "call" not in map(_KIND, before.reply)
    return call.span.clock < (before.end or 0) or (is_over and bool(before.reply))


def change_in(call: Call, before: Call | None, is_new_task: bool) -> Change:
    """`before` is the last call with a recorded input."""
    span = call.asked
    if span.sent is None:
        return Change([])
    pieces, latest = span.sent, latest_in(span.sent)
    old, answer = (before.asked.sent or (), [*map(_IDENTITY, before.reply)]) if before else ((), [])
    # Usually it begins with all of the last input, which then needs no comparing piece by piece.
    shared = len(old) if latest >= len(old) and pieces[: len(old)] == old else 0
    continues, old = not _WORK.isdisjoint(map(_KIND, old[:shared])), old[shared:]
    # The last reply's calls may come back with other ids, or as text.
    continues |= bool(shared and before and "call" in map(_KIND, before.reply))
    known: dict[int, int] = {}
    for identity in (*map(_IDENTITY, old), *answer):
        known[identity] = known.get(identity, 0) + 1
    was_answered = bool(latest) and pieces[latest - 1].identity in answer
    # The same prompt, asked again from the start.
    starts_over = is_new_task and not latest and not (before and before.failure)
    added, lost = [], 0
    for position, piece in enumerate(pieces[shared:], shared):
        if known.get(piece.identity) and not (position >= latest and (was_answered or starts_over)):
            known[piece.identity] -= 1
            continues |= piece.kind in _WORK
        elif piece.kind != "reasoning":
            added.append(Quote(span, False, position, piece))
    if old and span.sent_all:
        # A reply may come back in another form, so only what an input once held can be lost.
        replied = Counter(answer)
        # LiteLLM leaves the calls out of an input, and keeps their results.
        kept = set() if "call" in map(_KIND, pieces) else {it.call_id for it in pieces} - {None}
        work = [it for it in old if it.kind in _WORK and (it.kind != "call" or it.call_id not in kept)]
        lost = sum(known[it] > replied[it] for it in set(map(_IDENTITY, work)))
    return Change(added, latest, continues, lost)
