"""The reads and edits that a view's filters leave. Each block's are read once, and sent once."""

from hashlib import blake2b
from time import monotonic
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgspec
import numpy as np
from msgspec.structs import replace

from .._model.block import Block, Ints, Mask
from .._model.entities import Record
from .._model.payload import FileChange
from .._store.files import absolute, counted_changes, has_edited, path_read, relative
from .._store.snapshot import AgentLog, Snapshot
from .layout import Layout, Part
from .protocol.touches import KeptTouches, Touch, Touches, TouchGroup, TouchKind
from .state import ALL_AGENTS

# An answer ends with the block that passes either.
_MOST_SECONDS, _MOST_TOUCHES = 0.04, 4000


class _Group(NamedTuple):
    sent: TouchGroup
    # The record of each touch.
    records: Ints
    # The working folders that its paths rest on, which an earlier page may change.
    folders: tuple[str | None, ...]


_GROUPS: WeakKeyDictionary[Block, _Group] = WeakKeyDictionary()
_EDITS: WeakKeyDictionary[Block, Ints] = WeakKeyDictionary()


class Changes:
    def __init__(self) -> None:
        self._all_agents: Layout | None = None

    def touches(self, layout: Layout, held: set[str]) -> Touches:
        parts = [part for part in layout.parts if len(part.folding.kept.records)]
        deadline, groups, count = monotonic() + _MOST_SECONDS, list[TouchGroup](), 0
        for done, part in enumerate(parts, 1):
            is_new = part.folding.kept.block not in _GROUPS
            sent = _group(layout.snapshot, part).sent
            if is_wanted := bool(sent.touches) and sent.id not in held:
                groups.append(sent)
                count += len(sent.touches)
            is_enough = count > _MOST_TOUCHES or monotonic() > deadline
            # Only after a step forward, or a slow machine would never end.
            if is_enough and (is_new or is_wanted) and done < len(parts):
                return Touches(groups, None, done / len(parts), 0)
        kept = []
        for part in parts:
            group = _group(layout.snapshot, part)
            if len(group.records):
                is_kept = _are_kept(part, group.records)
                indexes = None if is_kept.all() else is_kept.nonzero()[0].tolist()
                kept.append(KeptTouches(group.sent.id, indexes))
        return Touches(groups, kept, 1, self._hidden_edits(layout))

    def _hidden_edits(self, layout: Layout) -> int:
        snapshot, shown = layout.snapshot, layout.filters.agent
        others = (agent for agent in snapshot.agents if shown not in (ALL_AGENTS, agent.id))
        if not any(len(_edits(block)) for agent in others for block in agent.blocks):
            return 0
        filters = replace(layout.filters, agent=ALL_AGENTS)
        previous = self._all_agents if self._all_agents and self._all_agents.filters == filters else layout
        self._all_agents = Layout(snapshot, filters, layout.folds, previous, layout.search)
        hidden = (part for part in self._all_agents.parts if part.agent.id != shown)
        return sum(int(_are_kept(part, _edits(part.folding.kept.block)).sum()) for part in hidden)


def files_touched(agent: AgentLog, call: Record) -> list[FileChange]:
    """Of a read, only the path. Inherited work is counted where it was done."""
    if call.inherited:
        return []
    if path := path_read(call):
        return [FileChange(path, None)]
    return counted_changes(agent, call) if has_edited(call) else []


def file_name(snapshot: Snapshot, call: Record, path: str) -> str:
    """All agents' files share one tree, though each may have its own working folder."""
    own = snapshot.cwd_of(call.agent)
    return relative(absolute(path, own), snapshot.main.metadata.cwd or own)


def touch(call: Record, nth: int, change: FileChange, name: str) -> Touch:
    kind: TouchKind = "read" if call.action == "read" else change.kind or "write"
    place = call.name, call.agent, call.turn, call.start
    return Touch(call.key, name, kind, nth, change.added, change.removed, *place)


def _group(snapshot: Snapshot, part: Part) -> _Group:
    block, folders = part.folding.kept.block, (snapshot.main.metadata.cwd, part.agent.metadata.cwd)
    group = _GROUPS.get(block)
    if group is None or group.folders != folders:
        touches, records = [], []
        for index, call in enumerate(block.records):
            for nth, change in enumerate(files_touched(part.agent, call) if call.action else ()):
                touches.append(touch(call, nth, change, file_name(snapshot, call, change.path)))
                records.append(index)
        # By content, so that an append with no touch sends nothing.
        name = blake2b(msgspec.json.encode(touches), digest_size=8).hexdigest()
        group = _GROUPS[block] = _Group(TouchGroup(name, touches), np.array(records, np.int64), folders)
    return group


def _edits(block: Block) -> Ints:
    if block not in _EDITS:
        _EDITS[block] = np.flatnonzero([has_edited(each) and not each.inherited for each in block.records])
    return _EDITS[block]


def _are_kept(part: Part, records: Ints) -> Mask:
    is_kept = np.zeros(len(part.folding.kept.block.records), np.bool_)
    is_kept[part.folding.kept.records] = True
    return is_kept.take(records)
