"""The Overview's marks, and its lanes of prompt sizes."""

from msgspec import Struct

from ..._model.entities import (
    Kind,
    Status,
)


class MarkRef(Struct):
    strip: int
    index: int


class StripInfo(Struct):
    """A run of one agent's visible records, in ledger order. Its marks change only with `version`."""

    id: int
    version: int
    agent: str
    count: int
    # Some request in it records the size of its prompt.
    has_prompts: bool


class Sources(Struct):
    """What the prompts of a strip's requests are made of."""

    # For each request, its tokens in the order of `Source`. Null where its size is unknown.
    parts: list[list[int] | None]
    # Indexes of the requests that missed the cache.
    misses: list[int]


class StripSources(Struct):
    id: int
    version: int
    sources: Sources


class Prompts(Struct):
    """One entry per request of a strip in every list."""

    # Its result's mark, or else the one that its point sits above, or else the last.
    mark: list[int]
    start: list[float | None]
    # The whole prompt, which includes the next two.
    tokens: list[int | None]
    cache_read: list[int | None]
    cache_write: list[int | None]
    # Indexes of the requests that are compactions, and that a rewind left behind.
    compactions: list[int]
    abandoned: list[int]
    # A report has them at once. A kernel works them out for the `sources` call.
    sources: Sources | None = None


class Strip(Struct):
    """One entry per mark in every list."""

    id: int
    version: int
    kind: list[Kind]
    name: list[str | None]
    status: list[Status]
    turn: list[int | None]
    start: list[float | None]
    end: list[float | None]
    # Set only where a finished reply can be split into TTFT and decoding.
    ttft: list[float | None]
    # Indexes of the marks that are inherited, that a rewind left behind, and whose times are estimated.
    inherited: list[int]
    abandoned: list[int]
    estimated: list[int]
    prompts: Prompts


class StripsCall(Struct):
    ids: list[int]
