"""Edits that a later edit, or a command, took back."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..._model.entities import Record
from ..._readers.work.changes import changes_of, growth_of, has_created
from ..._readers.work.commands import commits, only_looks, restored_paths, stem_of
from ..._store.files import absolute
from ..arguments import arguments_of
from .evidence import Evidence, command_of
from .finding import Finding, finding_of

_MOST_CALLS_BETWEEN, _MOST_CALLS_OF_TRIAL = 40, 12
_PLAN = re.compile(r"[/\\]plans[/\\][^/\\]*\.md$")
# Fewer lines that only come and go are an import, or a line for debugging.
_LEAST_PASSING_LINES = 5

# The lines that an edit removes, and those that it adds.
_Lines = tuple[tuple[str, ...], tuple[str, ...]]


def undone_edits(evidence: Evidence) -> Iterator[Finding]:
    """Only edits of one file that lie near each other are read."""
    known, growths = dict[str, _Lines](), dict[str, tuple[int | None, int | None]]()

    def may_cancel(first: Record, second: Record) -> bool:
        if first.growth is not None or second.growth is not None:
            return second.growth is not None and first.growth == -second.growth
        # Only emptying a file, which takes few words, reverses its making.
        if has_created(first) and second.preview.endswith("…"):
            return False
        for edit in (each for each in (first, second) if each.key not in growths):
            arguments = arguments_of(evidence.snapshot.by_id[edit.agent], edit)
            growths[edit.key] = growth_of(arguments), growth_of(arguments, everywhere=True)
        (a, each_a), (b, each_b) = growths[first.key], growths[second.key]
        if a is None and b is None:
            return each_a is None or each_b is None or each_a == -each_b
        return b is not None and a == -b

    def lines_of(edit: Record) -> _Lines:
        return known.get(edit.key) or known.setdefault(edit.key, _lines(evidence, edit))

    for _, calls, done, _ in evidence.work:
        standing = defaultdict[tuple[str | None, str], list[tuple[int, Record]]](list)
        for at, call in done:
            if call.action == "edit" and call.target:
                # A plan is where changes of mind belong.
                if call.target.endswith(".md") and _PLAN.search(call.target):
                    continue
                near = standing[call.branch, call.target]
                while near and at - near[0][0] > _MOST_CALLS_BETWEEN:
                    del near[0]
                for made, first in reversed(near):
                    if may_cancel(first, call) and lines_of(first) == lines_of(call)[::-1]:
                        if _is_work(lines_of(call)):
                            near.remove((made, first))
                            if not _is_trial(calls, made, at):
                                yield _finding(evidence, [first], call)
                        break
                near.append((at, call))
            elif not standing or call.action != "shell" or not call.target:
                continue
            elif paths := restored_paths(call.target):
                cwd = evidence.snapshot.cwd_of(call.agent)
                wanted = {absolute(path, cwd) for path in paths}
                lost = [
                    edit
                    for branch, path in list(standing)
                    if branch == call.branch
                    and not wanted.isdisjoint((absolute(path, cwd), absolute("", cwd)))
                    for made, edit in standing.pop((branch, path))
                    if not _is_trial(calls, made, at)
                ]
                if lost:
                    yield _finding(evidence, lost, call)
            elif commits(command_of(call)):
                standing.clear()


def _is_trial(calls: list[Record], made: int, undone: int) -> bool:
    """A change that is made for a run or two, to see a test catch it or what it prints."""
    is_brief = undone - made <= _MOST_CALLS_OF_TRIAL and calls[made].turn == calls[undone].turn
    commands = (command_of(call) for call in calls[made + 1 : undone + 1])
    return is_brief and any(
        each and not only_looks(each) and not stem_of(each).startswith("git") for each in commands
    )


def _lines(evidence: Evidence, edit: Record) -> _Lines:
    hunks = (change.hunks or "" for change in changes_of(edit, evidence.payload(edit)))
    lines = [line for each in hunks for line in each.split("\n")]
    removed, added = (tuple(line[1:] for line in lines if line[:1] == sign) for sign in "-+")
    return removed, added


def _is_work(lines: _Lines) -> bool:
    return all(lines) or sum(map(len, lines)) >= _LEAST_PASSING_LINES


def _finding(evidence: Evidence, edits: list[Record], undoing: Record) -> Finding:
    facts = evidence.named(edits, topic=None) | evidence.spent_on([*edits, undoing])
    return finding_of("undone_edit", [*edits, undoing], **facts)
