"""The `redact=` option."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..._errors import OptionError
from .personal import Personal

Extra = str | re.Pattern[str] | Personal
Redact = bool | Extra | Iterable[Extra]


class Extras(NamedTuple):
    """What to mask besides credentials."""

    patterns: tuple[re.Pattern[str], ...] = ()
    personal: frozenset[Personal] = frozenset()


def checked_redact(redact: Redact) -> Redact:
    """In a form that serves many exports, which a one-shot iterable would not."""
    redact = list(redact) if isinstance(redact, Iterator) else redact
    extras_of(redact)
    return redact


def extras_of(redact: object) -> Extras:
    if isinstance(redact, bool):
        return Extras()
    is_list = isinstance(redact, Iterable) and not isinstance(redact, str | bytes | dict)
    items = list(redact) if isinstance(redact, Iterable) and is_list else [redact]
    patterns = (_compiled(each) for each in items if not isinstance(each, Personal))
    return Extras(tuple(patterns), frozenset(each for each in items if isinstance(each, Personal)))


def _compiled(pattern: object) -> re.Pattern[str]:
    if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):
        return pattern
    if not isinstance(pattern, str):
        raise OptionError(
            "redact takes True, False, or what to mask as well: regular expressions, tl.HOME_FOLDERS and "
            f"tl.EMAILS, alone or in a list. It got {pattern!r:.80}."
        )
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise OptionError(
            f"redact got {pattern!r:.80}, which is not a regular expression: {error}. "
            "Use re.escape() for literal text."
        ) from None
