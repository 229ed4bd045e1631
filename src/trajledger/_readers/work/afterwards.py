"""Works out from payloads what a reader that keeps only previews, or an early export, leaves open."""

from msgspec.structs import replace

from ..._model.builder import Builder
from ..._model.entities import CALL_KINDS
from ..base import AgentSource
from .actions import action_and_target
from .endings import exit_code_of


def fill_in(source: AgentSource, builder: Builder) -> None:
    for request in [r for r in builder.requests() if r.output_is_lower_bound and r.output_bytes is None]:
        reply = source.payload(request)
        said = (reply.text, reply.reasoning, *(call.arguments for call in reply.calls))
        size = sum(len(text.encode(errors="replace")) for text in said if text)
        builder.amend_request(replace(request, output_bytes=size))
    for call in [each for each in builder.records() if each.kind in CALL_KINDS and each.action is None]:
        payload = source.payload(call)
        action, target = action_and_target(call.name, payload.arguments)
        known = replace(call, action=action, target=target)
        builder.put(replace(known, exit_code=exit_code_of(known, payload.result or "", call.status)))
