"""Puts the parts on one page, with a title and a table of contents."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from html import escape
from typing import BinaryIO, NamedTuple

from ..._analysis.words import say, speaking
from ..._static_files import static_text
from ..files import redaction_note
from ..redaction import Redact
from ..report.page import PAGE_END, start_page
from ..table_redactor import TableRedactor
from .links import Links
from .part import Draft, Entry, Part
from .prose import Prose
from .secrets import joint_redact, searches_of
from .sessions import EmbeddedView

_DEEPEST_LISTED = 3
_ID = re.compile(r' id="[^"]*"')


class Written(NamedTuple):
    # What needs no script or style sheet.
    fallback: str
    masked: int | None


def write_article(
    parts: Sequence[Part], title: str | None, lang: str, redact: Redact, file: BinaryIO
) -> Written:
    redact = joint_redact(redact, parts)
    searches = searches_of(parts, title, redact)
    secrets = {secret: kind for each in searches for secret, kind in each.secrets.items()}
    masks, views = TableRedactor(redact, searches), [each for each in parts if isinstance(each, EmbeddedView)]
    links = Links([view.target(number) for number, view in enumerate(views, 1)])
    with speaking(lang), tempfile.TemporaryFile(prefix="trajledger-") as data:
        title = title and masks.text(title)
        own = parts[0].take_title(title, masks) if isinstance(parts[0], Prose) else None
        title = title or own or say("Report")
        levels = (level for part in parts if isinstance(part, Prose) for level in part.levels())
        draft = Draft(redact, secrets, masks, links, data, min(levels, default=2))
        content = "\n".join(part.html(draft) for part in parts)
        notes = [redaction_note(masks.redactor.masked)]
        if draft.has_pixels and redact is not False:
            notes.append(say("Nothing in a picture is masked."))
        head, foot = f"<header><h1>{escape(title)}</h1></header>", f"<footer>{' '.join(notes)}</footer>"
        body = f"{head}{_contents(draft.contents)}<main>{content}</main>{foot}"
        start_page(file, lang, title, "article.js", f"<style>{static_text('article.css')}</style>\n", body)
        data.seek(0)
        shutil.copyfileobj(data, file)
    file.write(PAGE_END)
    # It stands in a notebook, whose own headings may have the same ids.
    fallback = head + _ID.sub("", content) + foot
    return Written(fallback.encode(errors="replace").decode(), masks.redactor.masked)


def _contents(entries: Sequence[Entry]) -> str:
    items, label = "".join(_items(entries)), say("Contents")
    return items and f'<nav aria-label="{label}"><p>{label}</p><ol>{items}</ol></nav>'


def _items(entries: Sequence[Entry]) -> Iterator[str]:
    below = 0
    for name, text, level in entries:
        if level is None:
            yield f'<li class="part" style="--depth:{below}"><a href="#{name}">{escape(text)}</a></li>'
        elif level <= _DEEPEST_LISTED:
            below = level - 1
            yield f'<li style="--depth:{level - 2}"><a href="#{name}">{escape(text)}</a></li>'
