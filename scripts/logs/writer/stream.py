"""A reply as timed chunks, and the two ways dsh stores them."""

from typing import Literal

from .journal import Journal
from .parts import Json

Packing = Literal["packed", "loose", "mixed"]


def chunk(time: int, body: Json) -> Json:
    return {"type": "chunk", "time": time, "chunk": body}


def decode(journal: Journal, content: list[Json], piece: int, *, finished: bool) -> list[Json]:
    """Stream blocks in pieces of `piece` characters, at some 60 tokens a second. Moves the clock."""
    stream: list[Json] = []
    pace = journal.between(38, 58)  # milliseconds for ten bytes
    for index, block in enumerate(content):
        kind = block["type"]
        body = block["arguments"] if kind == "tool-call" else block["text"]
        pieces = [body[at : at + piece] for at in range(0, len(body), piece)] or [""]
        gaps = [len(part.encode()) * pace // 10 + journal.between(0, 6) for part in pieces]
        run = {"type": f"{kind}-chunks", "time0": journal.now, "index": index, "dt": gaps[:-1]}
        if kind == "tool-call":
            run.update(id=block["id"], name=block["name"], args=pieces)
        else:
            run["texts"] = pieces
        stream += chunk(journal.now, {"type": "block-start", "index": index, "blockType": kind}), run
        journal.now += sum(gaps)
        if finished or index < len(content) - 1:
            stream.append(chunk(journal.now, {"type": "block-end", "index": index, "block": block}))
    return stream


def write_chunk_events(journal: Journal, stream: list[Json], place: Json, packing: Packing) -> None:
    """Formats 0 and 1: every chunk is an event, and a run of three or more may share a row."""
    end = journal.now
    for item in stream:
        if item["type"] == "chunk":
            journal.now = item["time"]
            journal.event("assistant/chunk", {**place, "chunk": item["chunk"]})
        else:
            _write_run(journal, item, place, packing)
    journal.now = end


def _write_run(journal: Journal, run: Json, place: Json, packing: Packing) -> None:
    field = "args" if "args" in run else "texts"
    pieces, gaps = run[field], run["dt"]
    call: Json = {name: run[name] for name in ("id", "name") if name in run}
    first, stop = {"packed": (0, len(pieces)), "mixed": (1, len(pieces) - 1), "loose": (0, 0)}[packing]
    if stop - first < 3:
        first = stop = 0
    journal.now = run["time0"]
    for at, piece in enumerate(pieces):
        if not first <= at < stop:
            delta: Json = {"type": run["type"].replace("-chunks", "-delta"), "index": run["index"], **call}
            delta["argumentsDelta" if call else "text"] = piece
            journal.event("assistant/chunk", {**place, "chunk": delta})
        elif at == first:
            data: Json = {
                "index": run["index"],
                "dt": gaps[first : stop - 1],
                **call,
                field: pieces[first:stop],
            }
            journal.packed(run["type"], journal.now, {**place, **data})
        journal.now += gaps[at] if at < len(gaps) else 0
