"""Rules out lines of JSON for a case-blind search, without decoding or even splitting them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from string import ascii_letters, digits

import numpy as np
from numpy.typing import NDArray

from .files import unpacking
from .layouts import is_utf16
from .lines import MAX_LINE_BYTES, START_BYTES, Damage, Line, Lines, open_bytes

# JSON writes these as they are, unless it uses \u. The ideographs have no case.
_VERBATIM = re.compile(r"[a-z0-9 _.\-\u4e00-\u9fff]+")
# The letters that case folding turns into ASCII ones, and each by its first two bytes.
_FOLDING = "ßİŉſǰẖẗẘẙẚẞ\u212aﬀﬁﬂﬃﬄﬅﬆ"
_FOLDING_STARTS = {letter.encode()[:2] for letter in _FOLDING}
# A terminal's escape may lie inside a word.
_ESCAPED_ASCII = np.array([b"%04x" % ord(each) for each in f"{ascii_letters}{digits} _.-\x1b{_FOLDING}"])
_CASE_BIT = 0x20
# Enough for NumPy to pay, and little enough for the processor's cache.
_BATCH_BYTES = 2**17
# Where more places than this begin and end like the word, a plain search is quicker than trying each.
_MOST_CANDIDATES = 64


def word_in(needle: str) -> str:
    """Its longest part that JSON writes as it is. A space at either end may come from joining two strings."""
    return max((each.strip() for each in _VERBATIM.findall(needle)), key=len, default="")


def file_may_hold(path: Path, word: str, line_holds: Callable[[bytes], bool]) -> bool:
    """Asks `line_holds` about the lines that may have `word`, in any case or disguise."""
    with open_bytes(path) as file:
        data = file.read(_BATCH_BYTES)
        if unpacking(path, data[:START_BYTES]) or is_utf16(data):
            return True
        while data:
            data, end = data + (rest := file.readline(MAX_LINE_BYTES)), 0
            if len(rest) == MAX_LINE_BYTES or b"\x1b" in data:
                return True
            for at in sorted([*_like(data, word.encode()), *_disguised(data, word.isascii())]):
                if at >= end:
                    start, end = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at) + 1 or len(data)
                    if line_holds(data[start:end]):
                        return True
            data = file.read(_BATCH_BYTES)
    return False


def candidate_lines(lines: Lines, positions: Iterable[int], needle: str) -> set[int]:
    """Those of some lines whose strings may hold the case-folded `needle`, with a few that do not."""
    word = word_in(needle).encode()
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


def _disguised(data: bytes, is_ascii: bool = False) -> list[int]:
    """Where an escape or a rare letter may stand for part of any word, or of any in ASCII."""
    codes = np.frombuffer(data, dtype=np.uint8)

    def places(pair: bytes) -> NDArray[np.intp]:
        return np.flatnonzero((codes[:-1] == pair[0]) & (codes[1:] == pair[1]))

    escapes = places(b"\\u")
    if is_ascii and len(escapes):
        numbers = codes.take(escapes[:, None] + np.arange(2, 6), mode="clip") | _CASE_BIT
        escapes = escapes[np.isin(numbers.view("S4")[:, 0], _ESCAPED_ASCII)]
    letters = (places(pair) for pair in _FOLDING_STARTS if pair[0] in data)
    return [at for found in (escapes, *letters) for at in found.tolist()]
