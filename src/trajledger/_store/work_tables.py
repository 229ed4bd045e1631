"""The tables of what a session did and said, which need payloads."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from .._model import columns
from .._model.entities import Record, Request
from .._model.late import pd
from .files import FileWork
from .frames import frame_of
from .full_text import Hit, Query, Texts, texts_of
from .interventions import Intervention, interventions_of
from .tables import Tables


def work_of(tables: Tables) -> WorkTables:
    kept: WorkTables = tables.derived.setdefault("work", WorkTables(tables))
    return kept


class WorkTables:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._snapshot = tables, tables.snapshot

    @cached_property
    def file_work(self) -> FileWork:
        return FileWork(self._snapshot, self._tables.call_rows)

    @cached_property
    def intervention_rows(self) -> list[Intervention]:
        found = (each for agent in self._snapshot.agents for each in interventions_of(agent))
        return sorted(found, key=lambda each: self._places[each.record.key])

    @cached_property
    def edits(self) -> pd.DataFrame:
        edits = self.file_work.edits
        own = _columns(edits, "path", "change", "added", "removed")
        return frame_of(columns.EDITS, [edit.call for edit in edits], **own)

    @cached_property
    def files(self) -> pd.DataFrame:
        files = self.file_work.files
        reads, edits = [len(file.reads) for file in files], [len(file.edits) for file in files]
        return frame_of(columns.FILES, files, reads=reads, edits=edits, keys=[list(f.keys) for f in files])

    @cached_property
    def interventions(self) -> pd.DataFrame:
        rows = self.intervention_rows
        own = _columns(rows, "start", "kind", "text")
        return frame_of(columns.INTERVENTIONS, [each.record for each in rows], **own)

    def text(self, keys: Iterable[str] | None) -> pd.DataFrame:
        snapshot = self._snapshot
        for agent in snapshot.agents:
            agent.require_intact()
        rows: list[Record | Request] = [*self._tables.record_rows]
        if keys is not None:
            known = {each.key: each for each in (*rows, *self._tables.request_rows)}
            rows = [known.get(key) or snapshot.locate(key).entity for key in keys]
        texts = [texts_of(snapshot.by_id[row.agent], row) for row in rows]
        return frame_of(
            columns.TEXTS,
            rows,
            kind=[row.kind if isinstance(row, Record) else "request" for row in rows],
            name=[row.name if isinstance(row, Record) else row.model for row in rows],
            **_columns(texts, *Texts._fields),
        )

    def search(self, query: Query) -> pd.DataFrame:
        return self.hits([hit for agent in self._snapshot.agents for hit in query.hits(agent)])

    def hits(self, hits: list[Hit]) -> pd.DataFrame:
        hits.sort(key=lambda hit: self._places[hit.record.key])
        return frame_of(columns.HITS, [hit.record for hit in hits], **_columns(hits, "field", "snippet"))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {record.key: place for place, record in enumerate(self._tables.record_rows)}


def _columns(rows: list[Any], *names: str) -> dict[str, list[Any]]:
    return {name: [getattr(row, name) for row in rows] for name in names}
