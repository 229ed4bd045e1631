"""Secrets that are known by their looks."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..._model.text import PREVIEW_CHARS
from .names import Sense, is_secret
from .sieve import Sieve
from .spans import Span, span_in

# A line break, also as an escape at any depth.
_BREAK = r"(?:\s|\\{1,16}[nr])"
# What may stand right before a key though it ends in a letter or digit: an escape or a colour code.
_ESCAPE_END = re.compile(r"(?:\\[nrtbf]|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|%[0-9A-F]{2}|\[[\d;]*[mK])\Z")


def _is_mixed(key: str) -> bool:
    """Tells a key from hyphenated words."""
    return bool(re.search(r"[A-Za-z0-9]{20}|\d.*\d|[A-Z].*[A-Z]", key[:300]))


def _is_token(token: str) -> bool:
    return len(token) >= 24 or bool(re.search(r"\d|[a-z][A-Z].*[A-Z]", token))


def _is_login(token: str) -> bool:
    try:
        login = b64decode(token.rstrip("=") + "==").decode()
    except ValueError:
        return False
    return ":" in login and login.isprintable()


def _is_password(password: str) -> bool:
    return is_secret(password, Sense.PASSWORD)


class _Shape(NamedTuple):
    # Text without it is passed over.
    sign: str
    # Its last group, if it has any, is the secret.
    pattern: re.Pattern[str]
    check: Callable[[str], bool] | None
    starts_word: bool


def _shape(
    sign: str, rest: str, check: Callable[[str], bool] | None = None, *, starts_word: bool = True
) -> _Shape:
    return _Shape(sign, re.compile(re.escape(sign) + rest, re.ASCII), check, starts_word)


_SHAPES = (
    _shape("sk-", r"[\w-]{16,}+", _is_mixed),  # OpenAI, Anthropic, DeepSeek, OpenRouter
    *(_shape(sign, r"(?:live|test)_[A-Za-z0-9]{10,}+") for sign in ("sk_", "rk_")),  # Stripe
    _shape("whsec_", r"[A-Za-z0-9+/=]{20,}+"),
    *(_shape(sign, r"[A-Z0-9]{16}(?![A-Za-z0-9])") for sign in ("AKIA", "ASIA")),  # AWS
    *(_shape(f"gh{kind}_", r"[A-Za-z0-9]{20,}+") for kind in "pousr"),  # GitHub
    _shape("github_pat_", r"\w{20,}+"),
    *(_shape(f"gl{kind}-", r"[\w-]{20,}+(?:\.\w\w\.\w{9})?") for kind in ("pat", "dt", "rt")),  # GitLab
    _shape("xox", r"[abcdeoprs]-[\w%-]{10,}+"),  # Slack
    _shape("xapp-", r"\d-[\w-]{10,}+"),
    _shape("hooks.slack.com/", r"(?:services|workflows|triggers)/([\w/]{20,}+)"),
    _shape("/api/webhooks/", r"\d++/([\w-]{30,}+)", starts_word=False),  # Discord
    _shape("AIza", r"[\w-]{30,}+"),  # Google
    _shape("ya29.", r"[\w.-]{20,}+"),
    _shape("GOCSPX-", r"[\w-]{20,}+"),
    _shape("hf_", r"[A-Za-z0-9]{30,}+"),
    _shape("npm_", r"[A-Za-z0-9]{30,}+"),
    _shape("pypi-", r"AgE[\w-]{20,}+"),
    *(_shape(sign, r"[A-Za-z0-9]{30,}+") for sign in ("gsk_", "xai-", "r8_", "pplx-", "shpat_", "dop_v1_")),
    *(_shape(sign, r"[\w-]{24,}+", _is_mixed) for sign in ("tvly-", "nvapi-", "dckr_pat_", "hvs.")),
    _shape("SG.", r"[\w-]{20,30}+\.[\w-]{30,}+"),  # SendGrid
    _shape("AGE-SECRET-KEY-", r"[A-Z0-9]{30,}+"),
    # The optional rest lets a long run that is no JWT be passed in one step.
    _shape("eyJ", r"[\w-]{8,}+(?:\.[\w-]{2,}+(?:\.[\w-]++){0,3})?", lambda token: "." in token),
    *(_shape(sign, r" ++([\w.~+/-]{8,}+=*)", _is_token) for sign in ("Bearer", "bearer", "BEARER")),
    _shape("Basic", r" ++([A-Za-z0-9+/]{8,}+=*)", _is_login),
    _shape(
        "-----BEGIN ",
        r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:"
        # Whatever stands between the two marks, such as line numbers or the quotes of source code,
        r"(?>(?:[^-]|-(?!----)){0,20000})-----END [A-Z0-9 ]{0,40}-----"
        # or, where it was cut short, the lines that look like a key's.
        rf"|(?>(?:(?>{_BREAK}+)(?:\d{{1,6}}(?:[\t:|→-]|\\+t) *|-)?"
        rf"(?:[A-Z][\w-]+: [\w,. -]+|[A-Za-z0-9+/=]{{16,}}+|[A-Za-z0-9+/=]++(?=\Z|[\"…\r\n\\])))+))",
        starts_word=False,
    ),
    _shape(
        "://",
        r"[^\s/:\"'\\?#\[]{0,256}+:(?!\d+[/?#,])([^\s/\"\\]{1,512}|[^\s@\"\\]{1,64})@(?=[\w\[$<{-])",
        _is_password,
        starts_word=False,
    ),
    _shape("://", r"([A-Za-z0-9_-]{32,256}+)@", starts_word=False),
    _shape(
        "curl ", r"[^\n]{0,300}?(?<![\w-])(?:-u|--user)[ =]?\\*[\"']?[^\s:]{0,99}:([^\s\"'\\]+)", _is_password
    ),
    _shape("mysql", r"[^\n|;&]{0,200}? -p(?!\d+:\d)\\*[\"']?([^\s\"'\\]+)", _is_password),
    _shape("sshpass -p", r" ?\\*[\"']?([^\s\"'\\]+)", _is_password),
)


# What follows these may hold escapes, so their rules can fail on JSON text and still apply to its strings.
_LEADS = ("-----BEGIN ", "://", "curl ", "mysql", "sshpass -p")
_SIEVE = Sieve([shape.sign for shape in _SHAPES])
_KEY_END = re.compile(r"-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# Read backwards from that mark: a last line of any length, and the full ones before it.
_KEY_LINES = re.compile(
    r"(?>(?:\s|[nr]\\+)+)[A-Za-z0-9+/=]+(?>(?:(?>(?:\s|[nr]\\+)+)[A-Za-z0-9+/=]{40,})+)(?!\\)"
)
_LONGEST_KEY = 20_000
# A title or a label that was cut inside a secret.
_CUT = re.compile(
    r"(?:(?<![A-Za-z0-9])((?:sk-|[sr]k_|gh[pousr]_|github_pat_|glpat-|xox\w-|AKIA|ASIA|AIza|hf_|npm_|pypi-|eyJ)"
    r"[\w.-]++)|://[^\s/:]*+:(?!\d+[/…])([^\s/@…]++)@?|[Bb]earer ([\w.~+/-]++))…\Z",
    re.ASCII,
)


def shape_places(text: str) -> Iterator[int]:
    """Where a rule could apply, whatever its checks then say. A match may run on into the next string."""
    for i in _SIEVE.present(text):
        sign, pattern = _SHAPES[i][:2]
        if sign in text and (sign in _LEADS or pattern.search(text)):
            yield from (match.start() for match in re.finditer(re.escape(sign), text))
    if "PRIVATE KEY" in text:
        yield from (match.start() for match in _KEY_END.finditer(text))
    if "…" in text:
        yield from (match.start() for match in re.finditer("…", text))


def shaped_secrets(text: str) -> Iterator[Span]:
    for i in _SIEVE.present(text):
        sign, pattern, check, starts_word = _SHAPES[i]
        at = text.find(sign)
        while at >= 0 and (match := pattern.search(text, at)):
            at = match.end()
            if starts_word and not _starts_word(text, match.start()):
                continue
            span = span_in(text, *match.span(pattern.groups))
            if check is None or check(span.secret):
                yield span
    if text.endswith("…") and (cut := _CUT.search(text, max(len(text) - PREVIEW_CHARS, 0))):
        yield span_in(text, *cut.span(cut.lastindex or 0))
    if "PRIVATE KEY" in text:
        yield from _headless_keys(text)


def _headless_keys(text: str) -> Iterator[Span]:
    """Private keys of which an output shows only the end."""
    read = 0
    for mark in _KEY_END.finditer(text):
        before = text[max(read, mark.start() - _LONGEST_KEY) : mark.start()]
        if lines := _KEY_LINES.match(before[::-1]):
            yield span_in(text, mark.start() - lines.end(), mark.end())
        read = mark.end()


def _starts_word(text: str, at: int) -> bool:
    before = text[at - 1 : at]
    return not (before.isascii() and before.isalnum()) or bool(_ESCAPE_END.search(text, max(at - 24, 0), at))
