"""The Export menu's calls: a file is written in the kernel, and the browser fetches it in parts."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .._model.masks import PersonalKind
from .._storage.scratch import scratch_file
from .._store.track import OnShare
from .._view.answers import Answers
from .._view.controller import Controller, Display
from .._view.protocol.exports import (
    ExportCall,
    Exported,
    ExportEndCall,
    ExportPartCall,
    ExportPreview,
    ExportPreviewCall,
)
from .._view.protocol.frame import Progress
from .contents import of_session, of_view
from .excerpt import Excerpt
from .markdown import markdown_of
from .ndjson import write_ndjson
from .redaction import Personal, Redact, Redactor
from .redaction.patterns import extras_of
from .report import ReportOptions, write_report
from .session_redactor import redactor_for

_PART_BYTES = 3 * 2**19
_SUFFIXES = {"html": "html", "markdown": "md", "ndjson": "ndjson"}


class _Cancelled(Exception):
    pass


class _Download:
    """Owns its temporary file."""

    path: Path


class AnswersWithExports(Answers):
    def __init__(self, controller: Controller, display: Display, redact: Redact) -> None:
        super().__init__(controller, display)
        self._redact = redact
        self._downloads: dict[str, _Download] = {}
        # The cancel can overtake the thread that is to do the work.
        self._ended: set[str] = set()

    def export_preview(self, call: ExportPreviewCall) -> ExportPreview | None:
        with self._working(call.id) as on_share:
            snapshot, redact = self._controller.store.whole(lambda _: on_share(0)), self._with(call.also)
            always = [each.kind for each in extras_of(self._redact).personal]
            if call.scope == "session":
                return ExportPreview(*of_session(snapshot, redact, on_share), always)
            return ExportPreview(*of_view(self._controller.current_layout(), redact, on_share), always)
        return None

    def export(self, call: ExportCall) -> Exported | None:
        with self._working(call.id) as on_share:
            snapshot, download = self._controller.store.whole(lambda _: on_share(0)), _Download()
            redactor = redactor_for(snapshot, self._with(call.also), on_share=lambda _: on_share(0))
            with scratch_file(download) as (download.path, file):
                self._write(call, file, redactor, on_share)
                on_share(1)
            self._downloads[call.id] = download
            name = re.sub(r"[^\w-]+", "-", redactor.text(snapshot.log.id))[:60].strip("-") or "session"
            size = download.path.stat().st_size
            return Exported(f"{name}.{_SUFFIXES[call.format]}", size, redactor.masked)
        return None

    def export_part(self, call: ExportPartCall) -> str:
        with self._downloads[call.id].path.open("rb") as file:
            file.seek(call.offset)
            return base64.b64encode(file.read(_PART_BYTES)).decode()

    def export_end(self, call: ExportEndCall) -> None:
        self._ended.add(call.id)
        self._downloads.pop(call.id, None)

    @contextmanager
    def _working(self, call: str) -> Iterator[OnShare]:
        """Shows the progress of a block, and leaves it when the browser cancels."""

        def on_share(share: float) -> None:
            if call in self._ended:
                raise _Cancelled
            self._display.show_progress(Progress("export", share))

        try:
            with suppress(_Cancelled):
                yield on_share
        finally:
            self._display.show_progress(None)

    def _with(self, also: list[PersonalKind]) -> Redact:
        patterns, personal = extras_of(self._redact)
        return [*patterns, *personal, *map(Personal, also)] if also else self._redact

    def _write(self, call: ExportCall, file: BinaryIO, redactor: Redactor, on_share: OnShare) -> None:
        if call.format == "ndjson":
            write_ndjson(self._controller.store.whole(), file, redactor, on_share)
            return
        excerpt = Excerpt(self._controller.current_layout(), redactor, self._controller.analysis)
        if call.format == "html":
            write_report(excerpt, self._controller.state, ReportOptions(), file, on_share)
        else:
            file.write(markdown_of(excerpt, None, None, None, on_share).encode())
