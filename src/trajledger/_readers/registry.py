"""Finds the reader for a path."""

import codecs
from collections.abc import Callable
from pathlib import Path

from .._errors import TrajledgerError
from .._model.text import parse_json
from .._storage.archive import Archive
from .._storage.files import is_zip, open_lines
from .._storage.lines import Damage, Lines, stamp_of
from .atif.reader import AtifReader
from .base import Address, Log, Reader
from .claude_code.reader import ClaudeCodeReader
from .codex.reader import CodexReader
from .dsh.reader import DshReader
from .head import head_of
from .ndjson.reader import NdjsonReader
from .otlp.reader import OtlpReader
from .sciencediscovery.reader import ScienceDiscoveryReader

# dsh looks into any folder for logs, so it comes after the readers that know a folder by its layout.
# Our export comes before ScienceDiscovery's, whose first line has the same type.
READERS: tuple[Reader, ...] = (
    NdjsonReader(),
    ScienceDiscoveryReader(),
    DshReader(),
    ClaudeCodeReader(),
    CodexReader(),
    OtlpReader(),
    AtifReader(),
)


def open_address(address: Address) -> Log:
    log = _first(lambda reader: reader.open_address(address))
    if log is None:
        raise TrajledgerError(
            "That URL is not a ScienceDiscovery trajectory (http://host/api/sessions/<id>/trajectory). "
            "Download any other log, and pass its path."
        )
    return log


def open_log(path: Path, session: str | None) -> Log:
    stamp_of(path)
    if path.is_dir():
        log = _first(lambda reader: reader.open_folder(path, session))
        cause = "is a folder with no session log in it"
    elif not path.is_file():
        log, cause = None, "is not a regular file"
    elif is_zip(path):
        archive = Archive(path)
        log = _first(lambda reader: reader.open_archive(archive, session))
        cause = "is a ZIP file with no session log in it"
    else:
        lines = open_lines(path)
        head = head_of(lines)
        log = _first(lambda reader: reader.open_file(path, lines, head, session))
        cause = "" if log else _why_unknown(lines, head)
    if log is None:
        formats = ", ".join(reader.name for reader in READERS)
        raise TrajledgerError(f"{path} {cause}. Pass a log of a format that trajledger reads: {formats}.")
    return log


def _first(attempt: Callable[[Reader], Log | None]) -> Log | None:
    return next((log for reader in READERS if (log := attempt(reader))), None)


def _why_unknown(lines: Lines, head: list[bytes]) -> str:
    if not head:
        first = next(lines.batches(0), None)
        return f"has no readable line: {first.cause}" if isinstance(first, Damage) else "is empty"
    if head[0].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "is UTF-16 text, not UTF-8 JSON: save it as UTF-8"
    if any(isinstance(parse_json(line), dict) for line in head):
        return "holds JSON lines of an unknown format"
    if head[0].lstrip().startswith((b"{", b"[")):
        return "does not start with a whole JSON object on one line: it is cut short, reformatted or unknown"
    return "is not UTF-8 JSON lines"
