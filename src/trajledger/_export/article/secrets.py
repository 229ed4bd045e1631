"""All that an article's parts and their sessions give away."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..._errors import TrajledgerError
from ..origins import origins_in_use, searches_behind
from ..redaction import Redact
from ..redaction.patterns import extras_of
from ..secret_search import Searched
from ..session_redactor import secrets_with_progress
from ..table_redactor import TableRedactor
from .part import Part


def joint_redact(redact: Redact, parts: Sequence[Part]) -> Redact:
    """What one part was told to mask is masked in all."""
    if redact is False:
        return False
    extras = [extras_of(each) for each in (redact, *(part.redact for part in parts))]
    patterns = dict.fromkeys(pattern for each in extras for pattern in each.patterns)
    return [*patterns, *(kind for each in extras for kind in each.personal)]


def searches_of(parts: Sequence[Part], title: str | None, redact: Redact) -> list[Searched]:
    if redact is False:
        return []
    snapshots = [snapshot for part in parts for snapshot in part.snapshots]
    searches = [Searched(secrets_with_progress(snapshots, redact), {})]
    searches += searches_behind([table for part in parts for table in part.tables], redact)
    if title or any(part.may_quote for part in parts):
        searches += _of_open_sessions(redact)
    masks = TableRedactor(redact, searches)
    masks.text(title or "")
    for part in parts:
        part.search(masks)
    return [*searches, Searched(masks.redactor.found, {})]


def _of_open_sessions(redact: Redact) -> Iterator[Searched]:
    for origin in origins_in_use():
        # A log that is gone may have nothing to do with this article.
        with suppress(TrajledgerError):
            if origin.snapshot:
                yield Searched(secrets_with_progress([origin.snapshot()], redact), {})
