"""An agent's branches, made to fit the records whose lines are still there."""

from msgspec.structs import replace

from ..._model.entities import Branch, Record
from . import wire


class Branches:
    def __init__(self, agent: wire.Agent, records: list[Record]) -> None:
        # A branch is named after its first visible record. Hidden events alone make none.
        self._names: dict[str | None, str] = {}
        for record in records:
            if record.branch and record.kind != "event":
                self._names.setdefault(record.branch, record.key)
        listed = {branch.id: branch.after for branch in agent.branches}
        found: dict[str, Branch] = {}
        earlier: set[str | None] = {None}
        last_live = None
        for record in records:
            if record.branch is None or record.branch not in self._names:
                last_live = record.key
            elif record.branch not in found:
                # It parts from an earlier record, which rules out circles.
                after = listed.get(record.branch, last_live)
                found[record.branch] = Branch(
                    self._names[record.branch], after if after in earlier else last_live
                )
            earlier.add(record.key)
        self.by_id = {found[old].id: found[old] for old in (*listed, *found) if old in found}

    def name(self, written: str | None) -> str | None:
        return self._names.get(written)

    def fitted(self, record: Record) -> Record:
        return replace(record, branch=self.name(record.branch)) if record.branch else record
