"""Turns a command's LOG into one session, or a scan of many."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._model.entities import Problem
from .._readers.built_in import READERS
from .._readers.choice import SeveralSessionsError
from .._readers.registry import open_spooled
from .._readers.survey import survey
from .._readers.walk import walk
from .._scan.scan import Scan, scan
from .._scan.sources import is_named_like_an_archive
from .._session import open as open_session
from .._storage.paths import is_pattern, resolved
from .._storage.spooled import Spooled, is_stream, on_disk
from .._store.store import Store
from .._store.whole import Whole
from .arguments import TOKEN_VARIABLE


class One(NamedTuple):
    whole: Whole
    # The files of its folder that could not be read.
    unread: Sequence[Problem] = ()


def one_session(args: Namespace) -> Whole:
    token = os.environ.get(TOKEN_VARIABLE) if _is_url(args.log) else None
    annotations = getattr(args, "annotations", None)
    return open_session(args.log, session=args.session, token=token, annotations=annotations)._whole


def one_or_many(args: Namespace) -> One | Scan:
    """A glob or a list is a scan however few it finds, so that a script always gets the same JSON."""
    if args.log is None:
        return One(scan().open(args.session)._whole) if args.session else scan()
    if _is_url(args.log) and not args.more:
        return One(one_session(args))
    if is_stream(args.log) and not args.more:
        return _piped(args)
    is_list = bool(args.more) or is_pattern(args.log)
    files = [] if is_list else _files_in(args.log)
    # Opening a folder passes over its archives.
    if not is_list and not any(map(is_named_like_an_archive, files)):
        with suppress(SeveralSessionsError):
            return One(one_session(args), () if args.session else survey(files, READERS).problems)
    runs = scan([args.log, *args.more])
    if args.session:
        return One(runs.open(args.session)._whole)
    if is_list or len(names := runs.sessions["session"]) != 1:
        return runs
    unread = runs.problems.query("session.isna()")
    problems = [
        Problem(file, None, cause) for file, cause in zip(unread["file"], unread["cause"], strict=True)
    ]
    return One(runs.open(names.item())._whole, problems)


def _piped(args: Namespace) -> One | Scan:
    """A pipe can be read only once, and may hold an archive of many sessions."""
    spooled = on_disk(args.log)
    assert isinstance(spooled, Spooled)
    with suppress(SeveralSessionsError):
        return One(Whole(Store(open_spooled(spooled, args.session))))
    return scan(spooled)


def _files_in(log: str) -> list[Path]:
    if not log or not (folder := resolved(log)).is_dir():
        return []
    return [each for each in walk(folder) if isinstance(each, Path)]


def _is_url(log: str) -> bool:
    return "://" in log
