"""Credentials in a table's column or beside their label, and in the rows of an INSERT or a Secret."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .names import FOREIGN_LABEL, NAME_END, Sense, kind_named, sense_of
from .rules import BREAK, GAP, QUOTE, Rule, matches
from .spans import Span, span_in
from .values import is_password, looks_like_password, looks_random

_BAR = r"(?:[|│┃]|\\+u250[23])"
_WIDE = r"(?:  |\t|\\+t)"
_DRESS = r"""[ `*"\\]*"""
_LABEL = (
    rf"(?:{NAME_END}|{FOREIGN_LABEL}){_DRESS}{_BAR}|{_BAR}{_DRESS}(?:\w+ )?\w*{NAME_END}{_DRESS}(?:{BREAK}|$)"
    rf"|{NAME_END}[,;]\w|[,;]\w*{NAME_END}{BREAK}"
    # In JSON, a table's quotes are escaped, and those of a list are not.
    rf"""|{NAME_END}"(?:[,;]"[\w ]*")*\r?\n|{NAME_END}\\+"(?:[,;]\\+"[\w ]*\\+")*\\+[rn]"""
    rf"|{_WIDE}(?:(?i:password|api[_ ]key)|SECRET|TOKEN)(?:{_WIDE}|{BREAK}|$)|(?i:password){_WIDE}"
)
# Each gives the cells of a line, as the first group.
_SPLITS = (
    ("|│┃", re.compile(r"(?:^|(?<=[|│┃]))([^|│┃]++)")),
    (",", re.compile(r'(?:^|(?<=,))("[^"]*+"|[^,]*+)')),
    (";", re.compile(r'(?:^|(?<=;))("[^"]*+"|[^;]*+)')),
    ("\t", re.compile(r"(?:^|(?<=\t))([^\t]*+)")),
    (" ", re.compile(r"(\S++(?>(?: \S++)*))")),
)
_HEADING = re.compile(r"[\w ./()#-]{0,40}")
_RULER = re.compile(r"[\s|:+=─━│┼├┤╋╇┡┩-]++")
_NO_PASSWORD = re.compile(
    r"(?i)yes|no|n/a|-+|required|optional|(?:un)?supported|(?:en|dis)abled|string|text|\(.*\)|[\W_]+"
)
_LONGEST_LINE = 4000

_INSERT = rf"(?i)insert\s+into\s+[^\s(]+{GAP}*\(([^()]*{NAME_END}[^()]*)\){GAP}*values"
_SQL_TOKEN = re.compile(r"\s*+(?:'((?:[^']|'')*+)'|([(),])|[^\s(),';]++)")

_SECRET = rf"kind(?:{QUOTE})?: *(?:{QUOTE})?Secret\b"
_DATA = re.compile(r'(?m)^( *+)"?(?:data|stringData)"?: *+\{?\n((?>(?:\1 ++.*+\n?)+))')
_ENTRY = re.compile(r"""(?m)^ ++"?(?!user(?:name)?"?:)[\w.-]++"?: ++["']?([^\s"'|>]++)""")


def _cells(line: str, offset: int, split: re.Pattern[str]) -> list[Span]:
    cells = []
    for match in split.finditer(line.strip("\r")):
        text = match[1].strip(" \t`*\"'")
        start = offset + match.start(1) + match[1].find(text)
        cells.append(Span(start, start + len(text), text))
    return cells


def _fits(value: str, name: str, is_column: bool) -> bool:
    """A column of passwords holds nothing else, while a row may describe one: `| password | text |`."""
    if kind_named(name) != "password":
        return looks_random(value) and looks_like_password(value)
    is_any = is_column and sense_of(name) is Sense.PASSWORD and is_password(value)
    return looks_like_password(value) or (is_any and " " not in value and not _NO_PASSWORD.fullmatch(value))


