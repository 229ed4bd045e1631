"""Where a page may start, and the number of the turn that it starts in."""

from ..._model.text import UnreadableJson
from ..._model.times import iso_milliseconds
from ..._storage.lines import Damage, Lines
from . import shapes

_TASK = b'"task_started"'


class Boundaries:
    """A page starts with a turn, or with the response after a tool's output. It is shown lines in order.

    Keys are made from times, so a page never starts among the lines of one millisecond.
    """

    def __init__(self) -> None:
        self._last: float | None = None
        self._after_output = False

    def starts_page(self, data: bytes) -> bool:
        try:
            line = shapes.decode_line(data)
        except UnreadableJson:
            return False
        last, self._last = self._last, iso_milliseconds(line.timestamp)
        is_later = last is not None and self._last is not None and self._last > last
        if isinstance(line.payload, shapes.Output):
            self._after_output = True
        elif _opens_response(line.payload):
            after_output, self._after_output = self._after_output, False
            return is_later and (after_output or isinstance(line.payload, shapes.TaskStarted))
        return False


def turns_before(lines: Lines, start: int) -> int:
    """Counted without decoding anything. A quote inside a string is escaped, so no text can match."""
    tasks = prompts = 0
    for piece in lines.pieces(0):
        if not isinstance(piece, Damage):
            position, data = piece
            if position >= start:
                break
            data = data[: start - position]
            if not tasks:
                prompts += data.partition(_TASK)[0].count(b'"user_message"')
            tasks += data.count(_TASK)
    return tasks + prompts


def _opens_response(payload: object) -> bool:
    if isinstance(payload, shapes.Completed):
        return payload.item.type in ("Reasoning", "AgentMessage")
    if isinstance(payload, shapes.Message):
        return payload.role == "assistant"
    return isinstance(
        payload, shapes.TaskStarted | shapes.Settings | shapes.Echo | shapes.Reasoning | shapes.Call
    )
