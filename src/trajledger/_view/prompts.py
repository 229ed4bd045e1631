"""A system record for the inspector: its prompt, its tools, and how they differ from those before."""

import difflib
from itertools import islice

import msgspec

from .._model.json_text import json_text
from .._model.payload import Availability, Setup, ToolSchema
from .protocol.detail import Prompt
from .texts import Texts


def prompt_of(setup: Setup, previous: Setup | None, texts: Texts) -> Prompt:
    state: Availability = "unavailable" if previous is None else "recorded"
    previous = previous or setup
    states = (previous.system_state, previous.tools_state)
    system_known = "not_loaded" not in (previous.system_state, setup.system_state)
    tools_known = previous.tools_state == setup.tools_state == "recorded"
    old, new = ({tool.name: tool for tool in each.tools if tools_known} for each in (previous, setup))
    changed = [name for name in new if name in old and old[name] != new[name]]
    tools_diff = "\n".join(f"@@ {name} @@\n{_diff(_lines(old[name]), _lines(new[name]))}" for name in changed)
    system_diff = _diff(previous.system or "", setup.system or "") if system_known else ""
    if previous.tools_state != setup.tools_state and not system_diff:
        state = "unavailable"
    return Prompt(
        system=texts.text("system", setup.system),
        system_state=setup.system_state,
        tools=[texts.schema(f"tools.{i}", tool) for i, tool in enumerate(setup.tools)],
        tools_state=setup.tools_state,
        previous_state="not_loaded" if previous is not setup and "not_loaded" in states else state,
        system_diff=texts.text("system_diff", system_diff or None),
        tools_diff=texts.text("tools_diff", tools_diff or None),
        tools_added=[name for name in new if name not in old],
        tools_removed=[name for name in old if name not in new],
        tools_changed=changed,
    )


def _lines(tool: ToolSchema) -> str:
    return f"{tool.description or ''}\n{msgspec.json.format(json_text(tool.parameters), indent=2)}"


def _diff(old: str, new: str) -> str:
    lines = difflib.unified_diff(
        old.split("\n") if old else [], new.split("\n") if new else [], lineterm="", n=2
    )
    # The first two lines name files.
    return "\n".join(islice(lines, 2, None))
