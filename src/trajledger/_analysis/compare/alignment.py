"""Lines up two sequences by their longest common subsequence."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

Pair = tuple[int, int]

# An exact answer takes a bit for each cell. Larger problems are split first.
_MOST_CELLS = 20_000**2


def matches(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Pair]:
    """Places of equal items, rising on both sides. A common start is always matched whole."""
    start = common_start(a, b)
    end = common_start(a[start:][::-1], b[start:][::-1])
    middle_a, middle_b = range(start, len(a) - end), range(start, len(b) - end)
    shared = {a[i] for i in middle_a} & {b[j] for j in middle_b}
    left, right = [i for i in middle_a if a[i] in shared], [j for j in middle_b if b[j] in shared]
    solve = _exact if len(left) * len(right) <= _MOST_CELLS else _in_halves
    return [
        *((i, i) for i in range(start)),
        *((left[i], right[j]) for i, j in solve([a[i] for i in left], [b[j] for j in right])),
        *((len(a) - back, len(b) - back) for back in range(end, 0, -1)),
    ]


def gaps(pairs: list[Pair], size_a: int, size_b: int) -> Iterator[tuple[range, range, Pair | None]]:
    """Each pair with the unmatched places before it, and then those that are left."""
    i = j = 0
    for pair in pairs:
        yield range(i, pair[0]), range(j, pair[1]), pair
        i, j = pair[0] + 1, pair[1] + 1
    yield range(i, size_a), range(j, size_b), None


def common_start(a: Sequence[Hashable], b: Sequence[Hashable]) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _exact(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Pair]:
    """A row of the usual table is one integer, with a 0 bit wherever the length grows.

    The table is of the reversed sequences, so that the walk goes forwards and takes the earliest matches.
    """
    if len(a) < len(b):
        # The shorter one gives the bits, which bounds the size of `places`.
        return [(i, j) for j, i in _exact(b, a)]
    places: dict[Hashable, int] = {}
    for bit, item in enumerate(reversed(b)):
        places[item] = places.get(item, 0) | 1 << bit
    ones = (1 << len(b)) - 1
    rows = [ones]
    for item in reversed(a):
        hits = rows[-1] & places.get(item, 0)
        rows.append(((rows[-1] + hits) | (rows[-1] - hits)) & ones)
    pairs, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif rows[len(a) - i] >> (len(b) - 1 - j) & 1:
            j += 1
        else:
            i += 1
    return pairs


def _in_halves(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Pair]:
    size = len(a) + len(b)
    central = [pair for pair in _landmarks(a, b) if size / 8 < sum(pair) < size * 7 / 8]
    i, j = central[len(central) // 2] if central else (len(a) // 2, len(b) // 2)
    return [*matches(a[:i], b[:j]), *((i + x, j + y) for x, y in matches(a[i:], b[j:]))]


def _landmarks(a: Sequence[Hashable], b: Sequence[Hashable]) -> list[Pair]:
    """The longest rising chain of items that each side holds once."""
    counts_a, counts_b = Counter(a), Counter(b)
    in_b = {item: j for j, item in enumerate(b) if counts_b[item] == 1 == counts_a[item]}
    in_a = {in_b[item]: i for i, item in enumerate(a) if item in in_b}
    ends: list[int] = []
    before: dict[int, int] = {}
    for j in in_a:
        at = bisect_left(ends, j)
        before[j] = ends[at - 1] if at else -1
        ends[at : at + 1] = [j]
    chain, j = [], ends[-1] if ends else -1
    while j >= 0:
        chain.append((in_a[j], j))
        j = before[j]
    return chain[::-1]
