"""Requests that a log tells of on a line of their own, which their reply may follow."""

from msgspec.structs import replace

from ..._model.entities import Purpose
from .messages import Message, Response
from .parser import MessageParser


class Announced:
    """Each counts at once, with no reply. The reply that claims one takes its place, under the same key."""

    def __init__(self, parser: MessageParser) -> None:
        self._builder, self._cursor, self._replies = parser.builder, parser.cursor, parser.replies
        self.waiting: list[Response] = []
        self._ends: dict[str | None, float | None] = {}

    def add(self, message: Message, response: Response, purpose: Purpose = "generate") -> None:
        response.name = response.name or self._cursor.id
        request = self._replies.without_reply(message, response, None)
        if purpose != request.purpose:
            self._builder.put_request(replace(request, purpose=purpose))
        self.waiting.append(response)
        self._ends[response.name] = message.time

    def claim(self, response: Response, reply: Message) -> Response:
        """The reply ended with the request, however late it was written."""
        reply.time = self._ends.pop(response.name, None) or reply.time
        self.waiting = [each for each in self.waiting if each is not response]
        self._builder.drop_request(self._cursor.key_of("request", response.name or ""))
        return response
