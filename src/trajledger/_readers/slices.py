"""Joins the slices and growing copies of one session, which checkpoint tools and backups leave.

Files of one format and id are one session where they agree over the entries that they share, or where one
begins in the middle of a conversation. Any others only share an id, as trials of one task may. What
a program printed is one run, and the runs that resume a session follow each other.
"""

import math
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path

from .._errors import TrajledgerError
from .._storage.files import is_inside, open_lines, peek_lines
from .._storage.glued import is_entry, split_entries
from .._storage.lines import MAX_LINE_BYTES, Lines, open_bytes, stamp_of
from .._storage.scratch import ScratchFolder
from .._storage.unpacked import UnpackedLines
from .survey import Listed

# How formats whose entries form a chain name the one before.
_LINK = re.compile(rb'"parent(?:Uuid|Id)"\s*:\s*(null|")')
_LINK_OVER_A_COMPACTION = re.compile(rb'"logicalParentUuid"\s*:\s*"')
_MOST_LINES_BEFORE_A_LINK = 500
# A tool that masks secrets may change a few entries from one copy to the next.
_LEAST_AGREEMENT = 0.9
_MOST_ALIGNMENTS = 16


@dataclass
class _File:
    path: Path
    # A hash of each line.
    entries: list[int]
    begins_midway: bool
    is_run: bool = False
    # Its place among runs that begin at no known time.
    order: tuple[float, ...] = ()


@dataclass
class _Chain:
    entries: list[int] = field(default_factory=list)
    files: list[_File] = field(default_factory=list)
    # The files that added something, each with the numbers of those lines.
    added: dict[Path, Sequence[int]] = field(default_factory=dict)

    def new_in(self, file: _File) -> Sequence[int] | None:
        """The lines of a file that lie past the end. None unless it begins within the chain, and agrees."""
        starts = (at for at, entry in enumerate(self.entries) if entry == file.entries[0])
        for start in islice(starts, _MOST_ALIGNMENTS):
            same = [a == b for a, b in zip(self.entries[start:], file.entries, strict=False)]
            if all(same) or (same[-1] and not file.is_run and sum(same) >= _LEAST_AGREEMENT * len(same)):
                return range(len(same), len(file.entries))
        return None

    def unseen_in(self, file: _File) -> Sequence[int]:
        seen = set(self.entries)
        seen = seen if file.entries[0] in seen and not file.is_run else set()
        return [at for at, entry in enumerate(file.entries) if entry not in seen]

    def add(self, file: _File, lines: Sequence[int]) -> None:
        if lines and len(self.entries) + len(lines) == len(file.entries) and lines[0] == len(self.entries):
            # A fuller copy of everything so far.
            self.entries, self.added, lines = [], {}, range(len(file.entries))
        self.files.append(file)
        self.entries += [file.entries[at] for at in lines]
        self.added |= {file.path: lines} if lines else {}


@dataclass
class Group:
    sessions: list[Listed]
    # The logs of their sub-agents.
    children: list[Path]

    def beside(self, path: Path) -> set[Path]:
        """The sub-agents that lie with one of its files, from that file's folder."""
        return self._by_folder[path.parent]

    @cached_property
    def _by_folder(self) -> dict[Path, set[Path]]:
        found = {each.file.parent: set[Path]() for each in self.sessions if each.file}
        for child in self.children:
            if folder := next(filter(found.__contains__, child.parents), None):
                # A copy may be compressed.
                found[folder].add(child.relative_to(folder).with_name(child.name.partition(".jsonl")[0]))
        return found


def groups_of(sessions: Iterable[Listed]) -> list[Group]:
    """Those that may be slices of one session are in one group, and every other is alone."""
    groups, children = dict[object, list[Listed]](), dict[tuple[str, str], list[Path]]()
    for each in sessions:
        if each.file and each.listing.parent:
            children.setdefault((each.format, each.listing.parent), []).append(each.file)
        listing = each.listing
        is_whole_file = each.file and not (listing.session or listing.parent or listing.includes)
        groups.setdefault((each.format, listing.id, listing.rank) if is_whole_file else each, []).append(each)
    return [Group(each, children.get((each[0].format, each[0].listing.id), [])) for each in groups.values()]


def sessions_in(group: Group) -> list[list[Listed]]:
    """The sessions in a group's files. One that several files hold in full is listed with each of them."""
    if len(members := group.sessions) == 1 or len(members := _without_beginnings(group)) == 1:
        return [members]
    listed = {each.file: each for each in members if each.file}
    kind = members[0].listing
    files = [file for path in listed if (file := _read(path, kind.is_abridged, kind.growing_number))]
    files.sort(key=lambda file: (listed[file.path].listing.created or 0, file.order, -len(file.entries)))
    sessions = []
    for chain in _chains(files):
        whole = [file.path for file in chain.files if file.entries == chain.entries]
        paths = [max(whole, key=lambda path: len(group.beside(path)))] if whole else [*chain.added]
        had = set[Path]().union(*map(group.beside, paths))
        more = [file.path for file in chain.files if group.beside(file.path) - had]
        if whole and not more:
            sessions.append([listed[path] for path in whole])
        else:
            first, last = listed[paths[0]], listed[paths[-1]]
            listing = replace(last.listing, created=first.listing.created, title=first.listing.title)
            # These add only sub-agents, and the session still ends in its last file.
            paths += [*more, paths[-1]] if more else []
            sessions.append([replace(last, listing=listing, slices=tuple(paths))])
    compared = {file.path for file in files}
    return [*sessions, *([each] for each in members if each.file not in compared)]


