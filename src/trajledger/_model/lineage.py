"""Which records a rewind leaves behind."""

from collections.abc import Callable

from .entities import Branch


class Lineage:
    """The live path and the branches, each as record keys from the start on."""

    def __init__(self) -> None:
        self.live: list[str] = []
        self.branches: dict[str, Branch] = {}
        self.branch_of: dict[str, str] = {}
        # A branch's keys, and the record before them. Unlike `Branch.after`, that may be a hidden event.
        self._parts: dict[str, tuple[list[str], str | None]] = {}

    def rewind(self, after: str | None, is_visible: Callable[[str], bool]) -> list[str]:
        """Makes the path to `after` the live one, and gives the keys whose branch has changed."""
        revived: list[list[str]] = []
        changed: list[str] = []
        while after in self.branch_of:
            branch = self.branches.pop(self.branch_of[after])
            keys, before = self._parts.pop(branch.id)
            for key in keys:
                del self.branch_of[key]
            changed += keys
            self._cut(keys, after, branch.after, is_visible)
            revived.append(keys)
            after = before
        changed += self._cut(self.live, after, None, is_visible)
        for keys in reversed(revived):
            self.live += keys
        return changed

    def _cut(
        self, keys: list[str], after: str | None, inherited: str | None, is_visible: Callable[[str], bool]
    ) -> list[str]:
        """Moves what follows `after` out of `keys`, into a branch. Hidden events alone make none."""
        cut = len(keys)
        while cut and keys[cut - 1] != after:
            cut -= 1
        left = keys[cut:]
        first = next(filter(is_visible, left), None)
        if first is None:
            return []
        del keys[cut:]
        self.branches[first] = Branch(first, next(filter(is_visible, reversed(keys)), inherited))
        self._parts[first] = left, keys[-1] if keys else None
        self.branch_of.update(dict.fromkeys(left, first))
        return left
