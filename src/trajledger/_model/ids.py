"""What an id tells by its looks."""

import re

_LONG_WORD = re.compile(r"[A-Za-z0-9]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LEAST_SIGNS = 8


def is_random(identifier: str | None) -> bool:
    """Unlike "mock", call_0 or msg_0000000000000001."""
    word = _LONG_WORD.search(identifier or "")
    return word is not None and len(set(word[0])) >= _LEAST_SIGNS
