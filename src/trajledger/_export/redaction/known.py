"""Finds the secrets that a session gives away in one place, wherever else they occur."""

import re
from base64 import b64encode
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby
from urllib.parse import unquote

from ..._model.masks import SecretKind
from .logins import decoded_base64
from .rules import ESCAPE, compiled, encoded, matches_of
from .spans import Span
from .values import is_distinctive, is_words, looks_random

Secrets = Mapping[str, SecretKind]

# A shorter one counts only as a whole word.
_UNMISTAKABLE = 12
_LEAST_CUT = 4
_DEEPEST_FORK = 32
_ESCAPE_END = re.compile(rf"(?:{ESCAPE})\Z")
_UNICODE_ESCAPE = re.compile(r"\\+u([\da-fA-F]{4})")
_PIECES = re.compile(r"""[^\s"'\\;,]+""")
_LOGIN = re.compile(r"[\w.@-]{1,64}:([^:/\s]+)")
_CUT_END = re.compile(r"…|\.\.\.|\\+u2026")


def identity(secret: str) -> str:
    """The same however a value is escaped."""
    return unquote(_UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), secret).replace("\\", ""))


class Known:
    def __init__(self, secrets: Secrets) -> None:
        # For each form, the secret that it stands for.
        self._origins: dict[str, tuple[str, SecretKind]] = {}
        for secret, kind in secrets.items():
            self._origins |= {
                each: (secret, kind) for form in _forms(secret, kind) for each in (form, identity(form))
            }
        self._sorted = sorted(filter(None, self._origins))
        whole = _any_of(self._sorted)
        starts = _any_of(list(dict.fromkeys(each[:_LEAST_CUT] for each in self._sorted)))
        cut = rf'(?:{starts})[^\s"…]*?(?:…|\.\.\.|\\+u2026|\\*"|$)'
        self._whole, self._cut = (compiled(each, longest=each is whole) for each in (whole, cut))

    def __bool__(self) -> bool:
        return bool(self._sorted)

    def may_be_in(self, data: bytes) -> bool:
        return bool(self._whole.search(data) or self._cut.search(data)) or data.startswith("…".encode())

    def has_piece(self, text: str) -> bool:
        piece = text.strip().casefold()
        is_odd = len(piece) >= _LEAST_CUT and not (piece.isalpha() and is_words(text.strip()))
        return is_odd and any(piece in each.casefold() for each in self._sorted)

    def spans(self, text: str) -> Iterator[Span]:
        for match in matches_of(self._whole, text):
            start, end = match.span()
            if end - start >= _UNMISTAKABLE or (
                _starts_word(text, start) and not _is_alnum(text[end : end + 1])
            ):
                yield Span(start, end, *self._origins.get(identity(match[0]), (match[0], "key")))
        yield from self._cut_short(text)
        if text.startswith("…"):
            yield from self._begun_within(text[1:].removesuffix("…"))

    def _begun_within(self, snippet: str) -> Iterator[Span]:
        """A search's snippet may start in the middle of a secret, and end there too."""
        head = snippet[:_LEAST_CUT]
        for form in self._sorted if len(head) == _LEAST_CUT else ():
            at = form.find(head, 1)
            while at > 0 and not (snippet.startswith(form[at:]) or form.startswith(snippet, at)):
                at = form.find(head, at + 1)
            if at > 0:
                yield Span(1, 1 + min(len(snippet), len(form) - at), *self._origins[form])

    def _cut_short(self, text: str) -> Iterator[Span]:
        """A title, or a line of output, may end in the middle of a secret."""
        for match in matches_of(self._cut, text):
            word, *dots = _CUT_END.split(match[0].rstrip('"\\'))
            for at in range(min(len(word) - _LEAST_CUT + 1, 200)):
                part = word[at:]
                whole = self._sorted[min(bisect_left(self._sorted, part), len(self._sorted) - 1)]
                is_start = whole.startswith(part) and _starts_word(text, match.start() + at)
                is_word = part.isalpha() and part[1:].islower()
                if is_start and not is_word and (dots or looks_random(part, least=6)):
                    yield Span(match.start() + at, match.start() + len(word), *self._origins[whole])
                    break


def _forms(secret: str, kind: SecretKind) -> Iterator[str]:
    """The value, and those of its parts and encodings that would give it away."""
    is_chosen = kind in ("password", "pattern")
    is_distinct = "\n" not in secret and is_distinctive(secret, is_chosen)
    if is_distinct:
        yield secret
        yield from (b64encode(encoded(secret + end)).decode().rstrip("=") for end in ("", "\n"))
    if (decoded := decoded_base64(secret)) and is_distinctive(decoded := decoded.split(":", 1)[-1], True):
        yield decoded
    if (login := _LOGIN.fullmatch(secret)) and is_distinctive(login[1], True):
        yield login[1]
    # The lines of a private key, the values of a cookie, and the odd word of a passphrase.
    pieces = _PIECES.findall(secret.replace("\\n", "\n"))
    for piece in pieces if len(pieces) > 1 or "=" in secret.rstrip("=") else ():
        value = piece.partition("=")[2] if piece.rstrip("=").count("=") else piece
        if looks_random(value, least=8 if is_chosen else 16):
            yield value


def _any_of(values: list[str], depth: int = 0) -> str:
    """A tree of sorted values. With a flat list, RE2 would carry every value along in each of its states."""
    if len(values) < 2 or depth == _DEEPEST_FORK:
        return "|".join(map(_in_any_spelling, values))
    branches = []
    for _, group in groupby(values, key=lambda value: value[:1]):
        alike = list(group)
        first, last = alike[0], alike[-1]
        shared = first[: next((at for at, char in enumerate(first) if char != last[at]), None)]
        rests = [value[len(shared) :] for value in alike]
        branches.append(_in_any_spelling(shared) + (f"(?:{_any_of(rests, depth + 1)})" if any(rests) else ""))
    return "|".join(branches)


def _in_any_spelling(value: str) -> str:
    """An RE2 pattern for it as it is, and as JSON, a shell or a URL escapes it."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda each: _spellings(each[0]), value)


@cache
def _spellings(char: str) -> str:
    data, units = encoded(char), char.encode("utf-16-be", "replace").hex(" ", 2).split()
    in_json = "".join(rf"\\+u{unit}" for unit in units)
    return rf"(?:\\*\x{{{ord(data.decode()):x}}}|(?i:%{data.hex('%')}|{in_json}))"


def _is_alnum(char: str) -> bool:
    return char.isascii() and char.isalnum()


def _starts_word(text: str, at: int) -> bool:
    return not _is_alnum(text[at - 1 : at]) or bool(_ESCAPE_END.search(text, max(at - 24, 0), at))
