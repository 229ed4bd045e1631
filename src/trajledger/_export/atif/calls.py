"""The calls of one step, with their results."""

from collections.abc import Mapping

from ..._model.entities import Record
from ..._model.json_text import parse_json
from ..._model.payload import DeclaredCall
from ..._readers.values import is_shallow
from .content import Content
from .values import DEEPEST, Json, UniqueIds, iso_time, known


class Calls:
    def __init__(self, records: list[Record], content: Content, spawned: Mapping[str, list[str]]) -> None:
        """`spawned` has the ids of the trajectories that each call started, by its key."""
        self.tool_calls: list[Json] = []
        # They would count as the model's own calls anywhere but in `extra`.
        self.sub_calls: list[Json] = []
        self._content = content
        self._logged_ids = {content.redactor.text(record.call_id) for record in records}
        self._results: dict[str, Json] = {}
        unique, ids, outermost = UniqueIds(), dict[str | None, str](), dict[str | None, str]()
        for record in records:
            ids[record.key] = call_id = unique.take(content.redactor.text(record.call_id) or "call")
            call, result = self._call(record, call_id)
            if record.kind == "subtool":
                self.sub_calls.append(call | known(parent_call_id=ids.get(record.parent), result=result))
                if record.parent in outermost:
                    outermost[record.key] = outermost[record.parent]
            else:
                self.tool_calls.append(call)
                self._results[call_id], outermost[record.key] = result, call_id
            for child in spawned.get(record.key, ()) if record.key in outermost else ():
                references = self._results[outermost[record.key]].setdefault("subagent_trajectory_ref", [])
                references.append({"trajectory_id": child})

    @property
    def results(self) -> list[Json]:
        return [{"source_call_id": call_id, **result} for call_id, result in self._results.items() if result]

    def not_made(self, declared: list[DeclaredCall]) -> list[Json]:
        """Those that the model asked for, and that the log has no record of."""
        return [
            known(tool_call_id=call.call_id, function_name=call.name, arguments=_arguments(call.arguments))
            for call in declared
            if call.call_id not in self._logged_ids and (call.call_id or not self._logged_ids)
        ]

    def _call(self, record: Record, call_id: str) -> tuple[Json, Json]:
        content, text = self._content, self._content.redactor.text
        payload, logged_id = content.payload(record), text(record.call_id)
        extra = known(
            original_id=logged_id if logged_id != call_id else None,
            kind="mcp" if record.kind == "mcp" else None,
            status=record.status if record.status in ("cancelled", "unfinished") else None,
            wait_ms=record.wait_ms,
            took_ms=record.took_ms,
            exit_code=record.exit_code,
            rejected=record.rejected or None,
            **({} if record.estimated else {"start": iso_time(record.start), "end": iso_time(record.end)}),
        )
        call = {
            "tool_call_id": call_id,
            "function_name": text(record.name) or "",
            "arguments": _arguments(payload.arguments),
        }
        # Successes are marked too: a file with no marks has an unknown number of errors.
        has_outcome = record.status != "unfinished" and "tool_errors" not in content.agent.unknown
        result = known(
            content=content.message(payload.result, payload),
            extra=known(is_error=record.status == "error" if has_outcome else None) | content.extra(payload),
        )
        return call | known(extra=extra), result


def _arguments(text: str | None) -> Json:
    value = parse_json(text) if text else {}
    return value if isinstance(value, dict) and is_shallow(value, DEEPEST) else {"raw": text}
