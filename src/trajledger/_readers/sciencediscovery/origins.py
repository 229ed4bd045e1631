"""Which records an input's messages came from. Only call ids tie the two together."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..._model.block import Block
from ..._model.entities import Request


class Origin(NamedTuple):
    call: str
    reply: str | None


# The calls with an id, oldest first.
EarlierCalls = Callable[[str | None], list[Origin]]


class Origins:
    def __init__(self, blocks: Sequence[Block]) -> None:
        requests = {request.key: request for block in blocks for request in block.requests}
        self._ranks = {key: rank for rank, key in enumerate(requests)}
        self._calls: defaultdict[str | None, list[tuple[int, Origin]]] = defaultdict(list)
        rank = -1
        for record in (record for block in blocks for record in block.records):
            rank = self._ranks.get(record.request or "", rank)
            if record.call_id and record.kind != "subtool":
                request = requests.get(record.request or "")
                self._calls[record.call_id].append(
                    (rank, Origin(record.key, request.result if request else None))
                )

    def before(self, request: Request) -> EarlierCalls:
        limit = self._ranks[request.key]
        return lambda call_id: [origin for rank, origin in self._calls.get(call_id, ()) if rank < limit]
