"""Reads the prompt, tools and options in force back from their lines."""

from collections.abc import Callable
from typing import Any

from ..._model.payload import Availability, Setup, ToolSchema
from .content import blocks_of, prompt_or_none, text_of
from .decoding import data_of, read_event
from .events import HeaderEvent, MessageEvent
from .prompts import InForce


def read_setup(line_at: Callable[[int], bytes], in_force: InForce) -> Setup:
    absent: Availability = "not_loaded" if in_force.page else "unavailable"
    system = None if in_force.system is None else _system(line_at(in_force.system))
    system_state = absent if in_force.system is None else "unavailable" if system is None else "recorded"
    if in_force.header is None:
        return Setup(system, system_state, (), absent, None, absent)
    header = data_of(line_at(in_force.header)).get("header", {})
    options = dict(header.get("config") or {})
    if header.get("adapterDefaults"):
        options["adapterDefaults"] = header["adapterDefaults"]
    if in_force.context is not None:
        options = options | data_of(line_at(in_force.context)) | options
    tools = header.get("tools", [])
    if not isinstance(tools, list):
        return Setup(system, system_state, (), "unavailable", options, "recorded")
    schemas = tuple(_schema(tool) for tool in tools if isinstance(tool, dict))
    return Setup(system, system_state, schemas, "recorded", options, "recorded")


def _system(line: bytes) -> str | None:
    event = read_event(line)
    if isinstance(event, MessageEvent):
        text: str | None = text_of(blocks_of(event.data))
    else:
        text = event.data.header.system if isinstance(event, HeaderEvent) else None
    return prompt_or_none(text)


def _schema(tool: dict[str, Any]) -> ToolSchema:
    description = tool.get("description")
    return ToolSchema(
        str(tool.get("name")), description if isinstance(description, str) else None, tool.get("parameters")
    )
