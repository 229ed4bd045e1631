"""Tells a rewind from the other ways in which lines fan out: parallel calls, hooks and retries."""

from ..core.parser import MessageParser
from .entries import Entry


class Rewinds:
    def __init__(self, parser: MessageParser) -> None:
        self._parser, self._turns = parser, parser.turns
        # For a notice that hangs from a line of an earlier turn, the position of that line.
        self._detours: dict[str, int] = {}
        # The sessions whose first prompt has no parent, and whether replies name their parents at all.
        self._roots: set[str | None] = set()
        self._is_linked = self._has_branches = False
        # The last line that came again. A compaction may copy old lines, and hang its boundary from them.
        self.repeated: str | None = None

    def prompt(self, entry: Entry) -> None:
        """Only a second prompt from one point is a branch."""
        if entry.parent_uuid is not None or not self._parser.context.from_top:
            self.go_back_to(entry.parent_uuid)
        elif entry.session_id in self._roots and self._is_linked:
            self._rewind(-1)
        elif self._parser.cursor.turn is None:
            self._roots.add(entry.session_id)

    def reply(self, entry: Entry) -> None:
        """Two terminals can take turns in one file, and then a reply goes on with an abandoned prompt."""
        self._is_linked |= bool(entry.parent_uuid)
        at = self._position_of(entry.parent_uuid) if self._has_branches else None
        if at is not None and self._turns.prompt_at(at).key in self._parser.builder.lineage.branch_of:
            self._parser.replies.close("ok")
            self._rewind(at)

    def notice(self, entry: Entry) -> None:
        """It is no branch, but the next prompt may hang from it."""
        parent = entry.parent_uuid or ""
        at = self._detours.get(parent, self._parser.positions.get(parent))
        if (
            at is not None
            and not self._turns.is_in_last_stretch(at)
            and entry.uuid
            and parent != self.repeated
        ):
            self._detours[entry.uuid] = at

    def compaction(self, entry: Entry) -> None:
        if entry.logical_parent_uuid != self.repeated:
            self.go_back_to(entry.logical_parent_uuid)

    def go_back_to(self, parent: object) -> None:
        """Rewinds if the user's next step hangs from a line of an earlier turn."""
        at = self._position_of(parent)
        if at is not None and self._turns.prompt_at(at) != self._turns.prompt:
            self._rewind(at)

    def _rewind(self, position: int) -> None:
        self._turns.rewind(position)
        self._has_branches = True

    def _position_of(self, parent: object) -> int | None:
        return (
            self._detours.get(parent, self._parser.positions.get(parent)) if isinstance(parent, str) else None
        )
