"""A DataFrame, a Series or a Styler."""

from html import escape
from typing import Any

import pandas as pd

from ..._analysis.words import say, shortened
from ..._model.text import one_line, without_escapes
from ..table_redactor import TableRedactor
from .cells import Column, column_of
from .frames import is_missing, masked_frame
from .part import Draft, Part
from .styled import Styled

_MOST_ROWS = 2000
_MOST_COLUMNS_IN_SIGHT = 8
_FOLDED_CHARS, _WIDE_FOLDED_CHARS = 320, 96
# What fits across a page and a screen, and what a column that wraps takes of that.
_PAPER_CHARS, _SCREEN_CHARS, _WRAPPED_CHARS = 118, 150, 20


class Table(Part):
    def __init__(self, frame: pd.DataFrame, styled: Styled | None = None) -> None:
        self._frame, self._styled = frame.copy(), styled
        self.tables = [self._frame]
        rows, columns = (styled.hidden_rows, styled.hidden_columns) if styled else ((), ())
        self._rows = [at for at in range(len(frame)) if at not in rows]
        self._columns = [at for at in range(frame.shape[1]) if at not in columns]
        if not styled and len(self._columns) > _MOST_COLUMNS_IN_SIGHT:
            # A row has a link in their place, and they would push a finding's cost out of sight.
            self._columns.sort(key=lambda at: str(frame.columns[at]) == "keys")
        # What is left of a plain count says nothing.
        is_count = frame.index.names == [None] and frame.index.dtype.kind in "iu"
        hidden = styled.hidden_levels if styled else ()
        self._levels = [at for at in range(frame.index.nlevels) if at not in hidden and not is_count]

    def search(self, masks: TableRedactor) -> None:
        self._values(self._frame, masks)
        self._caption(masks)

    def html(self, draft: Draft) -> str:
        masks, rows = draft.masks, self._rows[:_MOST_ROWS]
        shown = self._frame.iloc[rows]
        labels, values = self._values(shown, masks)
        columns = [self._labels(level, rows, labels[level], masks) for level in self._levels]
        columns += [self._column(at, rows, values[at], masks) for at in self._columns]
        links = draft.links.of_rows(shown)
        has_links, width = any(links), sum(_least_chars(*each) for each in columns)
        # On paper, each row of a wide table is a paragraph of names and values.
        is_wide = width > _PAPER_CHARS
        fold = _WIDE_FOLDED_CHARS if width > _SCREEN_CHARS else _FOLDED_CHARS

        heads = [f'<th scope="col" aria-label="{say("Opens in")}"></th>'] * has_links
        for name, column in columns:
            unit = f" <small>{escape(column.unit)}</small>" * bool(column.unit)
            heads.append(f'<th scope="col" class="{column.classes}">{escape(name)}{unit}</th>')
        lines = []
        for at, row in enumerate(rows):
            cells = [f'<td class="links">{" ".join(link.html() for link in links[at])}</td>'] * has_links
            for place, (name, column) in enumerate(columns, -len(self._levels)):
                style = self._styled.style((row, self._columns[place])) if self._styled and place >= 0 else ""
                cells.append(_cell(name * is_wide, column, at, masks.text(style), fold, is_label=place < 0))
            lines.append(f"<tr>{''.join(cells)}</tr>")

        caption = f"<figcaption><b>{escape(text)}</b></figcaption>" if (text := self._caption(masks)) else ""
        count = len(self._rows)
        note = say("The first {:,} of {:,} rows.", len(rows), count) if len(rows) < count else ""
        note = note if rows else say("No rows.")
        return (
            f'<figure class="table"{" data-wide" * is_wide}>{caption}'
            '<div class="scroller" tabindex="0"><table>'
            f"<thead><tr>{''.join(heads)}</tr></thead><tbody>{''.join(lines)}</tbody></table></div>"
            + f'<p class="aside">{note}</p>' * bool(note)
            + "</figure>"
        )

    def _caption(self, masks: TableRedactor) -> str:
        return masks.text(self._styled.caption or "") if self._styled else ""

    def _values(self, frame: pd.DataFrame, masks: TableRedactor) -> tuple[list[list[Any]], list[list[Any]]]:
        """Redacted: each level of the index, and each column."""
        levels = pd.DataFrame({at: frame.index.get_level_values(at) for at in range(frame.index.nlevels)})
        labels = masked_frame(levels.set_axis(list(map(str, frame.index.names)), axis=1), masks)
        values = [column.tolist() for _, column in masked_frame(frame, masks).items()]
        if frame.index.dtype.kind == "O":
            # In a Series or a turned table, it is the row's label that says what a value is.
            names = frame.index.get_level_values(-1).tolist()
            values = [[_named(*pair, masks) for pair in zip(names, each, strict=True)] for each in values]
        return [column.tolist() for _, column in labels.items()], values

    def _labels(
        self, level: int, rows: list[int], safe: list[Any], masks: TableRedactor
    ) -> tuple[str, Column]:
        index = self._frame.index
        name = masks.text("" if index.names[level] is None else str(index.names[level]))
        column, given = column_of(name, safe), index.get_level_values(level)
        if self._styled:
            for at, row in enumerate(rows):
                if _is_same(given[row], safe[at]):
                    column.texts[at] = _own(self._styled.row_label(row, level, given[row]), column, at, masks)
        return name, column

    def _column(
        self, place: int, rows: list[int], safe: list[Any], masks: TableRedactor
    ) -> tuple[str, Column]:
        columns, words = self._frame.columns, []
        for level in range(columns.nlevels):
            label = columns.get_level_values(level)[place]
            text = masks.text(str(label))
            own = self._styled.heading(level, place, label) if self._styled and text == str(label) else None
            words.append(text if own is None else masks.text(own))
        column = column_of(words[-1], safe)
        if self._styled:
            given = self._frame.iloc[rows, place].tolist()
            for at, row in enumerate(rows):
                # A format could cut a secret short, so a value that held one goes without.
                if _is_same(given[at], safe[at]):
                    column.texts[at] = _own(self._styled.text((row, place), given[at]), column, at, masks)
        return " · ".join(filter(None, words)), column


def _least_chars(name: str, column: Column) -> int:
    widest = max((len(each or "") for each in column.texts), default=0)
    return 2 + max(len(name), min(widest, _WRAPPED_CHARS))


def _named(name: Any, value: Any, masks: TableRedactor) -> Any:
    is_field = isinstance(name, str) and isinstance(value, str | int)
    return masks.redactor.field(name, value) if is_field else value


def _is_same(given: Any, safe: Any) -> bool:
    return is_missing(given) or str(given) == str(safe)


def _own(text: str | None, column: Column, at: int, masks: TableRedactor) -> str | None:
    return column.texts[at] if text is None else masks.text(text)


def _cell(name: str, column: Column, at: int, style: str, fold: int, *, is_label: bool) -> str:
    """Text of more than `fold` characters opens on a click."""
    text, tag = column.texts[at], "th" if is_label else "td"
    content = '<span class="missing">–</span>' if text is None else escape(without_escapes(text).strip())
    if text and len(text) > fold and "long" in column.classes:
        start = escape(shortened(one_line(text[: 4 * fold]), fold * 3 // 4))
        content = f"<details><summary>{start}</summary>{content}</details>"
    attributes = {
        "scope": "row" * is_label,
        "class": column.classes.strip(),
        "style": style,
        "title": text if column.classes == "id" and len(text or "") > _WRAPPED_CHARS else "",
        "data-name": name,
    }
    written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if value)
    return f"<{tag}{written}>{content}</{tag}>"
