"""Where ATIF's turns start and end. It logs neither, and few writers give a stop reason."""

from collections.abc import Iterator

from msgspec.structs import replace

from ..._model.entities import Status, Turn
from ..._model.text import preview
from ..core.cursor import Cursor
from ..core.turns import Turns
from .steps import Agent, Step

_OUTCOMES: dict[str | None, Status] = {
    "completed": "ok", "failed": "error", "cancelled": "cancelled", "running": "unfinished",
}  # fmt: skip


class StepTurns(Turns):
    """A prompt starts a turn, unless the latest has had no reply yet. It ends as its last reply does."""

    def __init__(self, cursor: Cursor, numbers: Iterator[int], agent: Agent) -> None:
        super().__init__(cursor, numbers)
        self._turn: Turn | None = None
        self._unanswered: int | None = None
        first = next((step for step in agent.steps if step.source in ("user", "agent")), None)
        self._opens_with_a_turn = first is not None and not first.inherited

    def follow(self, step: Step) -> None:
        if not step.inherited and step.kind != "event":
            self._take(step)
        self._cursor.turn = self._turn.number if self._turn and not step.inherited else None

    def rewind(self, position: int) -> None:
        super().rewind(position)
        self._turn = self._builder.turn(self.prompt.turn)

    def finish(self, outcome: str | None, error: str | None) -> None:
        """A trajectory's own status is that of its last turn."""
        if self._turn and (outcome or error):
            status = "error" if error else _OUTCOMES.get(outcome, self._turn.status)
            self._turn = replace(self._turn, status=status, outcome=preview(error or "") or outcome)

    def flush(self) -> None:
        if self._turn:
            self._builder.put_turn(self._turn)

    def _take(self, step: Step) -> None:
        turn, is_work = self._turn, step.source == "agent" and not (step.cut or step.summarises)
        if turn is None:
            starts = is_work or step.kind == "user" or (step.kind == "system" and self._opens_with_a_turn)
        else:
            starts = step.kind == "user" and step.starts_turn and turn.number != self._unanswered
        if starts:
            self.start(step.start, is_command=False, inherited=False)
            turn, self._unanswered = self._builder.turn(self._cursor.turn), self._cursor.turn
        if turn is None:
            return
        start, end, status = turn.start or step.start, turn.end, turn.status
        if is_work or step.ends_turn:
            if turn.number == self._unanswered:
                self._unanswered = None
            last = max(end or 0, step.time or step.start or 0)
            for call in step.calls:
                last = max(last, call.time or call.start or 0)
            end = last if last > (start or last) else None
            status = step.ends_turn[0] if step.ends_turn else step.status
        self._turn = replace(turn, start=start, end=end, status=status)
