"""The requests that the harness makes for itself, such as a compaction's. They have a file of their own."""

import os
import threading
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ..._errors import TrajledgerError
from ..._model.entities import Problem
from ..._storage.files import as_stored, is_inside, open_lines
from ..._storage.lines import Stamp
from ..core.messages import Response
from ..stamps import stamp_or_none
from ..values import fields, items, text
from .entries import Bill, milliseconds, read_entry
from .usage import usage_of

CALLS_FILE = Path("model-calls", "calls.jsonl.record")
# The answer and the boundary are stamped one after the other.
_JITTER_MS = 1000


@dataclass(frozen=True)
class ModelCall:
    response: Response
    end: float
    is_compaction: bool
    # The uuids that end the runs of lines that it was given.
    given: Sequence[str]
    raw: Sequence[str]


class ModelCalls:
    def __init__(self, places: Sequence[Path]) -> None:
        self._places, self._lock = places, threading.Lock()
        self._path: Path | None = None
        self._stamp: Stamp | None = None
        self.by_name: dict[str | None, ModelCall] = {}
        # The time of the latest compaction that was read, and whether a call came too late for one.
        self._asked_until, self._came_late = 0.0, False

    def before(self, time: float, uuids: Container[str]) -> list[ModelCall]:
        """Those that summed up some of an agent's lines, for a compaction at `time` or an earlier one."""
        self._read()
        self._asked_until = max(self._asked_until, time)
        done = (
            each for each in self.by_name.values() if each.is_compaction and each.end <= time + _JITTER_MS
        )
        return [each for each in done if any(uuid in uuids for uuid in each.given)]

    def came_late(self) -> bool:
        self._read()
        return self._came_late

    def problems(self) -> list[Problem]:
        self._read()
        others = sum(not each.is_compaction for each in self.by_name.values())
        cause = f"calls that the harness made for itself, other than compactions, are not counted ({others})"
        return [Problem(str(self._path), None, cause)] if others else []

    def _read(self) -> None:
        with self._lock:
            places = (as_stored(each) for each in self._places if os.path.isdir(each.parent))  # noqa: PTH112
            self._path = self._path or next(filter(os.path.isfile, places), None)
            if self._path is None or (stamp := stamp_or_none(self._path)) == self._stamp:
                return
            try:
                is_ours = is_inside(self._path, self._path.parents[3])
                found = _calls_in([line for _, line in open_lines(self._path).read()] if is_ours else [])
            except TrajledgerError:
                return
            new = (call for name, call in found.items() if name not in self.by_name)
            self._came_late |= any(call.is_compaction and call.end <= self._asked_until for call in new)
            self._stamp, self.by_name = stamp, found


def _calls_in(lines: list[bytes]) -> dict[str | None, ModelCall]:
    """A call is a chain of lines, from what was `sent` to what `came`."""
    calls: dict[str | None, ModelCall] = {}
    chains: dict[object, tuple[dict[str, Any], float | None, list[str]]] = {}
    for line in lines:
        if (entry := read_entry(line)) is None:
            continue
        time, came = milliseconds(entry.timestamp), fields(entry.attachment, "came")
        sent, start, raw = chains.get(entry.parent_uuid, ({}, None, []))
        if asked := fields(entry.attachment, "sent"):
            sent, start, raw = asked, time, []
        chains[entry.uuid] = sent, start, (raw := [*raw, line.decode(errors="replace").strip()])
        try:
            usage, billing = usage_of(msgspec.convert(came.get("usage"), Bill, strict=False))
        except msgspec.ValidationError:
            continue
        if time:
            name, model = text(came, "requestId") or entry.uuid, text(sent, "model")
            response = Response(name, name, model, usage, start=start, billing=billing)
            response.stop_reason = text(came, "stop_reason")
            response.status = "cancelled" if came.get("isAborted") else "ok"
            given = [text(run, "last") or "" for run in items(sent, "from", "runs")]
            calls[name] = ModelCall(response, time, text(entry.attachment, "source") == "compact", given, raw)
    return calls
