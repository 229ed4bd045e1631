"""Tools that did not work, whatever they were asked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set

from ..._model.entities import Record
from ..._readers.work.commands import stem_of
from .evidence import Evidence, command_of
from .finding import Finding, finding_of

_LEAST_FAILURES, _LEAST_UNSTARTED = 3, 2
_UNSTARTED = re.compile(r"spawn\b.*ENOENT|ENOENT.*spawn|No such tool|not connected", re.IGNORECASE)
_NO_PROGRAM = re.compile(r"command not found: ([\w.+-]+)|([\w.+-]+): (?:command )?not found(?!: )")


def broken_tools(evidence: Evidence, explained: Set[str]) -> Iterator[Finding]:
    """All agents of a session share its tools."""
    failed = [call for work in evidence.work for _, call in work.failed]
    if len(failed) < _LEAST_UNSTARTED:
        return
    ended = [call for call in evidence.calls if call.status in ("ok", "error")]
    tools = [call for call in ended if call.kind != "subtool" and call.action != "ask"]
    last = {call.name: call for call in tools}
    by_tool: dict[str | None, list[Record]] = {name: [] for name, c in last.items() if c.shown_status != "ok"}
    for call in tools if by_tool else ():
        if call.name in by_tool:
            by_tool[call.name].append(call)
    if runs := [(name, run) for name, each in by_tool.items() if (run := _broken(each))]:
        # A name in the wrong case is the model's slip.
        working = {(call.name or "").lower(): call.name for call in ended if call.shown_status == "ok"}
        runs = [(name, run) for name, run in runs if working.get((name or "").lower(), name) == name]
    runs += _missing_programs(failed, ended)
    for name, run in runs:
        if any(call.key not in explained for call in run):
            facts = evidence.named(run, topic=name) | evidence.spent_on(run)
            yield finding_of("broken_tool", run, **facts)


def _missing_programs(failed: list[Record], ended: list[Record]) -> list[tuple[str, list[Record]]]:
    missing = defaultdict[str, list[Record]](list)
    for call in failed:
        may_lack, said = call.action == "shell" and call.exit_code in (127, None), call.result_preview or ""
        if may_lack and "not found" in said and (found := _NO_PROGRAM.search(said)):
            missing[found[1] or found[2]].append(call)
    if not (often := [(program, run) for program, run in missing.items() if len(run) >= _LEAST_FAILURES]):
        return []
    ran = {stem_of(command_of(call)).partition(" ")[0] for call in ended if call.shown_status == "ok"}
    return [(program, run) for program, run in often if program not in ran]


def _broken(calls: list[Record]) -> list[Record]:
    """Its failures since it last worked, if they are the tool's fault and not that of what was asked."""
    worked = next((at for at in reversed(range(len(calls))) if calls[at].shown_status == "ok"), -1)
    failed = calls[worked + 1 :]
    if sum(bool(_UNSTARTED.search(call.result_preview or "")) for call in failed) >= _LEAST_UNSTARTED:
        return failed
    if worked >= 0 or len(failed) < _LEAST_FAILURES:
        return []
    # A tool for files that objects to each call in other words, or only to one file, does work.
    is_particular = len({call.result_preview for call in failed}) > 1 or len({c.target for c in failed}) == 1
    if failed[0].action in ("read", "edit") and is_particular:
        return []
    # A shell that gives exit codes works.
    is_shell_fine = failed[0].action == "shell" and (
        any(call.exit_code for call in failed) or len({call.result_preview for call in failed}) > 1
    )
    return [] if is_shell_fine else failed