def in_tables(text: str) -> Iterator[Span]:
    read = 0
    for label in matches(_LABEL, text):
        inside = label.start() + len(label[0]) - len(label[0].lstrip("\r\n"))
        if inside < read:
            continue
        start, read = text.rfind("\n", 0, inside) + 1, _line_end(text, inside)
        if read - start > _LONGEST_LINE:
            continue
        spans, read = _in_table(text, start, read)
        yield from spans


def _in_table(text: str, start: int, end: int) -> tuple[list[Span], int]:
    """The secrets in this line, or below it if it is a heading, and how far that has read."""
    line = text[start:end]
    for signs, split in _SPLITS:
        cells = _cells(line, start, split) if any(sign in line for sign in signs) else []
        named = {at: cell.secret for at, cell in enumerate(cells) if _is_label(cell)}
        if len(cells) < 2 or not named:
            continue
        beside = list(_beside_labels([cells]))
        if beside or not all(_HEADING.fullmatch(cell.secret) for cell in cells):
            return beside, end
        rows, end = _rows(text, end, split, len(cells))
        # The name may also be a value of the first column, above more of its kind.
        is_column = len(named) < len(cells) and (min(named) > 0 or _has_ruler(text, start) or signs == ",")
        return [*_below_labels(rows, named, is_column), *_beside_labels(rows)], end
    return [], end


def _is_label(cell: Span) -> bool:
    return bool(_HEADING.fullmatch(cell.secret) and sense_of(cell.secret))


def _below_labels(rows: list[list[Span]], named: dict[int, str], is_column: bool) -> Iterator[Span]:
    for at, name in named.items():
        spans = (row[at]._replace(kind=kind_named(name)) for row in rows)
        yield from (span for span in spans if _fits(span.secret, name, is_column))


def _beside_labels(rows: list[list[Span]]) -> Iterator[Span]:
    for row in rows:
        for label, value in pairwise(row):
            if _is_label(label) and _fits(value.secret, label.secret, False):
                yield value._replace(kind=kind_named(label.secret))


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _has_ruler(text: str, heading: int) -> bool:
    below = _line_end(text, heading) + 1
    return bool(_RULER.fullmatch(text, below, _line_end(text, below)))


def _rows(text: str, end: int, split: re.Pattern[str], width: int) -> tuple[list[list[Span]], int]:
    """Those that follow the line which ends at `end`, and where the last of them ends."""
    rows = []
    while end < len(text):
        line = text[end + 1 : _line_end(text, end + 1)]
        if not _RULER.fullmatch(line):
            if len(cells := _cells(line, end + 1, split)) != width:
                break
            rows.append(cells)
        end += len(line) + 1
    return rows, end


def _inserted(text: str) -> Iterator[Span]:
    at = 0
    for statement in matches(_INSERT, text):
        names = [name.strip(' \n`"\\[]') for name in statement[1].split(",")]
        depth, column, at = 0, 0, max(at, statement.end())
        while (token := _SQL_TOKEN.match(text, at)) and (depth or token[2]):
            at, depth = token.end(), depth + (token[2] == "(") - (token[2] == ")")
            column = column + (token[2] == "," and depth == 1) if depth else 0
            name = names[column] if token[1] and column < len(names) else ""
            if sense_of(name) and _fits(token[1], name, True):
                yield span_in(text, *token.span(1), kind_named(name))


def _in_kubernetes_secrets(text: str) -> Iterator[Span]:
    start = 0
    for document in text.split("\n---"):
        if re.search(_SECRET, document):
            for data in _DATA.finditer(text, start, start + len(document)):
                spans = (span_in(text, *entry.span(1)) for entry in _ENTRY.finditer(text, *data.span(2)))
                yield from (span for span in spans if is_password(span.secret) and "{{" not in span.secret)
        start += len(document) + 4


TABLE_RULES = (
    Rule(_LABEL, in_tables, needs_name=True),
    Rule(_INSERT, _inserted, needs_name=True),
    Rule(_SECRET, _in_kubernetes_secrets),
)
