"""What tells a scan's sessions apart, so that a row never opens in another's view."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache

from .._export.origins import Places
from .merge import Member


def member_places(scan: str, members: Mapping[str, Member]) -> Callable[[str | None], Places]:
    """A session's name in the scan, and its file and id, by which `open` knows it too."""

    @cache
    def by_name() -> dict[str | None, Places]:
        files = {name: (each.facts.files[0], each.facts.id) for name, each in members.items()}
        uses = Counter(files.values())
        return {name: frozenset([(scan, name), *[file] * (uses[file] == 1)]) for name, file in files.items()}

    return lambda name: by_name().get(name, frozenset())
