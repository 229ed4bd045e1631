"""The reads and edits of a report's records, with redacted paths."""

from collections.abc import Iterator

from ..._model.entities import Record
from ..._view.changes import file_name, files_touched, touch
from ..._view.protocol.touches import Touch
from ..excerpt import Excerpt, Item


def redacted_touches(excerpt: Excerpt, item: Item) -> Iterator[Touch]:
    call, safe_call, redact = item.found.entity, item.entity, excerpt.redactor.text
    assert isinstance(call, Record)
    assert isinstance(safe_call, Record)
    for nth, change in enumerate(files_touched(item.found.agent, call)):
        # A rule may need the whole path, or the argument's name, to know a secret.
        path = safe_call.target if change.path == call.target else None
        name, safe = (
            file_name(excerpt.snapshot, call, each) for each in (change.path, redact(path or change.path))
        )
        # Where only the working folder was masked, the name within it can stay.
        yield touch(safe_call, nth, change, redact(name if safe.endswith(f"/{name}") else safe))
