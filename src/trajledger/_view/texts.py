"""Payloads for the browser: the start at once, and the rest by path."""

from typing import Any

from .._model import payload
from .._model.json_text import json_text
from .protocol.detail import Text, ToolSchema

CLIP_CHARS = 32_000


class Texts:
    def __init__(self) -> None:
        self.whole: dict[str, str] = {}

    def required(self, path: str, text: str) -> Text:
        self.whole[path] = text
        return Text(text[:CLIP_CHARS], len(text), len(text) > CLIP_CHARS, path)

    def text(self, path: str, text: str | None) -> Text | None:
        return None if text is None else self.required(path, text)

    def json(self, path: str, value: Any) -> Text | None:
        return None if value is None else self.required(path, json_text(value))

    def schema(self, path: str, tool: payload.ToolSchema) -> ToolSchema:
        description = self.text(f"{path}.description", tool.description)
        return ToolSchema(tool.name, description, self.json(f"{path}.parameters", tool.parameters))
