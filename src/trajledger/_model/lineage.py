"""Which records a rewind leaves behind."""

from collections.abc import Callable

from .entities import Branch


class Lineage:
    """The live path and the branches, each as record keys in event order."""

    def __init__(self) -> None:
        self.live: list[str] = []
        self.branches: dict[str, Branch] = {}
        self.branch_of: dict[str, str] = {}
        self._keys: dict[str, list[str]] = {}

    def rewind(self, after: str | None, is_visible: Callable[[str], bool]) -> list[str]:
        """Makes the path to `after` the live one, and gives the keys whose branch has changed."""
        revived: list[list[str]] = []
        changed: list[str] = []
        while after in self.branch_of:
            branch = self.branches.pop(self.branch_of[after])
            keys = self._keys.pop(branch.id)
            cut = keys.index(after) + 1
            for key in keys:
                del self.branch_of[key]
            # Hidden events alone make no branch.
            is_branch = self._leave(keys[cut:], after, is_visible)
            revived.append(keys[:cut] if is_branch else keys)
            changed += keys
            after = branch.after
        cut = len(self.live)
        while cut and self.live[cut - 1] != after:
            cut -= 1
        if self._leave(self.live[cut:], after, is_visible):
            changed += self.live[cut:]
            del self.live[cut:]
        for keys in reversed(revived):
            self.live += keys
        return changed

    def _leave(self, keys: list[str], after: str | None, is_visible: Callable[[str], bool]) -> bool:
        first = next(filter(is_visible, keys), None)
        if first is not None:
            self.branches[first], self._keys[first] = Branch(first, after), keys
            self.branch_of.update(dict.fromkeys(keys, first))
        return first is not None
