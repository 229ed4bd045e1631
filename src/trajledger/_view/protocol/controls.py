"""What a user sets: filters, folds, the selection and the look."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from ..._model.entities import (
    Action,
    Kind,
)

Range = tuple[float, float]
Mode = Literal["ledger", "conversation", "changes"]
# Why an update changed nothing. An unfinished search goes on when the same call is made again.
Refusal = Literal["bad_pattern", "unfinished"]


class Controls(Struct):
    selected: str | None
    time_range: Range | None
    # For a log with no times: first and last mark kept, counted from 0 over the frame's strips.
    position_range: Range | None
    query: str
    regex: bool
    # An agent's id, or "all".
    agent: str
    # "live", "all", or a branch's id. A branch is shown with the prefix that it keeps.
    branch: str
    kinds: list[Kind] | None
    # Keeps only calls.
    actions: list[Action] | None
    failures_only: bool
    # How many keys `view.show` was given.
    shown: int | None
    follow: bool
    fold_turns: bool
    fold_calls: bool
    fold_inherited: bool
    # The Overview has a lane of prompt sizes.
    show_context: bool
    mode: Mode


class Look(Struct, frozen=True):
    height: int = 680
    theme: Literal["auto", "light", "dark"] = "auto"
    lang: Literal["en", "zh"] = "en"
    tz: str | None = None


class Change(Struct, forbid_unknown_fields=True):
    selected: str | UnsetType | None = UNSET
    time_range: Range | UnsetType | None = UNSET
    position_range: Range | UnsetType | None = UNSET
    query: str | UnsetType = UNSET
    regex: bool | UnsetType = UNSET
    agent: str | UnsetType = UNSET
    branch: str | UnsetType = UNSET
    kinds: list[Kind] | UnsetType | None = UNSET
    actions: list[Action] | UnsetType | None = UNSET
    failures_only: bool | UnsetType = UNSET
    shown: UnsetType | None = UNSET
    follow: bool | UnsetType = UNSET
    fold_turns: bool | UnsetType = UNSET
    fold_calls: bool | UnsetType = UNSET
    fold_inherited: bool | UnsetType = UNSET
    show_context: bool | UnsetType = UNSET
    mode: Mode | UnsetType = UNSET
