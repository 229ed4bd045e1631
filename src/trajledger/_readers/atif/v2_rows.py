"""The rows of a v2 file, gathered by trajectory and by session."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from ..._model.json_text import UnreadableJson
from ..._storage.lines import Lines
from ..numbered import numbered_lines
from ..values import Json
from .fields import Fields, Report, ignore
from .files import Files
from .splitting import object_of
from .v2_events import Draft, Folding, patch

_TYPES = ("meta", "session", "trajectory", "step", "event", "extension")


def is_v2(head: list[bytes]) -> bool:
    """By the header or, where that is lost, by a row that no other format has."""
    for line in (each for each in head if b'"meta"' in each or b'"event"' in each or b'"step"' in each):
        with suppress(UnreadableJson):
            row = Fields(object_of(line), ignore)
            if row.get("type") == "meta" and str(row.free("meta").get("schema_version")).startswith("ATIF"):
                return True
            if row.get("type") == "event" and row.free("event").get("event_id"):
                return bool(row.get("trajectory_id") or row.get("session_id"))
            if row.get("type") == "step" and row.free("step").get("step_id") and row.get("trajectory_id"):
                return True
    return False


@dataclass(eq=False, repr=False)
class Trajectory:
    id: str
    header: Fields
    session: str | None = None
    # The rows and events that are no part of a step.
    rows: list[Json] = field(default_factory=list)
    folding: Folding = field(default_factory=Folding)
    by_number: dict[int, Json] = field(default_factory=dict)
    parent: "Trajectory | None" = None
    children: "list[Trajectory]" = field(default_factory=list)

    @property
    def reason(self) -> str | None:
        return self.header.lenient.label("parent_reason")


class Rows:
    def __init__(self, files: Files, lines: Lines) -> None:
        self.trajectories: dict[str, Trajectory] = {}
        self.session_headers: defaultdict[str | None, Json] = defaultdict(dict)
        # Those of no trajectory, by session.
        self.loose: defaultdict[str | None, list[Json]] = defaultdict(list)
        self.is_torn = False
        self._unknown: set[str | None] = set()
        for number, _, data in numbered_lines(lines, files.problems):
            report = files.reporter(lines.name, number)
            try:
                path = ("event", "step", "metrics") if b'"event"' in data else ("step", "metrics")
                row, self.is_torn = object_of(data, *path), False
            except UnreadableJson as error:
                report(f"the line is {error}")
                self.is_torn = True
            else:
                self._add(Fields(row, report))
        if not self.trajectories:
            self._trajectory(next(filter(None, self.loose), files.path.name), None, ignore)
        self.sessions = _sessions(self.trajectories)

    def _trajectory(self, name: str, session: str | None, report: Report) -> Trajectory:
        if name not in self.trajectories:
            self.trajectories[name] = Trajectory(name, Fields({}, report))
        trajectory = self.trajectories[name]
        trajectory.session = trajectory.session or session
        return trajectory

    def _add(self, row: Fields) -> None:
        kind, name, session = row.label("type"), row.label("trajectory_id"), row.label("session_id")
        body = row.object(kind) if kind in _TYPES else row.free("")
        if kind not in _TYPES and kind not in self._unknown:
            self._unknown.add(kind)
            row.report(f"rows of the unknown type {kind!r} are kept only as JSON")
        if kind == "meta" and not (body.label("schema_version") or "ATIF-v2").startswith("ATIF-v2"):
            row.report(f"{body.label('schema_version')} was read as ATIF-v2.0")
        # An event holds what a row of the same name would.
        holder = body if kind == "event" else row if kind in _TYPES else body
        patch(self.session_headers[session], holder.object("session").value)
        if name is None and not any(holder.get(part) for part in ("trajectory", "step", "action")):
            self.loose[session].append(row.value)
            return
        trajectory = self._trajectory(name or session or "trajectory", session, row.report)
        if kind == "step":
            _add_step(trajectory, body, row)
        elif kind != "event" or trajectory.folding.add(body, row.value):
            patch(trajectory.header.value, holder.object("trajectory").value)
            if not holder.get("step") and not holder.get("action"):
                trajectory.rows.append(row.value)


def _add_step(trajectory: Trajectory, step: Fields, row: Fields) -> None:
    number, folding = step.lenient.count("step_id"), trajectory.folding
    if number is not None:
        if trajectory.by_number.get(number) == step.value:
            row.report("the line repeats an earlier step, and counts once")
            return
        trajectory.by_number[number] = step.value
    name = str(len(folding.drafts) + 1 if number is None else number)
    folding.head = Draft(step.value, row.report, name, folding.head)
    folding.drafts.append(folding.head)


def _sessions(trajectories: dict[str, Trajectory]) -> dict[str, list[Trajectory]]:
    """The roots of each session. A fork is one, unless the log puts it in its parent's session."""
    # Each trajectory's way to its root so far, which finds a cycle without walking it again.
    above: dict[Trajectory, Trajectory] = {}
    sessions: dict[str, list[Trajectory]] = {}
    for each in trajectories.values():
        parent = trajectories.get(each.header.label("parent_trajectory_id") or "")
        if parent and each.reason == "fork" and (each.session is None or each.session != parent.session):
            parent = None
        top = parent
        while top and top in above:
            above[top] = above.get(above[top], above[top])
            top = above[top]
        if top is each:
            each.header.report(f"the parents of {each.id} form a cycle")
        if parent is None or top is None or top is each:
            sessions.setdefault(each.session or each.id, []).append(each)
        else:
            each.parent, above[each] = parent, top
            parent.children.append(each)
    return sessions
