"""A session's name, or else the first thing that the person asked."""

from collections.abc import Container

from ..._model.text import preview
from ..core.messages import Message, preview_of
from ..values import string
from .entries import object_of
from .texts import TEAMMATE

# Each type of line that names the session, with its field. An earlier one in this list wins.
NAMES = {
    "custom-title": "customTitle",
    "ai-title": "aiTitle",
    "agent-name": "agentName",
    "summary": "summary",
}


class Titles:
    def __init__(self, listed: str | None = None) -> None:
        # What the top of the file gives, for a page that starts further down.
        self.listed = listed
        self._names: dict[str, str] = {}
        # By the line that each sums up, which is often another session's.
        self._summaries: dict[str | None, str] = {}
        self.asked: str | None = None
        self._command: str | None = None
        self._task: str | None = None

    def name(self, kind: str, line: bytes) -> None:
        fields = object_of(line)
        if not (name := preview(string(fields.get(NAMES[kind])) or "")):
            return
        if kind == "summary":
            self._summaries.pop(leaf := string(fields.get("leafUuid")), None)
            self._summaries[leaf] = name
        else:
            self._names[kind] = name

    def prompt(self, message: Message) -> None:
        """A command that the model does not answer, such as /clear, says nothing of the session."""
        if not self.asked:
            self._command = preview_of(message)
            self.asked = None if message.is_command else self._command

    def context(self, message: Message) -> None:
        """A member of a team may never hear from a person."""
        if message.name == TEAMMATE and not self._task:
            self._task = preview_of(message)

    def reply(self) -> None:
        self.asked = self.asked or self._command

    def named(self, uuids: Container[str]) -> str | None:
        own = (name for leaf, name in reversed(self._summaries.items()) if leaf is None or leaf in uuids)
        return next((self._names[kind] for kind in NAMES if kind in self._names), None) or next(own, None)

    def best(self, uuids: Container[str]) -> str | None:
        return self.named(uuids) or self.asked or self._command or self._task
