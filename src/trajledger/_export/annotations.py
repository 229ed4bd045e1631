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


def notes_in(excerpt: Excerpt, most: int | None = None) -> Iterator[Note]:
    """Those of its own records, and the others only where it is the whole session."""
    snapshot, filters = excerpt.snapshot, excerpt.layout.filters
    is_whole = not filters.narrows and filters.agent in (MAIN_AGENT, ALL_AGENTS)
    count = 0
    for said, keys, found in snapshot.annotations.placed(snapshot):
        kept = [key for key in keys if key in excerpt.keys]
        if count != most and (kept or (is_whole and not keys)):
            count += 1
            said = _redacted(said, excerpt.redactor)
            if kept:
                own = replace(said, keys=(kept[0],), until=kept[-1]) if said.until and kept[1:] else None
                said = own or replace(said, keys=tuple(kept), until=None)
            note = note_of(snapshot, Placed(said, kept, found))
            note.target.rows = [key for key in note.target.rows if key in excerpt.keys]
            note.about = _about(excerpt, kept[0]) if kept else None
            yield note


def _about(excerpt: Excerpt, key: str) -> str | None:
    found = excerpt.snapshot.locate(key)
    return (
        preview(about(excerpt.record(found, found.payload()))) if isinstance(found.entity, Record) else None
    )
