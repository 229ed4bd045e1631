"""The fixtures of all formats, and ways to copy and change one."""

import json
import shutil
from contextlib import suppress
from copy import deepcopy
from functools import cache

import pytest

import trajledger as tl
from tests.support import FIXTURES, cases_of
from trajledger._readers.built_in import BUILT_IN
from trajledger._readers.survey import list_file
from trajledger._storage.files import open_lines

FORMATS = (
    "dsh",
    "sciencediscovery",
    "claude-code",
    "codex",
    "atif",
    "otlp",
    "opencode",
    "pi",
    "cursor",
    "chat",
    "inspect",
    "gemini-cli",
    "qwen-code",
    "copilot-cli",
    "swe-agent",
    "streams",
)
ALL_CASES = {f"{folder}/{name}": case for folder in FORMATS for name, case in cases_of(folder).items()}
PAGED_FORMATS = ("dsh", "claude-code", "codex", "pi", "gemini-cli", "qwen-code", "copilot-cli")
# One small log in each format, the paged ones first.
ONE_OF_EACH = [
    str(next(FIXTURES.glob(pattern)).relative_to(FIXTURES))
    for pattern in (
        "claude-code/split-lines/*.jsonl",
        "codex/recorded/**/*.jsonl",
        "dsh/retries-v4/*.jsonl",
        "pi/tree.jsonl",
        "gemini-cli/lists.jsonl",
        "qwen-code/fork.jsonl",
        "copilot-cli/sums.jsonl",
        "chat/anthropic.jsonl",
        "swe-agent/mini.traj.json",
        "atif/flattened.json",
        "atif/steps.atif.jsonl",
        "otlp/span-events.jsonl",
        "opencode/export-2.json",
        "sciencediscovery/wrong-count/export.ndjson",
        "ndjson/dsh-retries-v1.ndjson",
    )
]
every_fixture = pytest.mark.parametrize("name", ALL_CASES)
# The other cases of these formats differ only to their reader: in analyses, views, exports and scans, they
# reach no further branch.
_STORIES = {
    "dsh": "v0 v4 crash-v0 crash-v4 pruning-v0 compaction-failed prompt-v4 fork-of-fork "
    "subagents-background subagents-foreground-v0 subagents-absent zip-export subtools-v0 "
    "huge-result hostile-markup torn-frame generations",
    "sciencediscovery": "session/export.ndjson session/data legacy/export.ndjson",
    "claude-code": "story split-lines rewinds steered oddities damaged",
    "codex": "story bare compactions tools family",
    "atif": "summarised call-counts steps",
}
every_story = pytest.mark.parametrize(
    "name",
    [f"{folder}/{name}" for folder, names in _STORIES.items() for name in names.split()]
    + [name for name in ALL_CASES if name.split("/")[0] not in _STORIES],
)


def names_of(*folders):
    return [name for name in ALL_CASES if name.split("/")[0] in folders]


def opened(name, root=FIXTURES):
    return tl.open(root / ALL_CASES[name]["open"], session=ALL_CASES[name].get("session"))


@cache
def shared(name):
    """One session for all tests that only read it."""
    return opened(name)


def top_of(name):
    """The file or folder that holds all of a case, from `FIXTURES`."""
    return "/".join(ALL_CASES[name]["open"].split("/")[:2])


def copied(name, root):
    source, target = FIXTURES / top_of(name), root / top_of(name)
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if source.is_dir() else shutil.copy)(source, target)
    return root


def plain(path):
    return b"".join(piece[1] for piece in open_lines(path).pieces(0) if isinstance(piece, tuple))


@cache
def logs_of(name):
    """The plain bytes of each of a case's JSON logs, by its path from `FIXTURES`."""
    top, logs = FIXTURES / top_of(name), {}
    for path in sorted(filter(lambda each: each.is_file(), [top, *top.rglob("*")])):
        with suppress(tl.TrajledgerError):
            if list_file(path, BUILT_IN) and b"\0" not in (content := plain(path))[:512]:
                logs[path.relative_to(FIXTURES)] = content
    return logs


def keys_of(session):
    return [*session.records["key"], *session.requests["key"]]


ODD_VALUES = [None, True, -1, 10**30, 1.5, 1e300, "", "text", [], [None], {}, {"type": 1}]


def _retyped(value, random):
    if not isinstance(value, dict | list) or not value or random.random() < 0.125:
        return deepcopy(random.choice(ODD_VALUES))
    at = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[at] = _retyped(value[at], random)
    return value


def _lists_in(value):
    if isinstance(value, list) and value:
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _lists_in(child)


def _change_list(items, first, random):
    at = random.randrange(first, len(items))
    match random.choice(["drop", "repeat", "move", "retype", "retype", "retype"]):
        case "drop":
            del items[at]
        case "repeat":
            items.insert(at, items[at])
        case "move":
            items.append(items.pop(at))
        case "retype":
            items[at] = _retyped(items[at], random)


def mutated(content, random):
    """Drops, repeats, moves, retypes and cuts: lines, or the items of one document's lists."""
    changes = range(random.randint(1, 24))
    with suppress(ValueError):
        document = json.loads(content)
        for _ in changes:
            if lists := list(_lists_in(document)):
                _change_list(random.choice(lists), 0, random)
        return json.dumps(document).encode()
    rows = []
    for line in content.split(b"\n"):
        with suppress(ValueError, RecursionError):
            rows.append(json.loads(line))
    for _ in changes:
        if len(rows) > 1:
            _change_list(rows, 1, random)
    lines = [json.dumps(row).encode() for row in rows]
    if len(lines) > 1 and random.random() < 0.5:
        at = random.randrange(1, len(lines))
        lines[at] = lines[at][: len(lines[at]) // 2]
    return b"".join(line + b"\n" for line in lines)
