"""Finds the samples of a `.eval` or `.json` log. Each sample and epoch is a session."""

import os
import re
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Raw

from ..._errors import TrajledgerError
from ..._model.times import iso_milliseconds
from ..._storage.archive import members_of, read_member
from ..._storage.files import is_zip, open_lines, peek_lines
from ..._storage.lines import Lines, Stamp, stamp_of
from ..._storage.plain import PlainLines
from ..base import Listing, Reader, Reading
from ..choice import Choice, choose
from ..core.pictures import Pictures
from ..raw_values import document_in, raws, value_of
from ..stamps import stamp_or_none
from ..values import Json, count, fields, items, text
from .agents import read_sample
from .sample import Sample

_HEADERS = ("header.json", "_journal/start.json")
_MEMBER = re.compile(r"samples/(.+_epoch_\d+)(\.json|/sample\.json)", re.DOTALL)
_FILE_NAME = re.compile(r"\.eval$|^\d{4}-\d\d-\d\dT[^_]+_.+_\w+\.json$")
_HAS_EVAL = re.compile(rb'\s*\{(?:\s*"(?:samples|reductions)"|.{0,4096}"eval"\s*:\s*\{)', re.DOTALL)
_OPENING = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status"')
# No string holds a line's end. This spares a large document the slow, general repair.
_LAST_NAN = re.compile(rb"NaN(?=,?\r?\n)")


class _Evaluation(NamedTuple):
    stamp: Stamp
    header: Json
    # The way to each sample's JSON.
    samples: dict[str, Callable[[], bytes]]

    @property
    def loss(self) -> str | None:
        """One that ran to its end may have skipped samples on purpose."""
        run, status = self.header["eval"], text(self.header, "status")
        planned = (count(run, "dataset", "sample_count") or 0) * (count(run, "config", "epochs") or 1)
        if status == "success" or planned <= len(self.samples):
            return None
        why = {"cancelled": "was cancelled", "error": "failed"}.get(status or "", "was killed, or still runs")
        return f"the log lacks {planned - len(self.samples):,} of {planned:,} samples: the evaluation {why}"


def _header_in(parts: dict[str, Raw]) -> Json | None:
    """With a count for the list of all ids, as each sample shows it."""
    header = {name: value_of(raw) for name, raw in parts.items() if name in ("status", "eval", "plan")}
    dataset, config = fields(header, "eval", "dataset"), fields(header, "eval", "config")
    size = count(dataset, "samples") or 0
    # Early releases have only the whole dataset's size, which tells nothing of a part.
    is_part = config.get("sample_id") is not None or items(config, "limit")
    dataset["sample_count"] = len(items(dataset.pop("sample_ids", None))) or (
        None if is_part else min(size, count(config, "limit") or size)
    )
    return header if text(header, "eval", "task") and text(header, "eval", "model") else None


@lru_cache(maxsize=4)
def _zipped(path: Path, stamp: Stamp) -> _Evaluation | None:
    """Only the index and the header are read, and kept for the next sample."""
    members = members_of(path)
    headers = (read_member(path, members[name]) for name in _HEADERS if name in members)
    if not (header := next(filter(None, (_header_in(document_in(it) or {}) for it in headers)), None)):
        return None
    samples: dict[str, Callable[[], bytes]] = {}
    for name, member in members.items():
        if found := _MEMBER.fullmatch(name):
            is_whole = found[2] == ".json"
            samples[found[1]] = partial(read_member, path, member) if is_whole else partial(_chunked, path)
    return _Evaluation(stamp, header, samples)


def _chunked(path: Path) -> bytes:
    raise TrajledgerError(f"{path} holds a sample in Inspect's chunked layout, which is not supported.")


def _document(path: Path, lines: Lines) -> _Evaluation | None:
    stamp = stamp_of(path)
    content = _LAST_NAN.sub(b"null", lines.content())
    if (parts := document_in(content)) is None and _OPENING.match(content):
        raise TrajledgerError(f"{path} is an Inspect log that is cut short or damaged. Copy it again.")
    if not (parts and "version" in parts and (header := _header_in(parts))):
        return None
    samples: dict[str, Callable[[], bytes]] = {}
    for number, raw in enumerate(raws(parts.get("samples"))):
        named = document_in(raw) or {}
        own, epoch = value_of(named.get("id")), count(value_of(named.get("epoch"))) or 1
        samples[f"{number + 1 if own is None else own}_epoch_{epoch}"] = partial(bytes, raw)
    return _Evaluation(stamp, header, samples)


