"""Markdown. It may quote a log, so it has no HTML, fetches no image, and links only to the web and mail."""

import re
import textwrap
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ..._model.text import without_escapes
from ..table_redactor import TableRedactor
from .part import Draft, Part

_ALLOWED_LINK = re.compile(r"https?://|mailto:|#", re.IGNORECASE)


class Prose(Part):
    may_quote = True

    def __init__(self, text: str) -> None:
        # Triple-quoted text is often indented along with its code.
        self._text = textwrap.dedent(text)
        self._lacks_title = False

    def take_title(self, given: str | None, masks: TableRedactor) -> str | None:
        """A first line of `# Title` is the article's, redacted, unless that was given another."""
        tokens = _masked(self._text, masks)
        title = _words(tokens[1]) if tokens and tokens[0].tag == "h1" else None
        self._lacks_title = title is not None and given in (None, title)
        return title if self._lacks_title else None

    def levels(self) -> list[int]:
        tokens = _parsed(self._text)[3 * self._lacks_title :]
        return [int(each.tag[1]) for each in tokens if each.type == "heading_open"]

    def search(self, masks: TableRedactor) -> None:
        _masked(self._text, masks)

    def html(self, draft: Draft) -> str:
        tokens = _masked(self._text, draft.masks)[3 * self._lacks_title :]
        for at, token in enumerate(tokens):
            if token.type in ("heading_open", "heading_close"):
                level = min(max(int(token.tag[1]) - draft.top_level, 0) + 2, 6)
                token.tag = f"h{level}"
                if token.nesting == 1:
                    token.attrSet("id", draft.list_entry(_words(tokens[at + 1]), level))
        html = _parser().renderer.render(tokens, _parser().options, {})
        return f'<div class="prose">{html}</div>' if tokens else ""


def _parsed(text: str) -> list[Token]:
    return _parser().parse(without_escapes(text))


def _masked(text: str, masks: TableRedactor) -> list[Token]:
    """As it is written, and again as it reads, since an escape or emphasis may stand inside a secret."""
    tokens = _parsed(masks.text(text))
    for inline in (each for each in tokens if each.children):
        for child in inline.children or ():
            child.content = masks.text(_words(child) if child.children else child.content)
            child.attrs = {name: masks.text(str(value)) for name, value in child.attrs.items()}
        if (safe := masks.text(_words(inline))) != _words(inline):
            inline.children = [Token("text", "", 0, content=safe)]
    return tokens


def _words(inline: Token) -> str:
    return "".join("\n" if each.tag == "br" else each.content for each in inline.children or ())


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False})
    parser.validateLink = lambda url: _ALLOWED_LINK.match(url) is not None  # type: ignore[method-assign]
    parser.add_render_rule("image", _image)
    parser.add_render_rule("link_open", _link)
    # What scrolls must be within the keyboard's reach.
    parser.add_render_rule("table_open", lambda *_: '<div class="scroller" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


def _image(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    return f"<em>{escape(tokens[at].content)} ({escape(str(tokens[at].attrs['src']))})</em>"


def _link(_: Any, tokens: Sequence[Token], at: int, *rest: Any) -> str:
    address = str(tokens[at].attrs["href"])
    elsewhere = "" if address.startswith("#") else ' target="_blank" rel="noopener noreferrer"'
    return f'<a href="{escape(address)}"{elsewhere}>'
