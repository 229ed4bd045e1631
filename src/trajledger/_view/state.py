"""All that a user has chosen in one view."""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from .._model.entities import MAIN_AGENT, Action, Kind
from .protocol.controls import Controls, Look, Mode, Range
from .protocol.ledger import Fold

ALL_AGENTS = "all"
LIVE_BRANCH, ALL_BRANCHES = "live", "all"


class Filters(Struct, frozen=True):
    agent: str = MAIN_AGENT
    branch: str = LIVE_BRANCH
    kinds: tuple[Kind, ...] | None = None
    actions: tuple[Action, ...] | None = None
    query: str = ""
    regex: bool = False
    time_range: Range | None = None
    position_range: Range | None = None
    failures_only: bool = False
    shown: frozenset[str] | None = None

    @property
    def picks_records(self) -> bool:
        """Whether anything but agent, branch and time is asked for."""
        chosen = (self.kinds, self.actions, self.position_range, self.shown)
        return bool(self.query) or self.failures_only or any(choice is not None for choice in chosen)

    @property
    def narrows(self) -> bool:
        return self.picks_records or self.time_range is not None

    @property
    def in_effect(self) -> "Filters":
        """`regex` means nothing without a query."""
        return self if self.query else replace(self, regex=False)


class Folds(Struct, frozen=True):
    """A default for each level, and the keys that differ from it."""

    fold_turns: bool = False
    fold_calls: bool = False
    fold_inherited: bool = False
    other_turns: frozenset[str] = frozenset()
    other_calls: frozenset[str] = frozenset()

    def turn_is_folded(self, key: str) -> bool:
        return self.fold_turns != (key in self.other_turns)

    def calls_are_folded(self, key: str) -> bool:
        return self.fold_calls != (key in self.other_calls)

    def with_fold(self, fold: Fold) -> "Folds":
        if fold.level == "inherited":
            return replace(self, fold_inherited=fold.folded)
        default, name = (
            (self.fold_turns, "other_turns") if fold.level == "turn" else (self.fold_calls, "other_calls")
        )
        others = getattr(self, name)
        return replace(self, **{name: others - {fold.key} if fold.folded == default else others | {fold.key}})


def turn_key(agent: str, turn: int) -> str:
    return f"{agent}/turn/{turn}"


class ViewState(Struct, frozen=True):
    filters: Filters = Filters()
    folds: Folds = Folds()
    look: Look = Look()
    selected: str | None = None
    follow: bool = False
    show_context: bool = False
    mode: Mode = "ledger"

    def changed(self, changes: dict[str, Any]) -> "ViewState":
        """Takes the fields of all the parts by their own names."""
        changes = dict(changes)
        # Folding a whole level overrides single folds.
        changes |= {
            f"other_{level}": frozenset() for level in ("turns", "calls") if f"fold_{level}" in changes
        }
        changes |= {
            name: tuple(changes[name]) for name in ("kinds", "actions") if changes.get(name) is not None
        }
        for name in ("filters", "folds", "look"):
            part = changes.get(name, getattr(self, name))
            own = {field: changes.pop(field) for field in part.__struct_fields__ if field in changes}
            changes[name] = replace(part, **own) if own else part
        return replace(self, **changes)

    def controls(self) -> Controls:
        filters, folds = self.filters, self.folds
        return Controls(
            selected=self.selected,
            time_range=filters.time_range,
            position_range=filters.position_range,
            query=filters.query,
            regex=filters.regex,
            agent=filters.agent,
            branch=filters.branch,
            kinds=None if filters.kinds is None else list(filters.kinds),
            actions=None if filters.actions is None else list(filters.actions),
            failures_only=filters.failures_only,
            shown=None if filters.shown is None else len(filters.shown),
            follow=self.follow,
            fold_turns=folds.fold_turns,
            fold_calls=folds.fold_calls,
            fold_inherited=folds.fold_inherited,
            show_context=self.show_context,
            mode=self.mode,
        )
