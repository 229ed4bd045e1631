"""Log text on one line, without escapes, and cut to a preview."""

import re
from hashlib import blake2b

PREVIEW_CHARS = 200
_SHOWN, _PAST_PREVIEW = PREVIEW_CHARS - 1, PREVIEW_CHARS + 1
_USUALLY_ENOUGH, _MOST_READ = 256, 2 * PREVIEW_CHARS
_WITH_INDENT = _MOST_READ + 40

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
    start = text[:_PAST_PREVIEW]
    # Most prose and JSON need no folding, which is the slow part.
    if "\n" in start or not start.isprintable() or "  " in start or start.strip() != start:
        # Stripping copies all of a text.
        text = head if len(head := text[:_WITH_INDENT].lstrip()) > _MOST_READ else text.lstrip()
        # Indents take up more of what is read.
        start = " ".join(text[: _MOST_READ if "    " in start else _USUALLY_ENOUGH].split())[:_PAST_PREVIEW]
        if not start.isprintable() or (len(start) <= PREVIEW_CHARS and len(text) > _USUALLY_ENOUGH):
            start = one_line(text[:_MOST_READ])
        if len(text) > _MOST_READ:
            return start[:_SHOWN] + "…"
    return start if len(start) <= PREVIEW_CHARS else start[:_SHOWN] + "…"
