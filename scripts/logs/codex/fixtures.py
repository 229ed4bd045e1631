"""The Codex fixtures, with the figures that their writer tallied."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import get_args

import zstandard

from ..writer import Files, Json
from . import threads
from .rollout import FIELDS, Style
from .story import story
from .thread import Thread

_TOTALS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")


@dataclass(frozen=True)
class Case:
    name: str
    why: str
    # Those that count, the one to open first.
    threads: list[Thread]
    beside: Files = field(default_factory=dict)
    problems: int = 0

    def files(self) -> Files:
        files = {thread.path: thread.content() for thread in self.threads} | self.beside
        return {f"{self.name}/{path}": content for path, content in files.items()}

    def entry(self) -> Json:
        tallies = [thread.tally for thread in self.threads]
        usages = [usage for tally in tallies for usage in tally.usages]
        columns = [[usage[name] for usage in usages if name in usage] for name in FIELDS]
        return {
            "name": self.name,
            "open": self.name,
            "session": self.threads[0].id,
            "why": self.why,
            "totals": {
                "requests": len(usages) or None,
                **{name: sum(each) if each else None for name, each in zip(_TOTALS, columns, strict=True)},
                "tool_calls": sum(tally.calls for tally in tallies),
                "tool_errors": sum(tally.errors for tally in tallies),
                "agents": len({thread.id for thread in self.threads}),
                "requests_without_usage": 0,
            },
            "subtools": sum(tally.subtools for tally in tallies),
            "turns": sum(tally.turns for tally in tallies),
            "problems": self.problems,
            "complete": True,
        }


def cases() -> Iterator[Case]:
    yield Case("story", "A picture, a script, a sub-agent, a rollback and a compaction.", story())
    for style in get_args(Style):
        yield Case(style, f"Two turns in a rollout of the {style} kind.", [threads.plain(style)])
    yield Case("counters", "Sums that repeat, dip, restart and gain a field.", [threads.counters()])
    yield Case("compactions", "One on the server with no usage, and a local one.", [threads.compactions()])
    yield Case("tools", "Each kind of call and of failure, an abort and an error.", [threads.tools()])
    yield Case("rollback", "Two turns are rolled back, and still count.", [threads.rollbacks("legacy")])
    yield Case("revert", "A thread goes on in a second file.", threads.reverted())
    yield Case("family", "Sub-agents that copy history or point at it.", threads.family())
    fork, parent = threads.fork()
    yield Case("fork", "A fork replays its parent's usage.", [fork], {parent.path: parent.content()})
    yield Case("lone-fork", "Without its parent, the copy ends by the turns' ids.", [fork], problems=1)
    kept = threads.plain("legacy", "copies")
    copies = {
        f"{kept.path}.zst": zstandard.compress(kept.content()),
        f"archived_sessions/{kept.path.rpartition('/')[2]}": kept.content(),
    }
    yield Case("copies", "One rollout that is also compressed and archived.", [kept], copies)


def fixture_files() -> Files:
    listed = list(cases())
    files = {path: content for case in listed for path, content in case.files().items()}
    return files | {"cases.json": (json.dumps([case.entry() for case in listed], indent=2) + "\n").encode()}
