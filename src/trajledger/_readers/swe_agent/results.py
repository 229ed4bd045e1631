"""Whether a task was solved. No run says so, but the reports of SWE-bench that lie with it do."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..._errors import TrajledgerError
from ..._model.json_text import parse_json
from ..._storage.dependencies import note_file
from ..._storage.files import PACKED, as_stored, open_lines, plain_name
from ..._storage.lines import Stamp
from ..stamps import stamp_or_none
from ..values import at, fields, items

_REPORTS = ("results.json", "results/results.json", "per_instance_details.json")
# The harness names its report `<model>.<run>.json`.
_NAMED_BY_HARNESS = re.compile(r"[^.].*\.(?!traj\.)[^.]+\.json")
_HARNESS = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"total_instances"')
_OF_A_RUN = re.compile(r"results\.json|report\.json|per_instance_details\.json|.*preds.*\.jsonl?")
_VERDICT_OR_PATCH = re.compile(rb'"(?:model_patch|model_name_or_path|resolved\w*|no_generation|generated)":')
_TALK = re.compile(rb'"(?:role|messages|trajectory|history)":')
_MOST_TRIED = 8


def is_side_file(path: Path, head: list[bytes]) -> bool:
    """A report, or the patches that were handed in."""
    is_named = _OF_A_RUN.fullmatch(plain_name(path.name)) and any(map(_VERDICT_OR_PATCH.search, head))
    return bool(is_named or _HARNESS.match(b"".join(head[:2]))) and not any(map(_TALK.search, head))


def is_resolved(log: Path, task: str) -> bool | None:
    """None where no report covers the task."""
    for written in _reports(log.absolute(), task):
        # Most are absent, so those of a plain log are not looked for under more names.
        path = as_stored(written) if log.suffix in PACKED else written
        verdicts = _verdicts(path, stamp) if (stamp := stamp_or_none(path)) else {}
        if (found := verdicts.get(task, verdicts.get(None))) is not None:
            return found
    return None


def _reports(log: Path, task: str) -> Iterator[Path]:
    run = log.parent
    yield run / "report.json"
    for inner in (task, "trajs"):
        run = run.parent if run.name == inner else run
    yield from (run / name for name in _REPORTS)
    # The task comes from the log, and may be anything.
    if re.fullmatch(r"\w[\w.-]{0,200}", task):
        yield run / "logs" / task / "report.json"
    # A listing for each of thousands of runs would be slow to check, so the folder's own time stands for it.
    note_file(run, may_be_folder=True)
    yield from _named_by_harness(run, stamp_or_none(run))


@lru_cache(maxsize=64)
def _named_by_harness(folder: Path, version: Stamp | None) -> list[Path]:
    with suppress(OSError):
        names = sorted(filter(_NAMED_BY_HARNESS.fullmatch, map(plain_name, os.listdir(folder))))  # noqa: PTH208
        return [folder / name for name in names[:_MOST_TRIED]]
    return []


@lru_cache(maxsize=64)
def _verdicts(path: Path, version: Stamp) -> dict[str | None, bool]:
    """By task. That of None holds for all others."""
    try:
        lines = open_lines(path)
        if _NAMED_BY_HARNESS.fullmatch(plain_name(path.name)) and not _HARNESS.match(lines.start()):
            return {}
        report = fields(parse_json(b"".join(line for _, line in lines.read())))
    except TrajledgerError:
        return {}

    def tasks(*lists: str) -> list[str | None]:
        return [task for name in lists for task in items(report, name) if isinstance(task, str)]

    if not any(isinstance(report.get(name), list) for name in ("resolved_ids", "resolved")):
        return {task: told for task, each in report.items() if type(told := at(each, "resolved")) is bool}
    failed = tasks("submitted_ids", "generated") or [None]
    failed += tasks("unresolved_ids", "no_generation", "empty_patch_ids")
    return dict.fromkeys(failed, False) | dict.fromkeys(tasks("resolved_ids", "resolved"), True)
