"""Tells in one pass which of many signs a text may hold, so that most rules never run."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_SLOTS = 2**16
# Below this, looking for each sign in turn is quicker than setting up arrays.
_SHORT = 400
_CHUNK = 2**16
_SPREAD = np.uint32(2_654_435_761 * 2**8 % 2**32)


class Sieve:
    def __init__(self, signs: Sequence[str]) -> None:
        """At most 64, each of three or more ASCII characters."""
        self._signs = signs
        self._bits = np.zeros(_SLOTS, dtype=np.uint64)
        for i, sign in enumerate(signs):
            # Its end, which tends to hold punctuation, is rarer than its start.
            self._bits[_slots(sign[-3:].encode() + b" ")] |= np.uint64(1 << i)

    def present(self, text: str) -> list[int]:
        """The indexes of all signs in `text`, and maybe of a few more."""
        if len(text) < _SHORT:
            return [i for i, sign in enumerate(self._signs) if sign in text]
        found = 0
        for start in range(0, len(text), _CHUNK):
            chunk = text[start : start + _CHUNK + 2].encode("ascii", "replace") + b"   "
            found |= int(np.bitwise_or.reduce(self._bits.take(_slots(chunk))))
        return [i for i in range(found.bit_length()) if found >> i & 1]


def _slots(data: bytes) -> NDArray[np.intp]:
    """A hash of each run of three bytes. The multiplication shifts the fourth out."""
    words: NDArray[np.uint32] = np.ndarray((len(data) - 3,), "<u4", data, strides=(1,))
    return (words * _SPREAD >> 16).astype(np.intp)
