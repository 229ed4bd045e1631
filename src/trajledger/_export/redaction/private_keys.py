"""Private keys in PEM, OpenSSH, PGP and PuTTY form, also where only the start or the end is there."""

import re
from collections.abc import Iterator

from .rules import BREAK, Rule, pattern_rule
from .spans import Span, span_in

# A line break, also as an escape at any depth.
_BREAK = r"(?:\s|\\{1,16}[nr])"
_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:"
    # Whatever stands between the two marks, such as line numbers or the quotes of source code,
    r"(?>(?:[^-]|-(?!----)){0,20000})-----END [A-Z0-9 ]{0,40}-----"
    # or, where it was cut short, the lines that look like a key's.
    rf"|(?>(?:(?>{_BREAK}+)(?:\d{{1,6}}(?:[\t:|→-]|\\+t) *|-)?"
    rf"(?:[A-Z][\w-]+: [\w,. -]+|[A-Za-z0-9+/=]{{16,}}+|[A-Za-z0-9+/=]++(?=\Z|[\"…\r\n\\])))+))",
    re.ASCII,
)
_END = re.compile(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# Read backwards from that mark: a last line of any length, and the full ones before it.
_LINES = re.compile(
    r"(?>(?:\s|[nr]\\+)+)[A-Za-z0-9+/=]+(?>(?:(?>(?:\s|[nr]\\+)+)[A-Za-z0-9+/=]{40,})+)(?!\\)"
)
_LONGEST_KEY = 20_000


def _private_keys(text: str) -> Iterator[Span]:
    yield from (span_in(text, *key.span(), "private_key") for key in _KEY.finditer(text))
    read = 0
    for mark in _END.finditer(text):
        before = text[max(read, mark.start() - _LONGEST_KEY) : mark.start()]
        if lines := _LINES.match(before[::-1]):
            yield span_in(text, mark.start() - lines.end(), mark.end(), "private_key")
        read = mark.end()


PRIVATE_KEY_RULES = (
    Rule("PRIVATE KEY(?: BLOCK)?-----", _private_keys),
    pattern_rule(
        rf"Private-Lines: \d+{BREAK}+((?:[A-Za-z0-9+/=]+{BREAK}+)*[A-Za-z0-9+/=]{{8,}})",
        "private_key",
        bool,
        trigger="Private-Lines: ",
    ),
    # A PEM file in base64, as a kubeconfig or a Secret has it: "-----BEGIN " and then the kind of key.
    pattern_rule(
        r"LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJ|FQyBQUkl|PUEVOU1NI|FTkNSWVBU)[A-Za-z0-9+/=]{40,}",
        "private_key",
        bool,
    ),
)
