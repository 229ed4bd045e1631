"""Lists the files, and then reads sessions until every log is part of one."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from .._model.entities import Problem
from .._readers.slices import groups_of, sessions_in
from .._readers.survey import Listed, Survey, is_named_like_a_log, without_parts
from .._store.progress import progress_bar
from .._store.track import OnShare, no_progress
from .batches import Runner
from .listing import Found, list_files
from .reading import Batch, Job, read_jobs
from .relatives import Relatives
from .sources import Sources

# In bytes of plain log that take as long to read.
_OPENING, _LISTING, _LONG_SCAN = 100_000, 20_000, 16 * 2**20
_PACKING = 5
# How much faster files are compared than read.
_COMPARING = 4
_PACKED = (".gz", ".xz", ".bz2", ".zst", ".zstd")
_LISTING_SHARE = 0.1


def read_all(
    sources: Sources, executor: Executor | None
) -> tuple[list[Batch], list[Problem], Mapping[str, Sequence[str]]]:
    """Also gives the crowded folders."""
    weights = {str(path): _weight(path, is_named) for path, is_named in sources.files.items()}
    total = sum(weights.values()) + _OPENING * len(sources.stored)
    with ExitStack() as cleanup:
        on_share = cleanup.enter_context(progress_bar("Scanning", total >= _LONG_SCAN))
        runner = Runner(executor, total, cleanup)
        found, problems = _list(sources, runner, weights, lambda share: on_share(share * _LISTING_SHARE))
        relatives = Relatives(found)
        work = partial(read_jobs, crowded := relatives.crowds(sources))
        wanted = sources.wanted([each.listed for each in found])
        pending = _join_slices([each for each in found if each.listed in wanted], sources, runner, weights)
        batches = list[Batch]()
        report: OnShare = lambda share: on_share(_LISTING_SHARE + share * (1 - _LISTING_SHARE))  # noqa: E731
        while pending:
            roots = set(Survey(without_parts([each.listed for each in pending])).roots())
            jobs = _jobs([each for each in pending if each.listed in roots], relatives, weights)
            read, failures = runner.run(work, jobs, report)
            batches += read
            problems += [problem for batch in read for problem in batch.problems]
            problems += [Problem(str(job.sessions[0].listing.path), None, it.cause) for job, it in failures]
            # A sub-agent that its parent did not take in is a session of the next round.
            pending = _unread([each for each in pending if each.listed not in roots], read)
            report = lambda _: None  # noqa: E731
    return batches, problems, crowded


def _list(
    sources: Sources, runner: Runner, weights: dict[str, int], on_share: OnShare
) -> tuple[list[Found], list[Problem]]:
    # Some formats are read whole to be listed.
    files = [(each, _LISTING + weights[str(each[0])] // 20) for each in sources.files.items()]
    results, failures = runner.run(list_files, files, on_share)
    found = [Found(each, str(each.listing.path)) for each in sources.stored]
    found += [each for listed, _ in results for each in listed]
    problems = [problem for _, unlisted in results for problem in unlisted]
    problems += [Problem(str(path), None, failure.cause) for (path, _), failure in failures]
    if not found and not problems:
        cause = "is no session's current log. Pass the folder that it is in."
        problems += [
            Problem(str(path), None, f"{path} {cause}") for path, named in sources.files.items() if named
        ]
    return sorted(found, key=lambda each: (each.file, each.listed.listing.id)), [*sources.problems, *problems]


def _join_slices(
    found: list[Found], sources: Sources, runner: Runner, weights: dict[str, int]
) -> list[Found]:
    """Only within one archive, or outside of any, so that a session can be opened again."""
    places: dict[Path | None, list[Listed]] = {}
    for each in found:
        archive, inside = sources.origin(each.listed.listing.path)
        places.setdefault(inside and archive, []).append(each.listed)
    groups = [
        (group, sum(weights.get(str(each.file), 0) for each in group) // _COMPARING)
        for listed in places.values()
        for group in groups_of(listed)
        if len(group) > 1
    ]
    results, _ = runner.run(_compare, [(group, 1 + weight) for group, weight in groups], no_progress)
    outcomes = {file: listed for result in results for file, listed in result.items()}
    return [
        each._replace(listed=listed)
        for each in found
        if (listed := outcomes.get(each.listed.file, each.listed))
    ]


def _compare(groups: Sequence[list[Listed]]) -> dict[Path | None, Listed | None]:
    """What each file stands for now. None where another has all of it."""
    outcomes: dict[Path | None, Listed | None] = {each.file: None for group in groups for each in group}
    return outcomes | {each.file: each for group in groups for same in sessions_in(group) for each in same}


def _jobs(roots: Iterable[Found], relatives: Relatives, weights: dict[str, int]) -> list[tuple[Job, int]]:
    jobs: dict[tuple[str, str | None], Job] = {}
    for each in roots:
        # A store's sessions have files of their own, so they can be shared out.
        key = each.file, None if each.file in weights else each.listed.listing.id
        job = jobs.setdefault(key, Job([], set()))
        job.sessions.append(each.listed)
        job.relatives.update(relatives.paths_of(each), map(str, each.listed.slices))
    return [(job, sum(weights.get(path, _OPENING) for path in job.relatives)) for job in jobs.values()]


def _unread(pending: list[Found], batches: Sequence[Batch]) -> list[Found]:
    sessions = [facts for batch in batches for facts in batch.sessions]
    taken = {file for facts in sessions for file in facts.files}
    includes = {each.file: each.listed.listing.includes for each in pending}
    parts = [part for facts in sessions for part in facts.listed.listing.includes]
    for part in parts:
        taken.add(file := str(part.resolve()))
        parts += includes.pop(file, ())
    return [each for each in pending if each.file not in taken]


def _weight(path: Path, is_named: bool) -> int:
    with suppress(OSError):
        if is_named or is_named_like_a_log(path):
            return _OPENING + path.stat().st_size * (_PACKING if path.suffix in _PACKED else 1)
    return _LISTING
