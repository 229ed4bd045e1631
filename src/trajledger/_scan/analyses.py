"""A session's own tables, as a part of a scan's: without the history that an earlier session holds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from .._analysis.analysis import Analysis
from .._analysis.rates import Prices
from .._model import columns
from .._model.late import pd
from .._store.frames import frame_of, values_of
from .._store.full_text import Hit, Query
from .._store.store import Store
from .._store.tables import Tables
from .._store.work_tables import WorkTables
from .clues import clues_of, may_match
from .merge import Member

# A table as plain lists, by column. Empty where it has no rows.
Values = dict[str, list[Any]]

TABLES: dict[str, tuple[Mapping[str, str], Callable[[Analysis], pd.DataFrame]]] = {
    "turns": (columns.TURNS, lambda analysis: analysis.turns_frame),
    "edits": (columns.EDITS, lambda analysis: WorkTables(analysis.tables).edits),
    "interventions": (columns.INTERVENTIONS, lambda analysis: WorkTables(analysis.tables).interventions),
    "findings": (columns.FINDINGS, Analysis.findings_frame),
    "tool_costs": (columns.TOOL_COSTS, Analysis.tool_costs_frame),
    "cache_misses": (columns.CACHE_MISSES, Analysis.cache_misses_frame),
}


def table_of(name: str, prices: Prices | None, member: Member, store: Store) -> Values:
    whole = Tables(store.whole())
    # Only the turns hold sums. The others need the copies too, as the context of what follows.
    tables = Tables(whole.snapshot, member.copied) if name == "turns" else whole
    return _own(TABLES[name][1](Analysis(tables, prices)), whole, member)


def hits_of(query: Query, member: Member, store: Store) -> Values:
    clues = clues_of(query)
    if clues and not any(may_match(member.facts.listed, each) for each in clues):
        return {}
    tables = Tables(store.whole())
    hits = [hit for agent in tables.snapshot.agents for hit in query.hits(agent) if not hit.record.inherited]
    # A DataFrame for each session would take longer than most searches.
    copied = _copied_keys(tables, member.copied) if hits and member.copied else ()
    found = {hit.record.key: hit for hit in hits if hit.record.key not in copied}
    hits = [found[each.key] for each in tables.record_rows if each.key in found] if found else []
    cells = {
        name: [getattr(it if name in Hit._fields else it.record, name) for it in hits]
        for name in columns.HITS
    }
    return cells if hits else {}


def joined(declared: Mapping[str, str], parts: Mapping[str, Values]) -> pd.DataFrame:
    filled = {session: part for session, part in parts.items() if part}
    cells = {name: [cell for part in filled.values() for cell in part[name]] for name in declared}
    sessions = [session for session, part in filled.items() for _ in next(iter(part.values()))]
    return frame_of({"session": columns.TEXT, **declared}, sessions, session=sessions, **cells)


def by_cause(findings: pd.DataFrame) -> pd.DataFrame:
    """The causes that cost most over all sessions come first, and of each its worst session."""
    causes = findings.groupby("cause")
    ranked = findings.assign(
        cause_sessions=causes["session"].transform("nunique").astype("Int64"),
        cause_cost_usd=causes["cost_usd"].transform("sum", min_count=1).astype("Float64"),
        cause_time_ms=causes["time_ms"].transform("sum", min_count=1),
    )
    order = ["cause_cost_usd", "cause_time_ms", "cause_sessions", "cause", "cost_usd", "time_ms"]
    return ranked.sort_values(order, ascending=False, kind="stable", ignore_index=True)


def _own(table: pd.DataFrame, tables: Tables, member: Member) -> Values:
    if member.copied:
        copied = _copied_keys(tables, member.copied)
        named: Sequence[Any] = table["keys"].tolist() if "keys" in table else [[key] for key in table["key"]]
        table = table.loc[[not keys or not copied.issuperset(keys) for keys in named]]
    return values_of(table) if len(table) else {}


def _copied_keys(tables: Tables, copied: frozenset[str]) -> set[str]:
    """With the replies of those requests, and every record of a turn that has no others."""
    turns = defaultdict[Hashable, list[bool]](list)
    for request in tables.request_rows:
        turns[request.agent, request.run, request.turn].append(request.key in copied)
    whole = {turn for turn, marks in turns.items() if all(marks)}
    return {
        *copied,
        *(
            record.key
            for record in tables.record_rows
            if (record.agent, record.run, record.turn) in whole
            or (record.request in copied and not record.action)
        ),
    }
