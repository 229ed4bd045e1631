"""Gives actions to the calls of a reader that keeps only previews of them."""

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import CALL_KINDS
from ..base import AgentSource
from .actions import action_and_target
from .endings import exit_code_in


def add_actions(source: AgentSource, builder: Builder) -> None:
    for call in [each for each in builder.records() if each.kind in CALL_KINDS and each.action is None]:
        payload = source.payload(call)
        action, target = action_and_target(call.name, payload.arguments)
        code = exit_code_in(call.name, payload.result or "", call.status) if action == "shell" else None
        builder.put(replace(call, action=action, target=target, exit_code=code))
