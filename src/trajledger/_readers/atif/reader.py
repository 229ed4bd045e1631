"""Recognises a v1 document, a v2 file or a v2 archive."""

from pathlib import Path

from ..._errors import TrajledgerError
from ..._storage.files import open_lines, peek_lines
from ..._storage.lines import Lines
from ..base import Listing, Reader
from ..choice import Choice, choose
from ..values import Json, fields, items
from .content import cwd_in
from .documents import STEPS, document_of, whole_document
from .fields import Fields, ignore
from .files import Files, is_archive
from .log import AtifLog
from .splitting import end_of, members
from .steps import Run
from .v1 import V1Reading, header_of, is_v1, references, session_id, version_of
from .v2 import V2Reading
from .v2_rows import Rows, is_v2

_V1_FIELDS = frozenset((
    "schema_version", "agent", "steps", "session_id", "trajectory_id", "notes", "final_metrics", "extra",
    "continued_trajectory_ref", "subagent_trajectories",
))  # fmt: skip


class AtifReader(Reader):
    format = "atif"
    name = "ATIF (v1.0 to v1.8, v2)"

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        files = Files(path)
        if is_archive(head) or is_v2(head):
            return _list_v2(
                files, Rows(files, files.unpack(open_lines(path)) if is_archive(head) else peek_lines(path))
            )
        if not _may_be_v1(head):
            return None
        data = files.content(peek_lines(path))
        found = (
            document_of(data)
            if b"trajectory_path" in data or b"continued_trajectory_ref" in data
            else _outline(data)
        )
        return [_list_v1(files, found)] if is_v1(found) else None

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> AtifLog | None:
        archived = is_archive(head)

        def load_v1(files: Files, lines: Lines) -> Run:
            found, rest = whole_document(files.content(lines))
            if not is_v1(found):
                raise TrajledgerError(f"{path} is no longer an ATIF v1 document. Open it again.")
            run = V1Reading(files, found, rest).run
            return choose([Choice(run, run.id, lines.name)], session, path)

        def load_v2(files: Files, lines: Lines) -> Run:
            nonlocal session
            rows = Rows(files, files.unpack(lines) if archived else lines)
            choices = [Choice(it.id, it.id, it.title or "", it.created) for it in _list_v2(files, rows)]
            name = choose(choices, session, path)
            # Another session may join a growing file. One that has no step yet may still change its id.
            session = name if any(each.folding.drafts for each in rows.sessions[name]) else session
            return V2Reading(files, rows, name).run

        if archived or is_v2(head):
            return AtifLog(Files(path), lines, load_v2)
        if _may_be_v1(head) and (
            is_v1(_outline(b"\n".join(head))) or is_v1(_outline(Files(path).content(lines)))
        ):
            return AtifLog(Files(path), lines, load_v1)
        return None


def _may_be_v1(head: list[bytes]) -> bool:
    """The version can lie beyond the head, as it does when the keys are sorted."""
    start = b"\n".join(head)
    if _V1_FIELDS.isdisjoint(members(start)):
        return False
    return end_of(start) is None or is_v1(_outline(start))


def _outline(data: bytes) -> Json:
    """Enough to tell its version and its start."""
    found = document_of(data, most_steps=1)
    return document_of(data) if version_of(found) and not is_v1(found) else found


def _list_v1(files: Files, found: Json) -> Listing:
    first = next(iter(items(found, STEPS)), None)
    named = (files.locate(reference, files.path) for reference in references(found) if reference)
    return Listing(
        path=files.path,
        id=session_id(header_of(found, ignore), files.path),
        includes=tuple(filter(None, named)),
        created=Fields(fields(first), ignore).time("timestamp"),
        cwd=cwd_in(found),
    )


def _list_v2(files: Files, rows: Rows) -> list[Listing]:
    listings = []
    for name, (root, *_) in rows.sessions.items():
        header = Fields(root.header.value | rows.session_headers[root.session], ignore)
        listings.append(
            Listing(
                path=files.path,
                id=name,
                session=name if len(rows.sessions) > 1 else None,
                created=header.time("start_time"),
                title=header.label("title"),
                cwd=cwd_in(header.value),
            )
        )
    return listings
