"""A session that was imported from another installation comes with its trajectory ready-made."""

from dataclasses import dataclass
from functools import partial

import msgspec

from ...values import at, fields, items, text
from ..entries import Index, read_index
from ..messages import Glance, glance_at
from .files import Files
from .rows import Held, held


@dataclass(frozen=True)
class Imported:
    index: Index
    details: dict[str, Held]
    # By entry id.
    glances: dict[str, Glance]
    runs: set[str]


def read_imported(files: Files, session: str) -> Imported:
    name = f"research-trajectories/{session}.json"
    saved = files.json(name)
    listed = {text(detail, "entry", "id") or "": detail for detail in items(saved, "details")}
    details = fields(saved, "details") or listed
    inputs = {key: given for key, detail in details.items() if (given := at(detail, "context", "input"))}
    return Imported(
        read_index(msgspec.json.encode(fields(saved, "index")), partial(files.report, name)),
        {key: held(detail) for key, detail in details.items()},
        {key: glance_at(msgspec.json.encode(given)) for key, given in inputs.items()},
        {run for run in items(saved, "runIds") if isinstance(run, str)},
    )
