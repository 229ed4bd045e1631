"""What every part of an article can do, and what it is given for that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO, NamedTuple

import pandas as pd

from ..._store.snapshot import Snapshot
from ..redaction import Redact, Redactor, Secrets
from ..table_redactor import TableRedactor
from .links import Links

_OUR_IDS = re.compile(r"report|bundle|(view|chart)-\d.*")


class Entry(NamedTuple):
    """A line of the table of contents. `text` is redacted."""

    id: str
    text: str
    # None for a figure, which stands below the heading before it.
    level: int | None


@dataclass
class Draft:
    """An article while it is written."""

    redact: Redact
    secrets: Secrets
    masks: TableRedactor
    links: Links
    # Takes the data of charts and views.
    data: IO[bytes]
    # The least level of any heading in the Markdown, which becomes level 2.
    top_level: int
    contents: list[Entry] = field(default_factory=list)
    charts: int = 0
    has_pixels: bool = False
    _ids: set[str] = field(default_factory=set)

    def redactor(self) -> Redactor:
        """One that counts from 0. Pass it to `count` afterwards."""
        return Redactor(self.redact, self.secrets)

    def count(self, redactor: Redactor) -> None:
        self.masks.redactor.found.update(redactor.found)

    def list_entry(self, text: str, level: int | None = None) -> str:
        """Returns its id, which is made from the text so that Markdown can link to it."""
        name = stem = re.sub(r"[^\w-]", "", "-".join(text.lower().split())) or "section"
        if _OUR_IDS.fullmatch(stem):
            name = stem = f"section-{stem}"
        if name in self._ids:
            name = f"{stem}-{len(self.contents) + 1}"
        self._ids.add(name)
        self.contents.append(Entry(name, text, level))
        return name


class Part:
    # All of their secrets are masked in every part.
    snapshots: Sequence[Snapshot] = ()
    tables: Sequence[pd.DataFrame] = ()
    # Its text does not tell where it is from, so it loses the secrets of every open session.
    may_quote = False
    # What its owner was told to mask.
    redact: Redact = True
    lang: str | None = None

    def search(self, masks: TableRedactor) -> None:
        """Passes its own text through `masks`, since what that gives away may stand bare in another part."""

    def html(self, draft: Draft) -> str:
        raise NotImplementedError
