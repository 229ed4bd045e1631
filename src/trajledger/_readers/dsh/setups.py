"""The prompt, tools and options in force, and what the separately parsed pages tell each other."""

from dataclasses import dataclass, field
from typing import TypedDict

from ..._model.json_text import parse_json
from ..._model.payload import Availability, Setup, ToolSchema
from ..values import Json, items, text

# Edited logs have this where the prompt was.
NO_PROMPT = "{{system}}"


class InForce(TypedDict, total=False):
    """What a page has set so far. Records share it, so a change makes a new one."""

    # Where the page starts. Above 0, what is absent may yet be on an earlier page.
    page: int
    system: str | None
    # As JSON text, which takes far less memory.
    tools: str
    options: Json
    context: Json


@dataclass
class Pages:
    # Everything up to this position is copied history.
    seed_end: int = -1
    # What is in force at the end of each page, by the position where the next page starts.
    in_force_at: dict[int, InForce] = field(default_factory=dict)

    def completed(self, in_force: InForce) -> InForce:
        """Fill in what a page did not see from the loaded pages before it."""
        while earlier := self.in_force_at.get(in_force["page"]):
            in_force = earlier | in_force | {"page": earlier["page"]}
        return in_force

    def setup(self, in_force: InForce) -> Setup:
        known = self.completed(in_force)
        absent: Availability = "not_loaded" if known["page"] else "unavailable"
        system = known.get("system")
        state = absent if system is None else "unavailable" if system == NO_PROMPT else "recorded"
        system = system if state == "recorded" else None
        if "options" not in known:
            return Setup(system, state, (), absent, None, absent)
        options, tools = known["options"], parse_json(known["tools"])
        schemas = tuple(
            ToolSchema(str(tool.get("name")), text(tool, "description"), tool.get("parameters"))
            for tool in items(tools)
            if isinstance(tool, dict)
        )
        tools_state: Availability = "recorded" if isinstance(tools, list) else "unavailable"
        # The header's options come first, and win.
        return Setup(
            system, state, schemas, tools_state, options | known.get("context", {}) | options, "recorded"
        )
