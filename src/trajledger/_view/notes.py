"""A session's annotations as the browser gets them, and its calls about them."""

from collections.abc import Sequence

from .._errors import OptionError
from .._model.entities import Record
from .._store.annotations.book import Change, Placed, default_author
from .._store.annotations.targets import canonical, covered
from .._store.snapshot import Snapshot
from .layout import Layout
from .protocol.notes import AnnotateCall, Note, Notes, NoteTarget, TargetCall, Writing
from .strips import mark_of

_MOST_LABELS = 200
_ABOUT_CHARS = 80


def note_of(snapshot: Snapshot, placed: Placed) -> Note:
    """Without its marks, and with no text of the log."""
    said, found = placed.annotation, list(map(snapshot.locate, placed.keys[:1]))
    rows = list(placed.keys) if said.until else rows_of(snapshot, placed.keys)
    return Note(
        id=said.id,
        target=NoteTarget(list(said.keys), said.until, rows),
        label=said.label,
        note=said.note,
        author=said.author,
        time=said.time,
        found=placed.found,
        kind=next((getattr(each.entity, "kind", "request") for each in found), None),
        about=None,
        marks=[],
    )


def rows_of(snapshot: Snapshot, keys: Sequence[str]) -> list[str]:
    """A request takes no row, so its reply bears the mark."""
    results = (getattr(snapshot.locate(key).entity, "result", None) for key in keys)
    return list(dict.fromkeys([*keys, *filter(None, results)]))


def about(record: Record) -> str:
    words = (record.name, record.target) if record.target else (record.name, record.preview)
    return " ".join(filter(None, words))


class NoteBoard:
    """What one view shows of them."""

    def __init__(self) -> None:
        self._shown: list[Placed] | None = None

    def changed(self, snapshot: Snapshot) -> Notes | None:
        book = snapshot.annotations
        if (placed := book.placed(snapshot)) is self._shown:
            return None
        self._shown = placed
        writing = Writing(
            author=default_author(),
            labels=book.file.labels()[:_MOST_LABELS],
            file=str(book.file.path).encode(errors="replace").decode(),
            session=book.recogniser(snapshot).tag,
        )
        return Notes([_live(snapshot, each) for each in placed], writing)


def _live(snapshot: Snapshot, placed: Placed) -> Note:
    note = note_of(snapshot, placed)
    keys = [*placed.keys[:1], *placed.keys[-1:]] if note.target.until else placed.keys
    found = list(map(snapshot.locate, keys))
    note.marks = list(filter(None, map(mark_of, found)))
    note.about = (
        about(found[0].entity)[:_ABOUT_CHARS] if found and isinstance(found[0].entity, Record) else None
    )
    return note


def target_of(layout: Layout, call: TargetCall) -> NoteTarget:
    snapshot = layout.snapshot
    if call.ends:
        target = canonical(snapshot, ((call.ends[0],), call.ends[-1]))
    elif count := layout.totals.records:
        target = canonical(snapshot, (tuple(layout.kept_record(rank).key for rank in range(count)), None))
    else:
        raise OptionError("The filters leave no record.")
    return NoteTarget(list(target[0]), target[1], covered(snapshot, target))


def save(snapshot: Snapshot, call: AnnotateCall) -> str | None:
    book, replaces = snapshot.annotations, [call.replaces] if call.replaces else []
    change = Change((tuple(call.keys), call.until), call.label, call.note, default_author(), replaces)
    return book.edit(snapshot, change)
