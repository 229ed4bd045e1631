"""Which field names stand for a credential, and which values cannot be one."""

import re
from enum import Enum, auto
from functools import lru_cache

LONGEST_NAME = 80
# Every credential name holds one of these.
STEMS = ("pass", "pwd", "secret", "token", "key", "auth", "cookie", "credential", "sig", "bearer", "jwt")


class Sense(Enum):
    # Any value is a secret, a number too.
    PASSWORD = auto()
    # Any text is a secret. A number is a count or an id.
    TOKEN = auto()
    # As TOKEN, and the value runs to the end of its line.
    HEADER = auto()
    # The name has innocent uses, so the value must also look random.
    DOUBTFUL = auto()


_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_QUALIFIERS = re.compile(
    r"(?: (?:value|string|str|text|plain|plaintext|raw|data|base|b|v|hex|pem|json|header|confirm|confirmation"
    r"|old|new|prod|production|dev|staging|test|live|backup|primary|secondary))+$"
)
_PASSWORD = re.compile(r"(?:password|passwd|passphrase|passcode|secret|(?:api|secret|private|access)key)s?$")
_SHORT_PASSWORD = re.compile(
    r"(?:\b(?:db|database|mysql|pg|postgres|redis|mongo|rabbitmq|smtp|mail|email|ftp|ssh|ldap|proxy|admin|root"
    r"|user|auth|key|store) ?(?:pass|pwd)|\w pwd)$"
)
_TOKEN = re.compile(
    r"(?:token|credentials?|(?:access|api|auth|refresh|bearer)tokens|(?:signing|encryption|master|account|auth"
    r"|session|license|licence|subscription|client|app|application|consumer|ssh|deploy|admin|shared|hmac|jwt"
    r"|priv|servicerole)key)$"
)
_HEADER = re.compile(r"(?:authorization|authorisation|cookies?)$")
_DOUBTFUL = re.compile(r"(?:\b(?:auth|pass|pwd|bearer|jwt)|^sig|\b(?:amz|goog) signature|api ?key \w+)$")
_INNOCENT = re.compile(
    r"\b(?:(?:max|min|num|total|first|last|next|prev|page|per|input|output|prompt|completion|reasoning|eos|bos"
    r"|pad|unk|sep|cls|mask|stop|start|end|special|cancel|cancellation|continuation|progress) ?token"
    r"|(?:is|has|use|with|allow|include|show|require|requires) \w+"
    r"|(?:public|publishable|primary|foreign|sort|partition|cache|idempotency|object) key)$"
)
_PLACEHOLDER = re.compile(
    r"(?:(?:bearer|basic|token) ?)?(?:\[redacted\]|\*+|x{3,}|\.{3}|…|<[\w -]+>|\$\{\w+\}|\$?\{\{[^{}]*\}\}"
    r"|\{[a-z_.]+\}|(?-i:\$[A-Z][A-Z_\d]*|\$[a-z_]+)|%\w+%|%s|\$\(.*|null|none|true|false|undefined"
    r"|include|inherit|same-origin|(?-i:PASSED|FAILED))?",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?=\D*\d)(?=[^a-zA-Z]*[a-zA-Z])(?![/.~])[\w+/=%.:~!@#$^&*-]+", re.ASCII)
_COUNT = re.compile(r"-?[\d.,_]{1,11}[kKmM]?")


def sense_of(name: str) -> Sense | None:
    return _sense_of(name[-LONGEST_NAME:])


@lru_cache(maxsize=4096)
def _sense_of(name: str) -> Sense | None:
    words = _QUALIFIERS.sub("", " ".join(_WORDS.findall(name)).lower())
    joined = words.replace(" ", "")
    if _INNOCENT.search(words):
        return None
    if _PASSWORD.search(joined) or _SHORT_PASSWORD.search(words) or name in ("Pwd", "pwd"):
        return Sense.DOUBTFUL if name == "pwd" else Sense.PASSWORD
    if name.isupper() and words.endswith(" pass"):
        return Sense.TOKEN
    if _HEADER.search(joined):
        return Sense.HEADER
    if _TOKEN.search(joined):
        return Sense.TOKEN
    if _DOUBTFUL.search(words) or (name.isupper() and words.endswith(" key")):
        return Sense.DOUBTFUL
    return None


def is_secret(value: str, sense: Sense) -> bool:
    if _PLACEHOLDER.fullmatch(value.strip()):
        return False
    if sense is Sense.DOUBTFUL:
        return looks_random(value)
    return sense is Sense.PASSWORD or not _COUNT.fullmatch(value)


def looks_random(value: str, least: int = 12) -> bool:
    return len(value) >= least and bool(_RANDOM.fullmatch(value))
