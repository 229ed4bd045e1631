"""A redactor that knows every secret that a session gives away, wherever it does."""

from collections.abc import Callable, Sequence

from .._store.progress import progress_bar
from .._store.snapshot import Snapshot
from .._store.track import OnShare
from .redaction import Redact, Redactor, Secrets, checked_redact
from .secret_search import is_quick_to_search, secrets_of


def redactor_for(
    snapshot: Snapshot, redact: Redact, *others: Snapshot, on_share: OnShare | None = None
) -> Redactor:
    """The snapshots are whole ones. The first call for each searches all of it."""
    if (redact := checked_redact(redact)) is False:
        return Redactor(False)
    return Redactor(redact, secrets_with_progress((snapshot, *others), redact, on_share))


def secrets_with_progress(
    snapshots: Sequence[Snapshot], redact: Redact, on_share: OnShare | None = None
) -> Secrets:
    is_long = not all(is_quick_to_search(each, redact) for each in snapshots)
    with progress_bar("Searching for secrets", is_long and not on_share) as bar:
        return secrets_of(snapshots, redact, on_share or bar)


def label_mask(snapshot: Snapshot) -> Callable[[str], str]:
    """For charts. Of what they show, only a sub-agent's label is free text that is worth a search."""
    has_labels = any(agent.label for agent in snapshot.agents[1:])
    return (redactor_for(snapshot, True) if has_labels else Redactor()).text
