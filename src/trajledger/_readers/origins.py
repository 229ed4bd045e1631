"""What the registry remembers of each log that it opened, so that no reader has to."""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .._model.annotations import Annotation
from .._storage.scratch import ScratchFolder
from .base import Log


@dataclass
class Origin:
    format: str | None = None
    again: Callable[[], Log] | None = None
    # Its files lie in these, which last as long as they are held.
    scratch: list[ScratchFolder] = field(default_factory=list)
    # Where its id may change as it grows: others that it goes by, the most lasting first.
    aliases: Sequence[str] = ()
    # Those that an export brings with it, each with whether its records were still there.
    annotations: Sequence[tuple[Annotation, bool]] = ()


# By identity, since a log need not be hashable.
_ORIGINS: dict[int, Origin] = {}


def origin_of(log: Log) -> Origin:
    if id(log) not in _ORIGINS:
        weakref.finalize(log, _ORIGINS.pop, id(log), None)
        _ORIGINS[id(log)] = Origin()
    return _ORIGINS[id(log)]
