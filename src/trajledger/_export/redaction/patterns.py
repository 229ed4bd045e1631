"""The `redact=` option."""

import re
from collections.abc import Iterable, Iterator

from ..._errors import OptionError

Redact = bool | str | re.Pattern[str] | Iterable[str | re.Pattern[str]]


def checked_redact(redact: Redact) -> Redact:
    """In a form that serves many exports, which a one-shot iterable would not."""
    redact = list(redact) if isinstance(redact, Iterator) else redact
    extra_patterns(redact)
    return redact


def extra_patterns(redact: object) -> tuple[re.Pattern[str], ...]:
    if isinstance(redact, bool):
        return ()
    if isinstance(redact, Iterable) and not isinstance(redact, str | bytes | dict):
        return tuple(map(_compiled, redact))
    return (_compiled(redact),)


def _compiled(pattern: object) -> re.Pattern[str]:
    if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):
        return pattern
    if not isinstance(pattern, str):
        raise OptionError(
            f"redact takes True, False, a regular expression or a list of them, not {pattern!r:.80}."
        )
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise OptionError(
            f"redact got {pattern!r:.80}, which is not a regular expression: {error}. "
            "Use re.escape() for literal text."
        ) from None
