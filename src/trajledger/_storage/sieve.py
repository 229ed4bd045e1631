"""Rules out lines of JSON for a case-blind search, without decoding or even splitting them."""

import re
from collections.abc import Iterator

import numpy as np

from .lines import Damage, Lines

# JSON writes these as they are, unless it uses \u. The ideographs have no case.
_VERBATIM = re.compile(r"[a-z0-9 _.\-\u4e00-\u9fff]+")
# The letters that case folding turns into ASCII ones, each by its first two bytes.
_FOLD_TO_ASCII = np.zeros(2**16, dtype=np.bool_)
_FOLD_TO_ASCII[[int.from_bytes(letter.encode()[:2]) for letter in "ßİŉſǰẖ\u212aﬀ"]] = True
_LOWEST_LEAD = "ß".encode()[0]


def suspects(lines: Lines, first: int, last: int, needle: str) -> Iterator[int]:
    """A position inside each line from `first` to `last` whose strings may hold the case-folded `needle`."""
    word = max(_VERBATIM.findall(needle), key=len, default="").encode()
    held = b""
    for piece in lines.pieces(first):
        if isinstance(piece, Damage):
            continue
        position, data = piece
        joined = held + data
        # What began in the piece before lies in the line that this one starts in.
        yield from (position + max(0, at - len(held)) for at in _offsets(joined, word))
        if data.find(b"\n", max(0, last - position)) >= 0:
            return
        held = joined[-len(word) - 1 :].rpartition(b"\n")[2]


def _offsets(data: bytes, word: bytes) -> Iterator[int]:
    lowered, at = data.lower(), 0
    while (at := lowered.find(word, at)) >= 0:
        yield at
        at = lowered.find(b"\n", at) + 1 or len(data) + 1
    codes = np.frombuffer(data, dtype=np.uint8)
    first, second = codes[:-1], codes[1:]
    yield from np.flatnonzero((first == ord("\\")) & (second == ord("u"))).tolist()
    leads = np.flatnonzero(first >= _LOWEST_LEAD)
    yield from leads[_FOLD_TO_ASCII[first[leads].astype(np.uint16) << 8 | second[leads]]].tolist()
