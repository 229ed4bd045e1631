"""Stored links may name a record that only repeated or misread what another now shows."""

from collections.abc import Iterable

from ..._model.entities import Record


def former_keys(records: Iterable[Record]) -> dict[str, str]:
    """The key of what now stands for each span and each call id."""
    found: dict[str, str] = {}
    for record in records:
        call, use = record.note.call, record.note.use
        if use:
            pieces = filter(None, (use.call, use.result, *(span.call for span in use.spans)))
            names = [
                *(f"{kind}:{span.key}" for span in use.spans for kind in ("span", "tool")),
                *(f"call:{piece.call_id}" for piece in pieces if piece.call_id),
                *([f"message:{use.returned.span.key}:{use.returned.label}"] if use.returned else []),
            ]
            found |= dict.fromkeys(names, record.key)
        elif call and record.kind == "assistant":
            for span in call.spans:
                kinds = ("reply", "message", "tool", "compaction", "system", "span")
                found |= {f"{kind}:{span.key}": record.key for kind in kinds}
                found[f"request:{span.key}"] = record.request or record.key
    return found