def joined_lines(slices: Sequence[Path], are_runs: bool = False) -> Lines:
    """Each entry once and in order, under the name of the last file."""
    chain = _Chain()
    for file in filter(None, (_read(path, are_runs) for path in slices)):
        new = chain.new_in(file)
        chain.add(file, chain.unseen_in(file) if new is None else new)

    def content() -> Iterator[bytes]:
        for path, numbers in chain.added.items():
            lines, wanted = _lines(open_lines(path), are_runs), set(numbers)
            # What is half written at the very end is still to be reported.
            end = numbers[-1] if path == slices[-1] else float("inf")
            yield from (line + b"\n" for at, line in enumerate(lines) if at in wanted or at > end)

    size = sum(stamp_of(path).size for path in slices)
    return UnpackedLines(slices[-1], str(slices[-1]), content(), size)


def gathered(slices: Sequence[Path], beside: Sequence[set[Path]], joined: Lines) -> ScratchFolder:
    """One folder with the joined log and the sub-agents of every slice, each in its largest copy.

    A folder that holds sub-agents is taken whole, for what else the session keeps there.
    """
    copies: dict[Path, list[Path]] = {}
    for path, files in zip(slices, beside, strict=True):
        for top in {path.parent / file.parts[0] for file in files}:
            for file in (top, *top.rglob("*")):
                if file.is_file() and is_inside(file, path.parent):
                    copies.setdefault(file.relative_to(path.parent), []).append(file)
    copies[Path(slices[-1].name)] = [joined.path]
    folder = ScratchFolder("slices")
    for name, found in copies.items():
        largest = max(found, key=lambda file: stamp_of(file).size)
        with folder.writing(name.as_posix()) as copy, open_bytes(largest) as content:
            shutil.copyfileobj(content, copy)
    return folder


def _without_beginnings(group: Group) -> list[Listed]:
    """Most copies are the start of the largest, byte for byte, which is far quicker to tell."""
    try:
        files = [each.file for each in group.sessions if each.file]
        *rest, largest = sorted(files, key=lambda it: stamp_of(it).size)
        beginnings = {
            it for it in rest if group.beside(it) <= group.beside(largest) and _goes_on(largest, it)
        }
        return [each for each in group.sessions if each.file not in beginnings]
    except TrajledgerError:
        return group.sessions


def _goes_on(path: Path, start: Path) -> bool:
    """Whether a file has all of another, and then a whole entry more."""
    with open_bytes(path) as file, open_bytes(start) as shorter:
        if any(piece != file.read(len(piece)) for piece in iter(partial(shorter.read, 2**17), b"")):
            return False
        return any(is_entry(file.readline(MAX_LINE_BYTES)) for _ in range(2))


def _chains(files: Sequence[_File]) -> list[_Chain]:
    chains: list[_Chain] = []
    for file in files:
        for chain in chains:
            if (new := chain.new_in(file)) is not None:
                chain.add(file, new)
                break
        else:
            if not (chains and (file.begins_midway or file.is_run)):
                chains.append(_Chain())
            chains[-1].add(file, chains[-1].unseen_in(file))
    return chains


def _read(path: Path, is_run: bool, growing_number: bytes | None = None) -> _File | None:
    """None for what is no log with an entry in each line. Reading it by itself will tell any problem."""
    entries, opening, last = list[int](), list[bytes](), b""
    place = math.inf
    try:
        for last in _lines(peek_lines(path), is_run):
            if not entries and not (is_run or _ends_whole(last)):
                return None
            if growing_number and (found := re.search(growing_number, last)):
                place = int(found[1])
            if len(entries) < _MOST_LINES_BEFORE_A_LINK and not opening and _LINK.search(last):
                opening.append(last)
            entries.append(hash(last))
    except TrajledgerError:
        return None
    if not entries:
        return None
    if is_run:
        # It may end in other output, and only a last entry can be half written.
        is_torn = last.startswith(b"{") and not _ends_whole(last) and len(entries) > 1
        return _File(path, entries[: len(entries) - is_torn], False, True, (place, path.stat().st_mtime))
    is_midway = any(_LINK.findall(it)[0] != b"null" or _LINK_OVER_A_COMPACTION.search(it) for it in opening)
    return _File(path, entries if _ends_whole(last) else entries[:-1], is_midway)


def _lines(lines: Lines, is_run: bool = False) -> Iterator[bytes]:
    found = filter(None, (line.strip() for _, line in lines.read()))
    for line in islice(found, 1):
        # A run's result may be one indented document.
        yield b"".join([line, *found]) if is_run and line == b"{" else line
    yield from found


def _ends_whole(line: bytes) -> bool:
    return is_entry(split_entries(line)[-1][1])
