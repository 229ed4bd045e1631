"""The index of a trajectory, as the server projects it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Raw, Struct

from ..._model.json_text import UnreadableJson, decode
from ..._model.text import preview
from ..values import Json, count, parsed

T = TypeVar("T")
Phase = Literal["start", "end", "output", "audit"]
Report = Callable[[str], None]
ABSENT = Raw(b"null")
# Blocks pack a turn's number into 30 bits.
_MOST_TURNS = 2**30
_PHASES: dict[str, Phase] = {
    "tool.started": "start",
    "tool_execution_start": "start",
    "tool.completed": "end",
    "tool_execution_end": "end",
    "tool.output": "output",
    "mcp.invocation": "audit",
}


class Entry(Struct, rename="camel", omit_defaults=True, gc=False):
    id: str
    agent_id: str
    kind: str
    label: str | None = None
    timestamp: str | None = None
    end_time: str | None = None
    event_type: str | None = None
    context_id: str | None = None
    run_id: str | None = None
    turn: Annotated[int, Meta(ge=0, lt=_MOST_TURNS)] | None = None
    request_execution_id: str | None = None
    stream_id: str | None = None
    sequence: Annotated[int, Meta(ge=0, lt=2**53)] | None = None
    status: Any = None

    @property
    def type(self) -> str:
        return self.event_type or self.label or self.kind

    @property
    def origin(self) -> str:
        """event, journal, segment, action, before, after or context."""
        return self.id.partition(":")[0]

    @property
    def phase(self) -> Phase | None:
        """Which part of a call it is, if any."""
        return "end" if self.kind in ("tool", "mcp") and self.origin == "action" else _PHASES.get(self.type)

    @property
    def is_response(self) -> bool:
        return self.type == "model.completed"

    @property
    def needs_value(self) -> bool:
        """States and inputs are most of a trajectory's bytes, and the tables need neither."""
        return self.kind not in ("state", "input")

    @property
    def has_agent_run(self) -> bool:
        """An event without evidence has the session run as its `run_id`."""
        has_evidence = self.turn is not None or self.request_execution_id is not None
        return self.run_id is not None and (has_evidence or self.origin != "event")


class Agent(Struct, rename="camel", omit_defaults=True):
    id: str
    label: str | None = None
    parent_id: str | None = None
    parent_run_id: str | None = None


@dataclass
class Index:
    session: str
    agents: list[Agent] = field(default_factory=list)
    # The timed ones in display order, then the untimed.
    entries: dict[str, Entry] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


class _Header(Struct, rename="camel"):
    session_id: Any = None
    agents: Raw = ABSENT
    entries: Raw = ABSENT
    untimed_entries: Raw = ABSENT
    historical_entries: Raw = ABSENT
    warnings: Any = None


_HEADER = msgspec.json.Decoder(_Header)
_ENTRIES = msgspec.json.Decoder(list[Entry] | None, strict=False)
_AGENTS = msgspec.json.Decoder(list[Agent] | None)


def read_index(data: bytes, report: Report) -> Index:
    """Raises `UnreadableJson`."""
    try:
        header = decode(data, _HEADER)
    except msgspec.ValidationError:
        raise UnreadableJson("not a JSON object") from None
    warnings = header.warnings if isinstance(header.warnings, list) else []
    index = Index(
        session=header.session_id if isinstance(header.session_id, str) else "",
        agents=_rows(header.agents, _AGENTS, Agent, report),
        warnings=[warning for warning in warnings if isinstance(warning, str)],
    )
    untimed = header.historical_entries if header.untimed_entries == ABSENT else header.untimed_entries
    for rows in (header.entries, untimed):
        for entry in _rows(rows, _ENTRIES, Entry, report):
            if index.entries.setdefault(entry.id, entry) is not entry:
                report(f"the index lists {preview(entry.id)} twice")
    return index


def converted(row: Any, shape: type[T], report: Report) -> T | None:
    try:
        return msgspec.convert(row, shape, strict=False)
    except msgspec.ValidationError as error:
        report(f"an {shape.__name__.lower()} cannot be read: {preview(str(error))}")
        return None


def _rows(
    data: Raw, decoder: msgspec.json.Decoder[list[T] | None], shape: type[T], report: Report
) -> list[T]:
    try:
        return decode(bytes(data), decoder) or []
    except msgspec.ValidationError:
        rows = parsed(data)
    found = (converted(row, shape, report) for row in (rows if isinstance(rows, list) else [rows]))
    return [row for row in found if row is not None]


def entry_line(entry: Entry) -> Json:
    return {"type": "entry", "entry": {"timestamp": None} | msgspec.to_builtins(entry)}


def turn_in(value: Any) -> int | None:
    turn = count(value, "turn")
    return turn if turn is not None and turn < _MOST_TURNS else None
