"""Which entries of crowded folders a session's reader has to see. See `_storage/folder_filter.py`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .._model.text import digest
from .._readers.survey import Listed, Survey
from .._storage.dependencies import not_noting
from .._storage.files import entries_of
from .._storage.folder_filter import FolderFilter, filtering_folders
from .._storage.paths import common_path
from .sources import Sources

_Name = tuple[str, str | None]


class Found(NamedTuple):
    listed: Listed
    # As readers name it. The listing's own path may be a folder.
    file: str
    mentions: tuple[str, ...] = ()


@dataclass
class Crowds:
    # For each folder with sessions below it, the entries that the scan knows nothing about.
    unseen: Mapping[str, Sequence[str]]
    _listed: dict[str, dict[str, os.DirEntry[str]]] = field(default_factory=dict)

    def __getstate__(self) -> object:
        return {"unseen": self.unseen, "_listed": {}}

    def name_of(self, sessions: Sequence[Listed], relatives: Iterable[str]) -> str:
        """All that their reader is shown, in the place of the folders' own listings."""
        own = sorted(relatives)
        return repr((sessions, own, self._surroundings))

    @cached_property
    def _surroundings(self) -> int:
        """A folder that is not filtered is noted when it is listed, so it counts where the filter ends."""
        top = min(self.unseen, key=len, default=None)
        return digest(repr((top, sorted(each for each in self.unseen.items() if each[1]))))

    def showing(self, paths: Iterable[str]) -> FolderFilter:
        own: dict[str, set[str]] = {}
        for path in paths:
            for folder, name in _steps_up(path):
                own.setdefault(folder, set()).add(name)

        def entries(folder: Path) -> list[os.DirEntry[str]] | None:
            if (key := str(folder)) not in self.unseen:
                return None
            if key not in self._listed:
                with filtering_folders(None), not_noting():
                    self._listed[key] = {entry.name: entry for entry in entries_of(folder)}
            listed = self._listed[key]
            return [listed[name] for name in sorted({*self.unseen[key], *own.get(key, ())}) if name in listed]

        return entries


class Relatives:
    def __init__(self, found: Sequence[Found]) -> None:
        self._found = found
        self._named: dict[_Name, list[Found]] = {}
        self._below: dict[_Name, list[Found]] = {}
        for each in found:
            listed = each.listed
            self._named.setdefault((listed.format, listed.listing.id), []).append(each)
            self._below.setdefault((listed.format, listed.listing.parent), []).append(each)

    def paths_of(self, session: Found) -> set[str]:
        """Its own files, its sub-agents' to any depth, and those of the sessions that any of them names."""
        kind, family, expanded = session.listed.format, [session], set[str]()
        paths = set[str]()
        for member in family:
            listing = member.listed.listing
            if listing.id not in expanded:
                expanded.add(listing.id)
                family += self._below.get((kind, listing.id), ())
                # Only a format with ranks spreads one session over files with the same id.
                family += self._named[kind, listing.id] if listing.rank else ()
            others = {*member.mentions, listing.parent} - expanded
            paths.update(each.file for name in others for each in self._named.get((kind, name), ()))
            paths.update([member.file, *map(str, listing.includes)])
        # A sub-agent that is read alone may have started its siblings.
        parent = session.listed.listing.parent
        return paths.union(each.file for each in (self._below[kind, parent] if parent else ()))

    def crowds(self, sources: Sources) -> dict[str, Sequence[str]]:
        roots = Survey([each.listed for each in self._found]).roots()
        own = {str(each.listed.listing.path) for each in self._found}
        below = Counter(
            up for path in {str(each.listing.path) for each in roots} for up, _ in _steps_up(path)
        )
        above = {up for path in own for up, _ in _steps_up(path)}
        seen, walked = own | set(map(str, sources.files)), set(map(str, sources.walked))
        unseen: dict[str, Sequence[str]] = {}
        top = common_path(own)
        # The deepest first: a folder is known once all its entries are.
        for folder in sorted((each for each in above - own if each.startswith(top)), key=len, reverse=True):
            if folder in walked or any(up in walked for up, _ in _steps_up(folder)):
                unseen[folder] = ()
            else:
                unseen[folder] = [entry.name for entry in entries_of(Path(folder)) if entry.path not in seen]
            if not unseen[folder]:
                seen.add(folder)
        return {folder: names for folder, names in unseen.items() if below[folder]}


def _steps_up(path: str) -> Iterator[tuple[str, str]]:
    """Each folder above, with the name in it that leads to `path`."""
    while (step := os.path.split(path))[1]:
        yield step
        path = step[0]
