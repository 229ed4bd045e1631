"""Reads a scan's sessions again for their secrets, since its tables hold only the start of each text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .._errors import TrajledgerError
from .._export.redaction import Redact
from .._export.tables import Searched, searched
from .._readers.base import Log
from .._readers.registry import opener
from .._storage.folder_filter import filtering_folders
from .._store.progress import progress_bar
from .._store.store import Store
from .batches import Runner
from .merge import Member
from .relatives import Crowds

# About how many bytes of a log stand behind a row of its tables.
_ROW_BYTES, _LONG_SEARCH = 10_000, 16 * 2**20


@dataclass(frozen=True)
class Search:
    sessions: Mapping[str, Member]
    crowded: Mapping[str, Sequence[str]]

    def of(self, names: Sequence[str], redact: Redact) -> tuple[list[Searched], dict[str, str]]:
        """Also, for each session that can no longer be read, the reason."""
        paths: dict[tuple[Path, Path | None], dict[str, Member]] = {}
        for name in names:
            member = self.sessions[name]
            paths.setdefault((member.path, member.inside), {})[name] = member
        items = [(members, sum(map(_weight, members.values()))) for members in paths.values()]
        total = sum(weight for _, weight in items)
        with ExitStack() as cleanup:
            on_share = cleanup.enter_context(progress_bar("Searching for secrets", total >= _LONG_SEARCH))
            work = partial(_search, self.crowded, redact)
            results, failures = Runner(None, total, cleanup).run(work, items, on_share)
        unread = {name: failure.cause for members, failure in failures for name in members}
        return [each for batch in results for each in batch], unread

    def of_all(self, names: Sequence[str], redact: Redact) -> list[Searched]:
        searches, unread = self.of(names, redact)
        for name, cause in unread.items():
            raise TrajledgerError(
                f"The secrets of session {name!r:.80} cannot be found without its log. "
                f"{cause.removesuffix('.')}. Or scan again."
            )
        return searches


def _weight(member: Member) -> int:
    return _ROW_BYTES * (1 + member.facts.requests + member.facts.calls)


def _search(
    crowded: Mapping[str, Sequence[str]], redact: Redact, paths: Sequence[dict[str, Member]]
) -> list[Searched]:
    searches, crowds = [], Crowds(crowded)
    for members in paths:
        relatives = {file for each in members.values() for file in each.facts.relatives}
        with filtering_folders(crowds.showing(relatives) if crowded else None):
            searches += [searched(Store(log).whole(), redact) for log in _logs(list(members.values()))]
    return searches


def _logs(members: list[Member]) -> Iterator[Log]:
    listed = [each.facts.listed for each in members]
    if members[0].inside is None:
        return map(opener(listed), listed)
    return (each.open() for each in members)
