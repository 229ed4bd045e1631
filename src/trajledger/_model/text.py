"""Log text on one line, without escapes, and cut to a preview."""

import re
from hashlib import blake2b

PREVIEW_CHARS = 200
_USUALLY_ENOUGH = 256

ESCAPES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
    # Control characters, and those that reverse the direction of the text around them.
    r"|[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)


def one_line(text: str) -> str:
    """Drop terminal escapes and fold white space."""
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(without_escapes(text).split())


def digest(text: str) -> int:
    """Unlike `hash`, the same in every process, and so fit to be cached."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=7).digest())


def without_escapes(text: str) -> str:
    return ESCAPES.sub("", text)


def preview(text: str) -> str:
    start = text[: PREVIEW_CHARS + 1]
    # Most prose and JSON need no folding, which is the slow part.
    if start.isprintable() and "  " not in start and start.strip() == start:
        return text if len(text) <= PREVIEW_CHARS else start[:-2] + "…"
    if len(text) <= PREVIEW_CHARS:
        return one_line(text)
    text = text.lstrip()
    start = "" if "    " in start else " ".join(text[:_USUALLY_ENOUGH].split())
    if len(start) <= PREVIEW_CHARS or not start.isprintable():
        start = one_line(text[: 2 * PREVIEW_CHARS])
    cut = len(start) > PREVIEW_CHARS or len(text) > 2 * PREVIEW_CHARS
    return start[: PREVIEW_CHARS - 1] + "…" if cut else start
