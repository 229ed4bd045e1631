"""What a stretch of calls or a turn adds up to. js/src/report/work.ts mirrors it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..._model.entities import Action
from ..changes import file_name, files_touched
from ..filtered import Filtered
from ..layout import Layout
from ..protocol.conversation import ChangedFile, LineSum, Tally, Work
from .cuts import Span

MOST_FILES = 40


class _Sums(NamedTuple):
    """Of a span. A passage or a turn may have many, of which an append changes only the last."""

    folders: object
    calls: Counter[Action]
    statuses: Counter[str]
    read: set[str]
    changes: list[ChangedFile]
    times: list[float]


_SUMS: WeakKeyDictionary[Filtered, dict[tuple[int, int], _Sums]] = WeakKeyDictionary()


def work_in(layout: Layout, spans: list[Span]) -> Work:
    sums = [_sums(layout, span) for span in spans]
    calls = sum((each.calls for each in sums), Counter[Action]())
    statuses = sum((each.statuses for each in sums), Counter[str]())
    changed = _by_file(change for each in sums for change in each.changes)
    files = {"read": len(set[str]().union(*(each.read for each in sums))), "edit": len(changed)}
    times = [time for each in sums for time in each.times]
    return Work(
        tallies=[Tally(action, calls[action], files.get(action, 0)) for action in calls],
        failed=statuses["error"],
        cancelled=statuses["cancelled"],
        unfinished=statuses["unfinished"],
        changed=changed[:MOST_FILES],
        start=min(times, default=None),
        end=max(times, default=None),
    )


def _sums(layout: Layout, span: Span) -> _Sums:
    agent, _, folding = layout.parts[span.part]
    kept, snapshot = folding.kept, layout.snapshot
    known, folders = _SUMS.setdefault(kept, {}), (snapshot.main.metadata.cwd, agent.metadata.cwd)
    if (sums := known.get(span[1:])) and sums.folders == folders:
        return sums
    records = [kept.block.records[index] for index in kept.records[span.first : span.stop].tolist()]
    read, changes = set(), []
    for call in records:
        for change in files_touched(agent, call) if call.action else ():
            name = file_name(snapshot, call, change.path)
            if call.action == "read":
                read.add(name)
            else:
                changes.append(ChangedFile(name, call.key, _counted(change.added), _counted(change.removed)))
    times = [time for record in records for time in (record.start, record.end) if time is not None]
    sums = known[span[1:]] = _Sums(
        folders,
        Counter(record.action for record in records if record.action),
        # An interrupt also cancels the reply, which would count twice.
        Counter(record.shown_status for record in records if record.action or record.status != "cancelled"),
        read,
        _by_file(changes),
        times and [min(times), max(times)],
    )
    return sums


def _by_file(changes: Iterable[ChangedFile]) -> list[ChangedFile]:
    files: dict[str, ChangedFile] = {}
    for change in changes:
        old = files.get(change.file)
        files[change.file] = (
            change
            if old is None
            else ChangedFile(
                change.file, change.key, _plus(old.added, change.added), _plus(old.removed, change.removed)
            )
        )
    return list(files.values())


def _counted(lines: int | None) -> LineSum:
    return LineSum(lines or 0, int(lines is None))


def _plus(a: LineSum, b: LineSum) -> LineSum:
    return LineSum(a.lines + b.lines, a.unknown + b.unknown)
