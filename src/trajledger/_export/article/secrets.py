"""All that an article's parts and their sessions give away."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import pandas as pd

from ..._errors import TrajledgerError
from ..redaction import Redact
from ..redaction.patterns import extras_of
from ..session_redactor import secrets_with_progress
from ..tables import Origin, Searched, TableRedactor, origin_of, origins_in_use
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
    searches += _behind([table for part in parts for table in part.tables], redact)
    searches += _of_open_sessions(redact) if title or any(part.may_quote for part in parts) else ()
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


def _behind(tables: Sequence[pd.DataFrame], redact: Redact) -> Iterator[Searched]:
    """As `searches_behind`, with one search of each session for all tables."""
    own: dict[Origin, list[pd.DataFrame]] = {}
    stray: list[pd.DataFrame] = []
    for table in tables:
        origin = origin_of(table)
        for each in (origin.parts or [origin]) if origin else ():
            own.setdefault(each, []).append(table)
        stray += [] if origin else [table]
    for origin, named in own.items():
        yield from origin.search(_sessions_in(named + stray), redact)
    for origin in origins_in_use() if stray else ():
        # A log that is gone may have nothing to do with these tables.
        with suppress(TrajledgerError):
            yield from () if origin in own or origin.parts else origin.search(_sessions_in(stray), redact)


def _sessions_in(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A table without the column may be of any session."""
    columns = [table.get("session") for table in tables]
    named = [each.astype(str) for each in columns if isinstance(each, pd.Series)]
    return pd.concat(named).to_frame() if len(named) == len(tables) else pd.DataFrame()
