"""Lists the files, and then reads sessions until every log is part of one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, suppress
from functools import partial
from heapq import nlargest
from pathlib import Path

from .._model.entities import Problem
from .._readers.base import Reader
from .._readers.built_in import is_built_in
from .._readers.listing import Contents, contents_of, name_of_listing, with_given_name
from .._readers.registry import reader_of
from .._readers.slices import groups_of, sessions_in
from .._readers.survey import Listed, Survey, is_named_like_a_log, without_abridged, without_parts
from .._storage.files import PACKED
from .._store.annotations.file import holds_annotations
from .._store.cache import readings
from .._store.cache.database import Cache
from .._store.cache.results import Results
from .._store.progress import progress_bar
from .._store.track import OnShare, no_progress
from .batches import Failure, Runner, shares_of
from .reading import Job, JobRows, Read, read_jobs
from .relatives import Crowds, Found, Relatives
from .sources import Sources
from .steps import Work, outcomes_of, results_of

# In bytes of plain log that take as long to read.
_OPENING, _LISTING, _LONG_SCAN = 100_000, 20_000, 16 * 2**20
_PACKING = 5
# How much faster files are compared than read.
_COMPARING = 4
_PACKED = (*PACKED, ".eval")
_LISTING_SHARE = 0.1
# Keeping a reader's state adds half to the reading. It pays for the logs that were written last, which are
# those that grow, and for those that take long to read again.
_LATEST_LOGS, _LARGE_LOG = 16, 16 * 2**20


class Pipeline:
    """It has done its work once it is made."""

    def __init__(self, sources: Sources, executor: Executor | None, kept: Cache | None) -> None:
        self._sources, self._cache = sources, kept
        self.problems = list(sources.problems)
        # Each with the job that read it.
        self.sessions: list[tuple[Read, Job]] = []
        sizes = {str(path): _weight_and_time(path, is_named) for path, is_named in sources.files.items()}
        self._weights = {path: weight for path, (weight, _) in sizes.items()}
        self._times = {path: time for path, (weight, time) in sizes.items() if weight >= readings.LEAST_BYTES}
        self._on_share: OnShare = no_progress
        with ExitStack() as self._cleanup:
            self._runner = Runner(executor, self._cleanup)
            found = self._list(lambda share: self._on_share(share * _LISTING_SHARE))
            self._relatives = Relatives(found)
            self.crowds = Crowds(self._relatives.crowds(sources))
            wanted = sources.wanted(without_abridged([each.listed for each in found]))
            pending = self._join_slices([each for each in found if each.listed in wanted])
            pending = self._read(
                pending, lambda share: self._on_share(_LISTING_SHARE + share * (1 - _LISTING_SHARE))
            )
            # A sub-agent that its parent did not take in is a session of the next round.
            while pending:
                pending = self._read(pending, no_progress)
        if kept:
            kept.tidy(sources.files)

    def _expect(self, weight: int) -> None:
        """So much is not in the cache."""
        self._runner.expect(weight)
        if weight >= _LONG_SCAN and self._on_share is no_progress:
            self._on_share = self._cleanup.enter_context(progress_bar("Scanning", is_long=True))

    def _list(self, on_share: OnShare) -> list[Found]:
        sources, found, faults = self._sources, list[Found](), dict[Path, Contents]()
        works = [
            # Some formats are read whole to be listed.
            Work(
                path,
                _LISTING + self._weights[str(path)] // 20,
                path,
                name_of_listing(path) if self._lasts(path) else None,
            )
            for path in sources.files
        ]
        for path, contents in results_of(
            outcomes_of(contents_of),
            works,
            Results[Contents](self._cache, Contents),
            self._runner,
            on_share,
            Contents.may_be_kept,
            lambda unknown: self._expect(sum(self._weights[str(each.log)] for each in unknown)),
        ):
            if isinstance(contents, Failure):
                faults[path] = Contents(fault=contents.cause, is_like_a_log=True)
            elif contents.fault:
                faults[path] = contents
            else:
                found += [
                    Found(with_given_name(each), str(path), contents.mentions) for each in contents.sessions
                ]
        found += [Found(each, str(each.listing.path)) for each in sources.stored]
        self.problems += [
            Problem(str(path), None, each.fault or "")
            for path, each in faults.items()
            if sources.files[path] or each.is_like_a_log or (not found and is_named_like_a_log(path))
            if not holds_annotations(path)
        ]
        if not found and not faults:
            cause = "is no session's current log. Pass the folder that it is in."
            self.problems += [
                Problem(str(path), None, f"{path} {cause}") for path, named in sources.files.items() if named
            ]
        used = [*(each.listed.listing.path for each in found), *(Path(each.file) for each in self.problems)]
        self.problems += sources.empty_archives(used)
        return sorted(found, key=lambda each: each.file)

    def _join_slices(self, found: list[Found]) -> list[Found]:
        """Only within one archive, or outside of any, so that a session can be opened again."""
        places: dict[Path | None, list[Listed]] = {}
        for each in found:
            archive, inside = self._sources.scratch.origin(each.listed.listing.path)
            places.setdefault(inside and archive, []).append(each.listed)
        works = [
            Work(
                group,
                1 + sum(self._weights.get(str(each.file), 0) for each in group.sessions) // _COMPARING,
                group.sessions[0].listing.path,
                f"slices among {group!r}" if self._may_keep(group.sessions) else None,
            )
            for listed in places.values()
            for group in groups_of(listed)
            if len(group.sessions) > 1
        ]
        # What each file stands for now. None where another has all of it.
        outcomes: dict[Path | None, Listed | None] = {}
        results = Results[list[list[Listed]]](self._cache, list[list[Listed]])
        for group, sessions in results_of(
            outcomes_of(sessions_in), works, results, self._runner, no_progress
        ):
            if not isinstance(sessions, Failure):
                outcomes |= dict.fromkeys(each.file for each in group.sessions)
                outcomes |= {each.file: each for same in sessions for each in same}
        return [
            each._replace(listed=listed)
            for each in found
            if (listed := outcomes.get(each.listed.file, each.listed))
        ]

    def _read(self, pending: list[Found], on_share: OnShare) -> list[Found]:
        """Reads those that are no part of another, and gives the rest that no session took in."""
        roots, read = set(Survey(without_parts([each.listed for each in pending])).roots()), list[Read]()
        works = [
            Work(
                job,
                weight,
                job.sessions[0].listing.path,
                f"rows of {self.crowds.name_of(job.sessions, job.relatives)} {job.checksum}"
                if job.cache
                else None,
            )
            for job, weight in self._jobs(each for each in pending if each.listed in roots)
        ]
        function, results = partial(read_jobs, self.crowds), Results[JobRows](self._cache, JobRows)
        for job, rows in results_of(
            function,
            works,
            results,
            self._runner,
            on_share,
            lambda rows: not rows[1],
            lambda unknown: self._expect(sum(each.weight for each in unknown)),
        ):
            if isinstance(rows, Failure):
                self.problems.append(Problem(str(job.sessions[0].listing.path), None, rows.cause))
            else:
                self.sessions += [(each, job) for each in rows[0]]
                self.problems += rows[1]
                read += rows[0]
        return _unread([each for each in pending if each.listed not in roots], read)

    def _jobs(self, roots: Iterable[Found]) -> Iterator[tuple[Job, int]]:
        """Each with its weight."""
        jobs: dict[tuple[str, str | None], Job] = {}
        for each in roots:
            # A store's sessions have files of their own, so they can be shared out.
            key = each.file, None if each.file in self._weights else each.listed.listing.id
            if (job := jobs.get(key)) is None:
                job = jobs[key] = Job([], set(), self._cache if self._may_keep([each.listed]) else None)
            job.sessions.append(each.listed)
            job.relatives.update(self._relatives.paths_of(each), map(str, each.listed.slices))
        times = {key: max(self._times.get(path, 0) for path in job.relatives) for key, job in jobs.items()}
        latest = set(nlargest(_LATEST_LOGS, times, key=times.__getitem__))
        for key, job in jobs.items():
            count, files = len(job.sessions), sum(self._weights.get(path, _OPENING) for path in job.relatives)
            weight = files + _OPENING * (count - 1)
            job = job._replace(may_grow=True) if key in latest or files >= _LARGE_LOG else job
            checksums = self._checksums(job.sessions[0]) if job.cache and count > 1 else {}
            alone = [[each] for each in job.sessions] if checksums else None
            for share in alone or shares_of(job.sessions, weight, job.sessions[0]):
                own = job._replace(sessions=list(share), checksum=checksums.get(share[0].listing.id))
                yield own, weight * len(share) // count

    def _checksums(self, listed: Listed) -> Mapping[str, int]:
        reader, path = reader_of(listed), listed.listing.path
        if reader is None or type(reader).checksums is Reader.checksums:
            return {}
        works = [Work(path, _LISTING, path, f"checksums of {path}")]
        results = Results[Mapping[str, int]](self._cache, dict[str, int])
        ((_, found),) = results_of(outcomes_of(reader.checksums), works, results, self._runner, no_progress)
        return {} if isinstance(found, Failure) else found

    def _may_keep(self, sessions: Sequence[Listed]) -> bool:
        """Not of a folder that is one store: its reader looks at more than can be noted."""
        return all(each.file and is_built_in(each.format) and self._lasts(each.file) for each in sessions)

    def _lasts(self, path: Path) -> bool:
        """An archive or content is copied to another folder each time."""
        return self._cache is not None and not self._sources.scratch.folder_of(path)


def _unread(pending: list[Found], read: Sequence[Read]) -> list[Found]:
    taken = {file for each in read for file in each.facts.files}
    includes = {each.file: each.listed.listing.includes for each in pending}
    parts = [part for each in read for part in each.facts.listed.listing.includes]
    for part in parts:
        taken.add(file := str(part.resolve()))
        parts += includes.pop(file, ())
    return [each for each in pending if each.file not in taken]


def _weight_and_time(path: Path, is_named: bool) -> tuple[int, float]:
    with suppress(OSError):
        if is_named or is_named_like_a_log(path):
            status = path.stat()
            return _OPENING + status.st_size * (_PACKING if path.suffix in _PACKED else 1), status.st_mtime
    return _LISTING, 0
