"""Turns what the user passed into the files to look at."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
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
from .._storage.scratch import ScratchFolder
from .._storage.spooled import Data, Spooled, is_content, is_list_of_logs, is_stream, is_whole_log, on_disk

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
        # Each archive by the folder that it was unpacked to.
        self.archives: dict[Path, Path] = {}
        self._named_archives: dict[Path, str] = {}
        self._scratch: dict[Path, ScratchFolder] = {}
        cleanup.callback(self._remove_scratch)
        self._unpacked, self._spooled, self.places = set[Path](), dict[Path, Spooled](), list[str]()
        places, given, missing = _places(source), list[str](), list[MissingLogError]()
        for each in places:
            if isinstance(each, Spooled):
                self._scratch[each.folder.path], self._spooled[each.folder.path] = each.folder, each
            given.append(str(each.path) if isinstance(each, Spooled) else each)
            self.places.append(each.label if isinstance(each, Spooled) else each)
        self._wanted = _wanted_ids(source) if given and not self._spooled else {}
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

    def origin(self, path: Path) -> tuple[Path, Path | None]:
        """The path itself, or its archive and its place in that."""
        folders = (path, *path.parents) if self.archives else ()
        folder = next((each for each in folders if each in self.archives), None)
        return (self.archives[folder], path.relative_to(folder)) if folder else (path, None)

    def scratch_at(self, path: Path) -> Path | None:
        """The temporary folder that it is in."""
        return next(filter(self._scratch.__contains__, (path, *path.parents) if self._scratch else ()), None)

    def spooled_at(self, path: Path) -> Spooled | None:
        return self._spooled.get(self.scratch_at(path) or path) if self._spooled else None

    def keep(self, paths: Iterable[Path]) -> list[ScratchFolder]:
        """The temporary folders that these are in, which then last as long as they are held."""
        return [self._scratch.pop(folder) for folder in set(map(self.scratch_at, paths)) if folder]

    def empty_archives(self, used: Iterable[Path]) -> list[Problem]:
        """Those that the user named, and that gave none of these."""
        seen = {self.origin(path)[0] for path in used} if self._named_archives else ()
        named = self._named_archives.items()
        return [Problem(str(it), None, f"{it} {no_log_in(kind)}") for it, kind in named if it not in seen]

    def shown(self, problem: Problem) -> Problem:
        file, cause = problem.file, problem.cause
        archive, member = self.origin(Path(file))
        if member is not None:
            folder = str(Path(file).parents[len(member.parts) - 1]) if member.parts else file
            file, cause = str(archive / member), cause.replace(folder, str(archive))
        if spooled := self.spooled_at(archive):
            path, label = spooled.path, spooled.label
            file = file.replace(str(path), path.name)
            cause = cause.replace(str(path), label[0].lower() + label[1:])
        return Problem(file, problem.position, cause)

    def _remove_scratch(self) -> None:
        for folder in self._scratch.values():
            folder.remove()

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
        if self.origin(path)[1] is not None:
            raise TrajledgerError(f"{path} is a {kind} file inside another archive. Unpack the outer one.")
        if path in self._unpacked:
            return
        if is_named or any(is_named_like_a_log(PurePath(name)) for name in member_names(path)):
            folder = unpacked(path)
            self._scratch[folder.path] = folder
            self._named_archives |= {path: kind} if is_named else {}
            self._unpacked.add(path)
            self.archives[folder.path] = path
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
    for each in given if isinstance(given, Iterable) and not is_one else [given]:
        # Not a named pipe, which may only lie among the logs and never be written to.
        if is_whole_log(each) or (is_stream(each) and str(each).startswith(_OPEN_PIPES)):
            places[_copied(each)] = None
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
