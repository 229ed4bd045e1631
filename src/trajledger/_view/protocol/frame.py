"""What the kernel sends, unasked, after each change."""

from typing import Literal

from msgspec import Struct

from ..._model.entities import (
    Action,
    Kind,
)
from .controls import Controls, Look
from .conversation import Passages
from .detail import (
    AgentInfo,
)
from .ledger import Window
from .overview import MarkRef, StripInfo
from .totals import Cost, Totals

Align = Literal["start", "nearest", "end"]


class BranchInfo(Struct):
    """Records that a rewind left behind."""

    # The key of its first record, whose turn and preview follow.
    id: str
    agent: str
    # Among its agent's, from 1.
    number: int
    turn: int | None
    preview: str


class History(Struct):
    # False while earlier pages are unloaded.
    whole: bool
    loaded_share: float
    # The log is known to lack its end.
    cut_short: bool


class ReportInfo(Struct):
    """What a report is a part of, and how it was made."""

    session: str
    note: str | None
    # Visible records in the report, and in the whole session.
    records: int
    of_records: int
    # The filters that made it. Their selection, folds and `follow` mean nothing.
    filters: Controls
    # Of what their choice of branch left out.
    elsewhere: Totals | None
    # How many values were masked. Null where redaction was off.
    masked: int | None
    has_inputs: bool


class Reveal(Struct):
    serial: int
    index: int
    align: Align


class Progress(Struct):
    """Long work in the kernel."""

    task: Literal["load", "search", "export"]
    share: float


class Score(Struct):
    name: str
    value: float | str
    # Null for a value that is no plain verdict.
    passed: bool | None


class Evaluation(Struct):
    task: str | None
    scores: list[Score]


class Frame(Struct):
    # Rises whenever the rows may have changed.
    revision: int
    title: str
    controls: Controls
    look: Look
    agents: list[AgentInfo]
    # Of the agents shown: the latest 200, and the chosen one.
    branches: list[BranchInfo]
    # The kinds and actions that the loaded pages hold.
    kinds: list[Kind]
    actions: list[Action]
    has_inherited: bool
    # Whether any loaded record has one. If none does, the overview says so in the place of each row.
    has_times: bool
    totals: Totals
    # Of the same requests. Null until the prices are loaded, which follows the first rows.
    cost: Cost | None
    # Of what the same filters leave on the branches that are not shown. Null if that is nothing.
    elsewhere: Totals | None
    problems: int
    history: History
    window: Window
    # Where the ledger should scroll. Obeyed once for each serial.
    reveal: Reveal | None
    strips: list[StripInfo]
    selected_mark: MarkRef | None
    # The selected request, or the one that the selected record answers, as an index into `prompts`.
    selected_prompt: MarkRef | None
    # During a search, the selection's place among the hits of all branches, from 1.
    selected_hit: int | None
    # Hits that the agent or any other filter but the branch hides.
    hidden_hits: int
    # A link, a bar, a finding or `lift` changed the filters, and `back` can undo that.
    can_go_back: bool
    # Set in a report, which holds only a part of what a kernel could give.
    report: ReportInfo | None
    # Why the log could not be read or followed.
    error: str | None
    # In a kernel's Conversation: those around where it should scroll, or the last of a log that is followed.
    passages: Passages | None = None
    evaluation: Evaluation | None = None
    # In a kernel, where `cost` is of a part of a session that is all loaded.
    session_cost: Cost | None = None
