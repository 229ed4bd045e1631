"""The first pass: which sessions each file holds."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._errors import TrajledgerError
from .._model.entities import Problem
from .._readers.head import head_of
from .._readers.registry import READERS
from .._readers.survey import Listed, is_named_like_a_log, list_head
from .._storage.files import peek_lines

_SHORT_VALUE = re.compile(rb'": ?"([^"\\\s]{1,100})"')
_MOST_SEARCHED = 2**18


class Found(NamedTuple):
    listed: Listed
    # As readers name it. The listing's own path may be a folder.
    file: str
    # The words of its first line, among which is the id of any session that it was forked from.
    mentions: tuple[str, ...] = ()


def list_files(files: Sequence[tuple[Path, bool]]) -> tuple[list[Found], list[Problem]]:
    found, problems = list[Found](), list[Problem]()
    for path, is_named in files:
        try:
            lines = peek_lines(path)
            sessions = list_head(path, lines, head := head_of(lines), READERS)
        except TrajledgerError as error:
            if is_named or is_named_like_a_log(path):
                problems.append(Problem(str(path), None, str(error)))
            continue
        words = _SHORT_VALUE.findall(head[0], 0, _MOST_SEARCHED) if len(sessions) == 1 and head else []
        mentions = tuple({word.decode(errors="replace") for word in words})
        found += [Found(each, str(path), mentions) for each in sessions]
    return found, problems
