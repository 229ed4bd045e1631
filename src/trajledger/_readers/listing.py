"""Which sessions a file holds, as plain values that can be kept."""

import re
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from .._errors import NoLogError, TrajledgerError
from .._model.json_text import parse_json
from .._storage.files import peek_lines, plain_name
from .._storage.lines import open_bytes
from .built_in import READERS, is_built_in, reader_named
from .entry_points import declared_readers
from .head import head_of
from .survey import Listed, is_named_like_a_log, list_head

_SHORT_VALUE = re.compile(rb'": ?"([^"\\\s]{1,100})"')
_MOST_SEARCHED = 2**18
_TALK = re.compile(rb'"(?:role|messages|steps|trajectory|history|samples|spans|events)"\s*:')
# Any log has one of these keys, though it may be inside a string.
_ENTRY = re.compile(rb'"(?:type|role|from|messages|steps|trajectory|history|eval|trace_?[iI]d)[\\"]')


class Contents(Struct, array_like=True):
    sessions: list[Listed] = []
    # The words of its first line, among which is the id of any session that it was forked from.
    mentions: tuple[str, ...] = ()
    # Why it is no log, and whether it looks like one all the same.
    fault: str | None = None
    is_like_a_log: bool = False

    def may_be_kept(self) -> bool:
        return all(is_built_in(each.format) for each in self.sessions)


def name_of_listing(path: Path) -> str:
    return f"contents of {path}"


def contents_of(path: Path) -> Contents:
    head: list[bytes] | None = None
    try:
        if _is_metadata(path):
            return Contents(fault=f"{path} holds metadata, and is no log")
        lines = peek_lines(path)
        sessions = list(list_head(path, lines, head := head_of(lines), READERS))
    except TrajledgerError as error:
        # Programs keep settings and summaries as JSON documents, beside their logs.
        is_document = (
            plain_name(path.name).endswith(".json") and head is not None and not any(map(_TALK.search, head))
        )
        is_document |= isinstance(error, NoLogError)
        return Contents(fault=str(error), is_like_a_log=is_named_like_a_log(path) and not is_document)
    words = _SHORT_VALUE.findall(head[0], 0, _MOST_SEARCHED) if len(sessions) == 1 and head else []
    return Contents(sessions, tuple(sorted({word.decode(errors="replace") for word in words})))


def _is_metadata(path: Path) -> bool:
    """Some tools keep several beside each log, and asking every reader about them takes a tenth of a scan."""
    if path.name != "metadata.json" or declared_readers():
        return False
    with open_bytes(path) as file:
        data = file.read(_MOST_SEARCHED)
    return not _ENTRY.search(data) and isinstance(parse_json(data), dict)


def with_given_name(listed: Listed) -> Listed:
    """One that is kept apart from the log, and can change without it."""
    reader = reader_named(listed.format)
    name = reader and reader.given_name(listed.listing)
    return replace(listed, listing=replace(listed.listing, title=name)) if name else listed
