"""The first lines of a file, which tell its format."""

from itertools import islice

from .._storage.lines import Lines

_HEAD_LINES = 20
_HEAD_BYTES = 2**12
_MOST_BLANK_LINES = 10_000


def head_of(lines: Lines) -> list[bytes]:
    head: list[bytes] = []
    for _, line in islice(lines.read(), _MOST_BLANK_LINES):
        if line.strip():
            head.append(line)
            if len(head) >= _HEAD_LINES or sum(map(len, head)) >= _HEAD_BYTES:
                break
    return head


def first_line(lines: Lines) -> bytes:
    return next((line for _, line in islice(lines.read(), _MOST_BLANK_LINES) if line.strip()), b"")
