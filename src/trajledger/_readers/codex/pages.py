"""Where a page may start."""

from collections.abc import Iterable

from ..._model.json_text import UnreadableJson
from ..._model.times import iso_milliseconds
from ..._storage.lines import Line
from . import shapes
from .decoding import decode_line

_OPENERS = (shapes.TaskStarted, shapes.Settings, shapes.Echo, shapes.Reasoning, shapes.Call)


def page_start(lines: Iterable[Line]) -> int | None:
    """A turn's start, or the first line of the response after a tool's output.

    Keys are made from times, so a page never starts among the lines of one millisecond.
    """
    last, after_output = None, False
    for position, data in lines:
        try:
            line = decode_line(data)
        except UnreadableJson:
            continue
        time, payload = iso_milliseconds(line.timestamp), line.payload
        if isinstance(payload, shapes.Output):
            after_output = True
        elif _opens_response(payload):
            if last and time and time > last and (after_output or isinstance(payload, shapes.TaskStarted)):
                return position
            after_output = False
        last = time
    return None


def _opens_response(payload: object) -> bool:
    if isinstance(payload, shapes.Completed):
        return payload.item.type in ("Reasoning", "AgentMessage")
    return (
        payload.role == "assistant" if isinstance(payload, shapes.Message) else isinstance(payload, _OPENERS)
    )
