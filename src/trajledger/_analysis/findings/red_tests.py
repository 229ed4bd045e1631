"""Tests that failed and were not put right. A failure, an edit and a pass are the usual way to work."""

import re
from collections.abc import Iterator, Set
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from ..._model.entities import MAIN_AGENT, Record
from ..._readers.work.commands import commits, hides_exit_code, may_run_tests, runs_tests, stem_of
from ..._readers.work.endings import tests_in
from ..._store.snapshot import AgentLog
from .evidence import Evidence, command_of
from .finding import Finding, FindingKind, finding_of

_FILTERS = re.compile(r"(?: 2>&1)?(?: \| .*)?$")
_ONLY_LOOK = re.compile(r"[?\uff1f]$|\breview\b", re.IGNORECASE)
_ON_PURPOSE = re.compile(
    r"fail\w* (?:as expected|on purpose|by design)|expected(?: to)? fail|red phase|\bTDD\b"
    r"|fault injection|mutation test"
    r"|(?:write|add) (?:a |the )?failing test|预期.{0,4}失败",
    re.IGNORECASE,
)


def failed_tests(evidence: Evidence, explained: Set[str]) -> Iterator[Finding]:
    """A result is read only where its failure would be a finding."""
    for agent, calls, _, _ in evidence.work:
        turns, is_blind = _Turns(agent), "tool_errors" in agent.unknown
        for _, group in groupby(calls, attrgetter("run", "turn", "branch")):
            work = [call for call in group if call.action == "shell" or call.action == "edit"]
            doubtful, is_edited = set(), False
            for call in reversed(work):
                if call.action == "edit":
                    # After an edit, nobody knows whether the tests still fail.
                    is_edited = is_edited or _edits_code(call)
                elif (
                    (_is_piped(call) or (not is_edited and (is_blind or call.shown_status == "error")))
                    and call.key not in explained
                    and may_run_tests(command_of(call))
                ):
                    doubtful.add(call.key)
            if doubtful:
                yield from _in_turn(evidence, work, doubtful, turns)


def _in_turn(
    evidence: Evidence, work: list[Record], doubtful: Set[str], turns: "_Turns"
) -> Iterator[Finding]:
    """From its end, so that each run knows what came of it."""
    next_run: Record | None = None
    is_edited, is_committed, passed = False, False, set[str]()
    first = next(at for at, call in enumerate(work) if call.key in doubtful)
    for call in reversed(work[first:]):
        if _edits_code(call):
            is_edited, is_committed = True, False
        command = command_of(call)
        is_committed |= call.shown_status == "ok" and commits(command)
        if call.status not in ("ok", "error") or not may_run_tests(command):
            continue
        if next_run is None:
            if call is work[first] and is_edited:
                return
            run = tests_in(evidence.result(call))
            if run is None:
                # A wrapper may reword what the runner says.
                if call.shown_status == "ok" and not _is_piped(call):
                    passed.add(stem_of(command))
                continue
            is_red = run.has_failed and call.key in doubtful and not is_edited
            if is_red and stem_of(command) not in passed and turns.ends_badly(evidence, call, work):
                kind: FindingKind = "hidden_test_failure" if _is_piped(call) else "failing_tests"
                yield finding_of(kind, [call], **evidence.named([call], topic=None))
        elif not runs_tests(command) and not _is_rerun(next_run, call):
            continue
        elif call.key in doubtful and _is_piped(call):
            is_suspect = is_committed or (not is_edited and _is_rerun(next_run, call))
            if is_suspect and _has_failed(evidence, call):
                facts = evidence.named([call], topic=None)
                if not is_committed:
                    facts.update(evidence.spent_on([next_run]), reason="rerun")
                yield finding_of("hidden_test_failure", [call], **facts)
        next_run, is_edited, is_committed = call, False, False


def _has_failed(evidence: Evidence, call: Record) -> bool:
    """Tests that run while the fix is stashed are meant to fail."""
    run = None if "git stash" in command_of(call) else tests_in(evidence.result(call))
    return bool(run and run.has_failed)


def _edits_code(call: Record) -> bool:
    return call.action == "edit" and call.shown_status == "ok" and not (call.target or "").endswith(".md")


def _is_piped(call: Record) -> bool:
    return call.shown_status == "ok" and hides_exit_code(command_of(call))


def _is_rerun(later: Record, call: Record) -> bool:
    """As the pipe had cut off what failed."""
    first, second = (_FILTERS.sub("", command_of(each)) for each in (call, later))
    return first == second


class _Turns:
    def __init__(self, agent: AgentLog) -> None:
        self._agent = agent

    def ends_badly(self, evidence: Evidence, call: Record, work: list[Record]) -> bool:
        """Not where a person stopped it, the log ends before it does, or a failure was what was wanted."""
        first, last = self._ends[call.run, call.turn, call.branch]
        is_cut = last.preview_of or last.preview.endswith(":") or not last.preview
        if last.kind != "assistant" or last.status in ("cancelled", "error") or is_cut:
            return False
        # Whoever was asked only to look may well find a failure.
        is_asked = self._agent.id != MAIN_AGENT or _ONLY_LOOK.search(first.preview)
        if is_asked and all(each.action != "edit" for each in work):
            return False
        return not any(_ON_PURPOSE.search(evidence.payload(each).text or "") for each in (first, last))

    @cached_property
    def _ends(self) -> dict[object, tuple[Record, Record]]:
        ends: dict[object, tuple[Record, Record]] = {}
        for record in self._agent.records():
            if record.kind in ("user", "assistant") or (record.action and record.action != "finish"):
                turn = record.run, record.turn, record.branch
                ends[turn] = ends.get(turn, (record,))[0], record
        return ends
