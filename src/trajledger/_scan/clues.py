"""Rules a session out of a search by the bytes of its files, without opening it."""

import re
from dataclasses import replace
from functools import lru_cache, partial

from .._errors import TrajledgerError
from .._model.json_text import argument_texts, json_text, parse_json
from .._readers.built_in import reader_named
from .._readers.survey import Listed
from .._storage.prefilter import file_may_hold, word_in
from .._store.full_text import TOKEN, Query

_SIGN = r"[A-Za-z0-9 _-]|\\[dw.-]"
# A part of a pattern that matches nothing that JSON escapes, and nothing that a reader joins texts with.
_STRETCH = re.compile(rf"(?:(?:{_SIGN})[*+?]{{0,2}})+")
_KEPT = re.compile(rf"{_SIGN}|[*+?|]")
# A flag, a look around, a named class, or a brace that is no count.
_UNUSUAL = re.compile(r"\(\?(?!:)|\[:|(?<!\\)\{(?![\d,]+\})|\\\\\{")
# A number may be written anew in another way.
_NUMBER = re.compile(r"[\d.e-]*")


@lru_cache(maxsize=1)
def clues_of(query: Query) -> list[Query] | None:
    """Simpler queries. Wherever this one matches, one of them does within one string of the log."""
    if query.expression is None:
        clues = [Query(word_in(query.needle) or " ")]
    elif _UNUSUAL.search(query.expression):
        return None
    else:
        choices = (_STRETCH.findall(each) or [" "] for each in _outline(query.expression).split("|"))
        clues = [max((Query(it, regex=True) for it in each), key=_telling) for each in choices]
    return None if any(_NUMBER.fullmatch(word_in(each.needle)) for each in clues) else clues


def may_match(listed: Listed, clue: Query) -> bool:
    """What cannot be read may, so that reading it tells why."""
    word, reader = word_in(clue.needle), reader_named(listed.format)
    try:
        for listing in [replace(listed.listing, path=each) for each in listed.slices] or [listed.listing]:
            files = reader.files_to_search(listing, word) if reader else None
            if files is None or any(file_may_hold(each, word, partial(_matches, clue)) for each in files):
                return True
    except TrajledgerError:
        return True
    return False


def _outline(pattern: str) -> str:
    """With a `#` for each group, and for whatever else ends a stretch."""
    depth, signs = 0, []
    for token in (each[0] for each in TOKEN.finditer(pattern)):
        depth += (token == "(") - (token == ")")
        is_kept = not depth and _KEPT.fullmatch(token)
        signs.append(token if is_kept else "*#" if token.startswith("{") else "#")
    return "".join(signs)


def _telling(clue: Query) -> int:
    return len(word_in(clue.needle))


def _matches(clue: Query, line: bytes) -> bool:
    if (value := parse_json(line)) is line:
        return True
    # Without an escape, each string stands in the line as it is.
    texts = [line.decode(errors="replace"), *(argument_texts(json_text(value)) if b"\\" in line else ())]
    # A space may come from the joining of two strings.
    return clue.snippet(f" {text} " for text in texts) is not None
