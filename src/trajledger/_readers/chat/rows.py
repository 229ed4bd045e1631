"""A row of a dataset: its list of messages, and what its other columns say of the run."""

from itertools import chain, islice
from typing import Any

import msgspec

from ..._model.entities import Metadata
from ..._model.json_text import json_text
from ..._model.late import pd
from ..._storage.spooled import as_json
from ..values import Json, at, is_shallow, items, structured, text, word
from .decoding import is_message

LISTS = ("messages", "conversations", "input", "traj", "conversation", "history", "trajectory", "contents")
# Trainers keep what was given apart from what the model made of it.
HALVES = ("prompt", "completion")
# These are the system record.
_SETUP = ("system", "instructions", "systemInstruction", "tools", "functions")
_TASKS = ("instance_id", "task_id", "task_name", "problem_id", "example_id", "question_id", "task")
_SCORES = ("score", "resolved", "reward", "passed", "success", "correct", "is_correct")
_DEEPEST = 32


def row_json(row: Json) -> bytes:
    """Of a table, whose cells may hold anything. Times become text, and what is missing null."""
    return as_json(row, lambda cell: None if cell is pd.NA or cell is pd.NaT else _written(cell))


def _written(cell: Any) -> str:
    return cell.isoformat() if isinstance(cell, pd.Timestamp) else str(cell)


def conversation_in(row: Any) -> tuple[Json, list[Any]] | None:
    """What lies beside the list, and the list."""
    if not isinstance(row, dict):
        return ({}, found) if (found := _messages(row)) else None
    for names in (*((name,) for name in LISTS), HALVES):
        if all(lists := [_messages(row.get(name)) for name in names]):
            beside = {name: value for name, value in row.items() if name not in names}
            return beside, list(chain(*lists))
    return None


def _messages(value: Any) -> list[Any]:
    # A text stands for a line that is not JSON.
    found = items(structured(value))
    return found if any(map(is_message, islice((it for it in found if type(it) is not str), 3))) else []


def metadata_of(beside: Json) -> Metadata:
    verdicts = {name: beside.get(name) for name in _SCORES}
    if verdicts["reward"] is None:
        verdicts["reward"] = at(beside, "reward_info", "reward")
    # As a text or a number, it is the expected answer.
    if isinstance(beside.get("target"), bool):
        verdicts["target"] = beside["target"]
    scores = {name: _plain(each) for name, each in verdicts.items() if isinstance(each, int | float)}
    task, repo = word({name: _whole(beside.get(name)) for name in _TASKS}, *_TASKS), text(beside, "repo")
    columns = {name: _plain(value) for name, value in beside.items() if name not in _SETUP}
    return Metadata(repo=repo, task=task, scores=scores or None, columns=columns or None)


def _whole(value: Any) -> Any:
    """pandas makes floats of a column of ids that has a gap."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _plain(value: Any) -> Any:
    """As JSON text, if it could not be copied or sent from a worker."""
    if isinstance(value, int | list | dict):
        try:
            msgspec.msgpack.encode(value)
        except (OverflowError, RecursionError):
            return json_text(value)
        return value if isinstance(value, int) or is_shallow(value, _DEEPEST) else json_text(value)
    return value
