"""What a pandas Styler adds to its table. Its own HTML would run log text as markup, so that is not used."""

import re
from collections.abc import Callable
from copy import deepcopy
from html import unescape
from typing import Any

_PROPERTIES = frozenset((
    "color", "background", "background-color", "font-weight", "font-style", "text-align", "text-decoration",
    "opacity",
))  # fmt: skip
_HARMLESS = re.compile(r"(?:[\w\s#%.,)-]|(?:rgba?|hsla?|linear-gradient)\()+")
_OPAQUE = re.compile(r"#(?:\w{3}){1,2}|(?!transparent|none|inherit)[a-z]+|(?:rgb|hsl)\(.*", re.IGNORECASE)

Cell = tuple[int, int]


class Styled:
    """Rows and columns are positions in the Styler's `data`."""

    def __init__(self, styler: Any) -> None:
        # pandas has no public way to a Styler's results.
        self._styler = deepcopy(styler)._compute()
        self.caption: str | None = styler.caption if isinstance(styler.caption, str) else None
        self.hidden_rows, self.hidden_columns = set(styler.hidden_rows), set(styler.hidden_columns)
        self.hidden_levels = {at for at, is_hidden in enumerate(styler.hide_index_) if is_hidden}

    def text(self, cell: Cell, value: Any) -> str | None:
        """None where it has no format of its own."""
        return _formatted(self._styler._display_funcs, cell, value)

    def heading(self, level: int, column: int, label: Any) -> str | None:
        return _formatted(self._styler._display_funcs_columns, (level, column), label)

    def row_label(self, row: int, level: int, label: Any) -> str | None:
        return _formatted(self._styler._display_funcs_index, (row, level), label)

    def style(self, cell: Cell) -> str:
        given = ((str(name).strip(), str(value).strip()) for name, value in self._styler.ctx.get(cell, ()))
        kept = {name: value for name, value in given if name in _PROPERTIES and _HARMLESS.fullmatch(value)}
        if "color" not in kept and _OPAQUE.fullmatch(fill := kept.get("background-color", "")):
            # Black or white, whichever shows on it. The theme's own may not.
            kept["color"] = f"oklch(from {fill} clamp(0, (0.62 - l) * 1000, 1) 0 0)"
        return ";".join(f"{name}:{value}" for name, value in kept.items())


def _formatted(formats: Any, cell: Cell, value: Any) -> str | None:
    plain: Callable[[Any], Any] = formats.default_factory()
    text = str(formats[cell](value))
    return None if str(plain(value)) in (text, unescape(text)) else text
