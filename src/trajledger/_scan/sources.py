"""Turns what the user passed into the files to look at."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePath
from typing import TypeAlias

from .._errors import MissingLogError, OptionError, TrajledgerError
from .._model.entities import Problem
from .._model.late import pd
from .._readers.registry import archive_kind_of, no_log_in, spooled_frame, unpacked
from .._readers.survey import Listed, is_named_like_a_log
from .._readers.walk import walk
from .._storage.archive import member_names
from .._storage.lines import stamp_of
from .._storage.paths import PathLike, expanded, is_path, is_pattern, resolved
from .._storage.spooled import Data, Spooled, is_content, is_list_of_logs, is_stream, is_whole_log, on_disk
from .scratch import Scratch

Source: TypeAlias = "PathLike | Iterable[PathLike] | pd.DataFrame | Data | Spooled"

_OPEN_PIPES = ("-", "/dev/", "/proc/")
_ARCHIVE_NAME = re.compile(r"\.(?:zip|tar|tar\.(?:gz|xz|bz2|zstd?)|tgz|txz|tbz2?|tzst)$", re.IGNORECASE)


def is_named_like_an_archive(path: Path) -> bool:
    return _ARCHIVE_NAME.search(path.name) is not None


class Sources:
    """Archives are unpacked and content is copied, until `cleanup` ends."""

    def __init__(self, source: Source, cleanup: ExitStack) -> None:
        # Each with whether the user named it, which makes it a problem if it is no log.
        self.files: dict[Path, bool] = {}
        self.stored: dict[Listed, None] = {}
        self.walked: set[Path] = set()
        self.problems: list[Problem] = []
        self.scratch = Scratch()
        cleanup.callback(self.scratch.remove_rest)
        # Those that were unpacked, each with its kind if the user named it.
        self._archives: dict[Path, str | None] = {}
        places, missing = _places(source), list[MissingLogError]()
        for each in (content := [each for each in places if isinstance(each, Spooled)]):
            self.scratch.add_content(each)
        given = [str(each.path) if isinstance(each, Spooled) else each for each in places]
        self.places = [each.label if isinstance(each, Spooled) else each for each in places]
        self._wanted = _wanted_ids(source) if given and not content else {}
        for text in given:
            try:
                self._add_given(text)
            except TrajledgerError as error:
                missing += [error] if isinstance(error, MissingLogError) else []
                self.problems.append(Problem(text, None, str(error)))
        if missing and len(missing) == len(given):
            raise missing[0]

    def wanted(self, found: Sequence[Listed]) -> set[Listed]:
        """A table's rows may name only some of the sessions that share a file, or a folder of slices."""
        rows = self._wanted

        def named_folder(listed: Listed) -> Path | None:
            path = listed.listing.path
            return next((up for up in path.parents if up in rows), None) if path not in rows else None

        folders = {each: named_folder(each) for each in found} if rows else {}
        with_ids = {up for each, up in folders.items() if up and each.listing.id in rows[up]}

        def is_wanted(listed: Listed) -> bool:
            listing = listed.listing
            if folders.get(listed) in with_ids:
                return any(listing.id in rows.get(up, ()) for up in listing.path.parents)
            return not listing.session or listing.id in rows.get(listing.path, [listing.id])

        return set(filter(is_wanted, found))

    def empty_archives(self, used: Iterable[Path]) -> list[Problem]:
        """Those that the user named, and that gave none of these."""
        seen = {self.scratch.origin(path)[0] for path in used} if self._archives else ()
        empty = ((path, kind) for path, kind in self._archives.items() if kind and path not in seen)
        return [Problem(str(path), None, f"{path} {no_log_in(kind)}") for path, kind in empty]

    def _add_given(self, text: str) -> None:
        if not is_pattern(text):
            stamp_of(path := resolved(text))
            self._add(path, is_named=True)
        elif matches := sorted(glob.glob(expanded(text), recursive=True)):  # noqa: PTH207
            for match in matches:
                self._add(resolved(match), is_named=False)
        else:
            raise MissingLogError(f"No file matches {text}. `**` stands for folders at any depth.")

    def _add(self, path: Path, is_named: bool) -> None:
        if path.is_dir():
            self._add_folder(path)
        elif path.is_file():
            self._add_file(path, is_named)
        elif is_named or is_named_like_a_log(path):
            self.problems.append(Problem(str(path), None, f"{path} is not a regular file"))

    def _add_folder(self, folder: Path) -> None:
        if folder in self.walked:
            return
        self.walked.add(folder)
        for found in walk(folder):
            if isinstance(found, Listed):
                self.stored[found] = None
            else:
                self._add_file(found, is_named=False)

    def _add_file(self, path: Path, is_named: bool) -> None:
        try:
            if (is_named or is_named_like_an_archive(path)) and (kind := archive_kind_of(path)):
                self._add_archive(path, kind, is_named)
            else:
                self.files[path] = is_named or self.files.get(path, False)
        except TrajledgerError as error:
            self.problems.append(Problem(str(path), None, str(error)))

    def _add_archive(self, path: Path, kind: str, is_named: bool) -> None:
        if self.scratch.origin(path)[1] is not None:
            raise TrajledgerError(f"{path} is a {kind} file inside another archive. Unpack the outer one.")
        if path in self._archives:
            return
        if is_named or any(is_named_like_a_log(PurePath(name)) for name in member_names(path)):
            self.scratch.add_archive(path, folder := unpacked(path))
            self._archives[path] = kind if is_named else None
            self._add_folder(folder.path)


def _places(source: Source) -> list[str | Spooled]:
    """What is no file is read from a copy."""
    if isinstance(source, pd.DataFrame | pd.Series) and (frame := spooled_frame(source)):
        return [frame]
    if isinstance(source, Spooled):
        return [source]
    if is_content(source) and not is_list_of_logs(source):
        return [_copied(source)]
    given: object = source["path"] if isinstance(source, pd.DataFrame) and "path" in source else source
    if isinstance(given, pd.DataFrame) and not len(given):
        return []
    is_one = isinstance(given, str | bytes | os.PathLike | pd.DataFrame)
    places: dict[str | Spooled, None] = {}
    for at, each in enumerate(given if isinstance(given, Iterable) and not is_one else [given]):
        # Not a named pipe, which may only lie among the logs and never be written to.
        if is_whole_log(each) or (str(each).startswith(_OPEN_PIPES) and is_stream(each)):
            place = _copied(each)
            if isinstance(place, Spooled) and is_whole_log(each):
                place = replace(place, label=f"Item {at} of the list")
            places[place] = None
            continue
        if not is_path(each):
            table = "a table without a path column or a column of conversations, such as `messages`"
            shown = table if isinstance(each, pd.DataFrame) else f"{each!r:.80}"
            raise OptionError(
                f"Pass a folder, a file, a glob, a list of those or discover()'s table, not {shown}."
            )
        text = os.fspath(each)
        if text.lower().startswith(("http://", "https://")):
            raise OptionError("A scan reads only files. Pass a URL to tl.open.")
        places[text] = None
    return list(places)


def _copied(content: object) -> str | Spooled:
    place = on_disk(content)
    return place if isinstance(place, Spooled) else str(place)


def _wanted_ids(source: Source) -> dict[Path, set[str]]:
    wanted: dict[Path, set[str]] = {}
    if isinstance(source, pd.DataFrame):
        ids = source.get("id", source.get("session"))
        for path, name in () if ids is None else zip(source["path"], ids, strict=True):
            wanted.setdefault(resolved(path), set()).add(name)
    return wanted
