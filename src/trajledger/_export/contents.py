"""Counts what an export would hold, without writing it: its records, the session's, and the masked values."""

from .._store.snapshot import Snapshot
from .._store.track import OnShare
from .._view.layout import Layout
from .._view.protocol.exports import MaskedCount
from .annotations import notes_in
from .excerpt import Excerpt
from .redaction import Redact, Redactor
from .redaction.patterns import extras_of
from .secret_search import everything_in, secrets_of

Contents = tuple[int, int, list[MaskedCount] | None]


def of_view(layout: Layout, redact: Redact, on_share: OnShare) -> Contents:
    secrets = (
        {} if redact is False else secrets_of([layout.snapshot], redact, lambda share: on_share(share / 2))
    )
    excerpt = Excerpt(layout, Redactor(redact, secrets))
    # The redactor counts what passes through it.
    _ = excerpt.title(), excerpt.filters(), excerpt.problems(), excerpt.session, excerpt.agents
    list(notes_in(excerpt))
    if secrets or extras_of(redact).personal:
        for found in excerpt.entities(lambda share: on_share(0.5 + share / 2)):
            excerpt.item(found)
    return layout.totals.records, layout.snapshot.row_count, _counts(excerpt.redactor)


def of_session(snapshot: Snapshot, redact: Redact, on_share: OnShare) -> Contents:
    """With its source events, an export of everything holds what a search of everything finds."""
    redactor = Redactor(redact)
    if redact is not False:
        redactor.found.update(everything_in([snapshot], extras_of(redact), on_share))
    return snapshot.row_count, snapshot.row_count, _counts(redactor)


def _counts(redactor: Redactor) -> list[MaskedCount] | None:
    return None if redactor.masked is None else [MaskedCount(*each) for each in redactor.masked_kinds.items()]
