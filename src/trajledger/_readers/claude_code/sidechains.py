"""Sub-agents whose lines lie in the main file, as in release 1.0."""

from bisect import bisect_left

from ..._model.builder import Builder
from ..._model.entities import MAIN_AGENT
from ..._model.text import digest
from ..._storage.subset import SubsetLines
from ..core.messages import text_of
from .decoding import messages_of
from .entries import Entry, milliseconds
from .members import Member

_MOST_HELD_BYTES = 2**25


class ChainLines(SubsetLines):
    def __init__(self, owner: Member) -> None:
        super().__init__(owner.lines)
        self._family = owner.family
        # Some lines that have not been read yet, which saves going back to the file for them.
        self._held: dict[int, bytes] = {}
        # Where each line that was moved really is.
        self.moved: dict[int, int] = {}

    def add(self, position: int, line: bytes) -> None:
        self.positions.append(position)
        if self._family.held_bytes + len(line) <= _MOST_HELD_BYTES:
            self._family.held_bytes += len(line)
            self._held[position] = line

    def move_to_end(self, position: int) -> int:
        """Its new position is inside the last line, and so is no other line's."""
        end = self.positions[-1] + 1
        self.moved[end] = self.moved.pop(position, position)
        self.positions.append(end)
        if self.positions[at := bisect_left(self.positions, position)] == position:
            del self.positions[at]
        return end

    def _fetch(self, positions: list[int]) -> dict[int, bytes]:
        found = {position: line for position in positions if (line := self._held.pop(position, None))}
        self._family.held_bytes -= sum(map(len, found.values()))
        rest = {
            self.moved.get(position, position): position for position in positions if position not in found
        }
        return found | {rest[position]: line for position, line in super()._fetch(sorted(rest)).items()}


class Sidechains:
    """Deals the main file's sidechain lines to their agents, each of which is then read like a file."""

    def __init__(self, builder: Builder, main: Member, from_top: bool) -> None:
        self._builder, self._main, self._from_top = builder, main, from_top
        # By the uuid of each line, and by the agent's id.
        self._chains: dict[str | None, ChainLines] = {}
        self._latest: ChainLines | None = None
        if from_top:
            main.family.inline.clear()

    def take(self, entry: Entry, line: bytes) -> None:
        chains, parent = self._chains, entry.parent_uuid or entry.logical_parent_uuid
        chain = chains.get(entry.agent_id) if entry.agent_id else chains.get(entry.uuid) or chains.get(parent)
        if chain is None:
            first = messages_of(entry, line)[0]
            is_task = entry.type == "user" and first.role != "tool"
            if not self._from_top and (parent or not is_task or not entry.uuid):
                return
            # A line whose parent is lost most likely follows the line before it.
            chain = None if is_task or entry.agent_id else self._latest
            chain = chain or self._start(entry, text_of(first.blocks))
        chain.add(self._builder.position, line)
        self._latest = chain
        chains.update(dict.fromkeys(filter(None, (entry.uuid, entry.agent_id)), chain))

    def _start(self, entry: Entry, prompt: str) -> ChainLines:
        family, lines = self._main.family, ChainLines(self._main)
        name = entry.agent_id or entry.uuid or "sidechain"
        if name in family.inline or name in family.filed or name == MAIN_AGENT:
            name = f"{name}~{len(family.inline) + 1}"
        family.inline[name] = Member(family, name, lines, milliseconds(entry.timestamp), digest(prompt))
        self._builder.children[name] = False
        return lines
