"""Annotations as an export holds them."""

from collections.abc import Iterator

from msgspec.structs import replace

from .._model.annotations import Annotation
from .._model.entities import MAIN_AGENT, Record
from .._model.text import preview
from .._store.annotations.book import Placed, login_name
from .._store.snapshot import Snapshot
from .._view.notes import about, note_of
from .._view.protocol.notes import Note
from .._view.state import ALL_AGENTS
from .excerpt import Excerpt
from .redaction import Personal, Redactor


def shared_author(author: str | None, redactor: Redactor) -> str | None:
    """A login name is the name of a home folder."""
    hides_login = Personal.HOME_FOLDERS in redactor.personal
    return None if hides_login and author == login_name() else redactor.text(author)


def _redacted(said: Annotation, redactor: Redactor) -> Annotation:
    label, note = redactor.text(said.label), redactor.text(said.note)
    return replace(said, label=label, note=note, author=shared_author(said.author, redactor))


def all_annotations(snapshot: Snapshot, redactor: Redactor) -> list[Placed]:
    placed = snapshot.annotations.placed(snapshot)
    return [each._replace(annotation=_redacted(each.annotation, redactor)) for each in placed]


def notes_in(excerpt: Excerpt) -> Iterator[Note]:
    """Those of its own records, and the others only where it is the whole session."""
    snapshot, filters = excerpt.snapshot, excerpt.layout.filters
    is_whole = not filters.narrows and filters.agent in (MAIN_AGENT, ALL_AGENTS)
    for said, keys, found in snapshot.annotations.placed(snapshot):
        kept = [key for key in keys if key in excerpt.keys]
        if kept or (is_whole and not keys):
            safe = _narrowed(_redacted(said, excerpt.redactor), kept)
            note = note_of(snapshot, Placed(safe, kept, found))
            note.target.rows = [key for key in note.target.rows if key in excerpt.keys]
            note.about = _about(excerpt, kept[0]) if kept else None
            yield note


def _narrowed(said: Annotation, kept: list[str]) -> Annotation:
    if said.until and len(kept) > 1:
        return replace(said, keys=(kept[0],), until=kept[-1])
    return replace(said, keys=tuple(kept), until=None) if kept else said


def _about(excerpt: Excerpt, key: str) -> str | None:
    found = excerpt.snapshot.locate(key)
    return (
        preview(about(excerpt.record(found, found.payload()))) if isinstance(found.entity, Record) else None
    )
