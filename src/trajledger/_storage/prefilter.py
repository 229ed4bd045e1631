"""Rules out lines of JSON for a case-blind search, without decoding or even splitting them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

import numpy as np

from .lines import Damage, Line, Lines

# JSON writes these as they are, unless it uses \u. The ideographs have no case.
_VERBATIM = re.compile(r"[a-z0-9 _.\-\u4e00-\u9fff]+")
# The letters that case folding turns into ASCII ones, each by its first two bytes.
_FOLD_TO_ASCII = np.zeros(2**16, dtype=np.bool_)
_FOLD_TO_ASCII[[int.from_bytes(letter.encode()[:2]) for letter in "ßİŉſǰẖ\u212aﬀ"]] = True
_LOWEST_LEAD = "ß".encode()[0]
_CASE_BIT = 0x20
# Enough for NumPy to pay, and little enough for the processor's cache.
_BATCH_BYTES = 2**17
# Where more places than this begin and end like the word, a plain search is quicker than trying each.
_MOST_CANDIDATES = 64


def candidate_lines(lines: Lines, positions: Iterable[int], needle: str) -> set[int]:
    """Those of some lines whose strings may hold the case-folded `needle`, with a few that do not."""
    # A space at either end may come from the joining of two strings.
    word = max((each.strip() for each in _VERBATIM.findall(needle)), key=len, default="").encode()
    starts = sorted(set(positions))
    if not word:
        return set(starts)
    # One find stands for a whole line, and so for all of its pieces.
    found, held = lines.split_pieces.keys() & starts, b""
    for batch in _batches(lines, starts[0], starts[-1]):
        data = b"".join([held, *(piece for _, piece in batch)])
        offsets = list(accumulate((len(piece) for _, piece in batch), initial=len(held)))
        for at in (*_like(data, word), *_disguised(data)):
            # What began in the batch before lies in the line that this one starts in.
            piece = max(0, bisect_right(offsets, at) - 1)
            position = batch[piece][0] + max(0, at - offsets[piece])
            found.add(starts[bisect_right(starts, position) - 1])
        held = data[-len(word) - 1 :].rpartition(b"\n")[2]
    return found


def _batches(lines: Lines, first: int, last: int) -> Iterator[list[Line]]:
    batch: list[Line] = []
    size = 0
    for piece in lines.pieces(first):
        if isinstance(piece, Damage):
            continue
        position, data = piece
        batch.append(piece)
        if data.find(b"\n", max(0, last - position)) >= 0:
            break
        if (size := size + len(data)) >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _like(data: bytes, word: bytes) -> list[int]:
    """Where the word is, in any case: at least once for each line that has it."""
    count = len(data) - len(word) + 1
    if count <= 0:
        return []
    codes = np.frombuffer(data, dtype=np.uint8) | _CASE_BIT
    alike = codes[:count] == word[0] | _CASE_BIT
    for at in {len(word) // 3, len(word) * 2 // 3, len(word) - 1}:
        alike &= codes[at : at + count] == word[at] | _CASE_BIT
    if np.count_nonzero(alike) <= _MOST_CANDIDATES:
        return [at for at in np.flatnonzero(alike).tolist() if data[at : at + len(word)].lower() == word]
    lowered, at, offsets = data.lower(), 0, []
    while (at := lowered.find(word, at)) >= 0:
        offsets.append(at)
        at = lowered.find(b"\n", at) + 1 or len(data)
    return offsets


def _disguised(data: bytes) -> list[int]:
    """Where an escape or a rare letter may stand for part of any word."""
    codes = np.frombuffer(data, dtype=np.uint8)
    first, second = codes[:-1], codes[1:]
    escapes = np.flatnonzero((first == ord("\\")) & (second == ord("u")))
    leads = np.flatnonzero(first >= _LOWEST_LEAD)
    letters = leads[_FOLD_TO_ASCII[first[leads].astype(np.uint16) << 8 | second[leads]]]
    return [*escapes.tolist(), *letters.tolist()]
