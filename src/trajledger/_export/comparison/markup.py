"""Pieces of HTML that read well on light and on dark: text inherits its colour, and tints are see-through."""

from html import escape

from ..._model.text import one_line

LINE = "1px solid rgba(146,155,171,0.3)"
RED, QUIET = "220,74,79", "146,155,171"
TINTS = {"changed": "211,162,74", "only_a": "58,160,184", "only_b": "132,102,204"}


def tint(colour: str, strength: float) -> str:
    return f"background-color:rgba({colour},{strength})"


def code(html: str) -> str:
    # Notebook viewers typeset math and link URLs anywhere but in code.
    style = "background-color:transparent;color:inherit;padding:0;font-size:12px;white-space:pre-wrap"
    return f'<code style="{style}">{html}</code>'


def quoted(text: str) -> str:
    return code(escape(one_line(text)))


def faint(html: str) -> str:
    return f'<span style="opacity:0.68">{html}</span>'


def tag(words: str, colour: str) -> str:
    style = f"{tint(colour, 0.28)};border-radius:3px;padding:1px 6px;font-size:11px;white-space:nowrap"
    return f'<span style="{style}">{words}</span>'


def cell(html: str, style: str = "", *, span: int = 1, name: str = "td") -> str:
    base = f"padding:3px 10px;text-align:left;vertical-align:top;max-width:none;border-bottom:{LINE}"
    return f'<{name} colspan="{span}" style="{base};{style}">{html}</{name}>'


def row(*cells: str) -> str:
    return f'<tr style="background-color:transparent">{"".join(cells)}</tr>'


def table(rows: list[str], style: str, name: str = "") -> str:
    base = "border-collapse:collapse;font-size:12px;line-height:18px;margin:0 0 14px"
    return f'<table class="{name}" style="{base};{style}">{"".join(rows)}</table>'