def _evaluation(path: Path, head: list[bytes], lines: Callable[[], Lines]) -> _Evaluation | None:
    if head[0].startswith(b"PK"):
        found = _zipped(path.absolute(), stamp_of(path)) if is_zip(path) else None
    else:
        found = _document(path, lines()) if _HAS_EVAL.match(b"".join(it[:4200] for it in head)) else None
    if found and not found.samples:
        is_running = text(found.header, "status") in (None, "started")
        advice = "Open it again once one has finished." if is_running else "Pass another log."
        raise TrajledgerError(f"{path} is an Inspect log without the samples that trajledger reads. {advice}")
    return found


def _read_anew(path: Path) -> _Evaluation | None:
    return _zipped(path.absolute(), stamp_of(path)) if is_zip(path) else _document(path, open_lines(path))


class SampleLog:
    poll_seconds = 2.0

    def __init__(self, path: Path, name: str, evaluation: _Evaluation) -> None:
        self.id, self.name, self._path = name, str(path), path
        self._stamp, self._header, self._loss = evaluation.stamp, evaluation.header, evaluation.loss
        self._load: Callable[[], bytes] | None = evaluation.samples[name]
        self._digest: int | None = None
        self._pictures = Pictures()
        self.image = self._pictures.bytes_of

    def read(self) -> Reading | None:
        """A sample changes when it is scored or run again. While the file is being written, it stays."""
        try:
            if (stamp_or_none(self._path) or self._stamp) != self._stamp and (new := _read_anew(self._path)):
                self._stamp, self._header, self._loss = new.stamp, new.header, new.loss
                self._load = new.samples.get(self.id, self._load)
            content = self._load and self._load()
        except TrajledgerError:
            if self._digest is None:
                raise
            return None
        reading = None
        if content is not None and (digest := hash((content, self._loss))) != self._digest:
            sample = Sample(self.id, content, self._header)
            reading, self._digest = read_sample(sample, self.name, self._pictures, self._loss), digest
        self._load = None
        return reading

    def holds(self, path: Path) -> bool:
        return False


class InspectReader(Reader):
    format = "inspect"
    name = "Inspect AI"

    def usual_folders(self) -> list[Path]:
        if named := os.environ.get("INSPECT_LOG_DIR"):
            return [Path(named).expanduser()]
        # Many projects have such a folder for other things.
        is_ours = any(_FILE_NAME.search(name) for _, _, names in os.walk("logs") for name in names)
        return [Path("logs")] * is_ours

    def owns_zip(self, path: Path) -> bool:
        # The first member's name nearly always tells, and spares a cached scan the index.
        is_plain = PlainLines(path).start()[30:].startswith(_HEADERS[1].encode())
        return is_plain or _zipped(path.absolute(), stamp_of(path)) is not None

    def list_file(self, path: Path, head: list[bytes]) -> list[Listing] | None:
        if not (head and (found := _evaluation(path, head, lambda: peek_lines(path)))):
            return None
        title, created = _title_and_time(found)
        return [Listing(path=path, id=it, session=it, title=title, created=created) for it in found.samples]

    def open_every(self, path: Path) -> dict[str, SampleLog]:
        found = _read_anew(path)
        return {name: SampleLog(path, name, found) for name in found.samples} if found else {}

    def open_file(self, path: Path, lines: Lines, head: list[bytes], session: str | None) -> SampleLog | None:
        if not (head and (found := _evaluation(path, head, lambda: lines))):
            return None
        if session is None or session not in found.samples:
            title, _ = _title_and_time(found)
            session = choose([Choice(it, it, title) for it in found.samples], session, path, by_name=True)
        return SampleLog(path, session, found)


def _title_and_time(found: _Evaluation) -> tuple[str, float | None]:
    run = found.header["eval"]
    return f"{run['task']} ({run['model']})", iso_milliseconds(run.get("created"))
