"""Which names stand for a credential."""

import re
from enum import Enum, auto
from functools import lru_cache

from ..._model.masks import SecretKind
from .rules import either, or_escaped

LONGEST_NAME = 80


class Sense(Enum):
    # Any value is a secret, a number too.
    PASSWORD = auto()
    # Any text is a secret. A number is a count or an id.
    TOKEN = auto()
    # As TOKEN, and the value runs to the end of its line.
    HEADER = auto()
    # The name has innocent uses, so the value must also look random.
    DOUBTFUL = auto()


_QUALIFIER = either(
    "value string str text plain plaintext raw data base b v hex pem json header confirm confirmation "
    "old new prod production dev staging test live backup primary secondary"
)
_SUFFIXES = rf"(?:(?i:[_. -]*{_QUALIFIER})|[_.-]?\d)*_*"
_KEY_USE = either(
    "signing encryption master account auth session licen[sc]e subscription client app application consumer "
    "ssh deploy admin shared hmac jwt priv role"
)
# How a credential's name ends, for RE2 and for `re`. They decide how much of a log is looked at closely, so
# they leave out what is on every other line: token counts, signatures, and tests that pass.
PASSWORD_END = rf"(?i:pass(?:wor[dt]|wd|phrase|code)s?|pwd|(?:seed|recovery)[_. -]?phrase){_SUFFIXES}"
SURE_END = (
    rf"(?:{PASSWORD_END}|(?i:\w[.-]?pass|[_.-]pw|secrets?|token|(?:access|api|auth|refresh"
    rf"|bearer)[_. -]?tokens|psk"
    rf"|(?:api|secret|private|access|{_KEY_USE})[_. -]?keys?|authori[sz]ation|cookies?|credentials?|mnemonic)"
    rf"{_SUFFIXES})"
)
DOUBTFUL_END = (
    r"(?:[Pp]ass|(?i:[a-z\d][_.-]?key|api[_.-]?key[\w-]*|auth|creds?|\bpw|sig|(?:amz|goog)-signature|bearer|jwt"
    r"|_pat))" + _SUFFIXES
)
NAME_END = f"(?:{SURE_END}|{DOUBTFUL_END})"
# Labels in languages that put no space around a word, and in some others.
FOREIGN_PASSWORD = either(
    "密码 密碼 口令 授权码 パスワード 비밀번호 [Пп]ароль [Cc]ontraseña [Ss]enha [Mm]ot.de.passe"
)
FOREIGN_KEY = either("密钥 秘钥 私钥 密鑰 金鑰 令牌 權杖 凭证 凭据 トークン")
FOREIGN_LABEL = or_escaped(f"(?:{FOREIGN_PASSWORD}|{FOREIGN_KEY})")

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_QUALIFIERS = re.compile(rf"(?: {_QUALIFIER})+$")
_PASSWORD = re.compile(
    r"(?:passwor[dt]|passwd|passphrase|passcode|secret|(?:api|secret|private|access)key|(?:seed"
    r"|recovery)phrase)s?$"
)
_SHORT_PASSWORD = re.compile(
    r"(?:\b(?:db|database|mysql|pg|postgres|redis|mongo|rabbitmq|smtp|mail|email|ftp|ssh|ldap|proxy|admin"
    r"|root|user|auth|key|store|wifi|sudo|become|require) ?(?:pass|pwd?)"
    r"|\w pwd|\b(?:wallet|seed) mnemonic|\bpsk)$"
)
_TOKEN = re.compile(rf"(?:token|credentials?|(?:access|api|auth|refresh|bearer)tokens|{_KEY_USE}key)$")
_HEADER = re.compile(r"(?:authorization|authorisation|cookies?)$")
_DOUBTFUL = re.compile(
    r"(?:\b(?:auth|pass|pwd?|creds?|bearer|jwt)|^sig|\b(?:amz|goog) signature|api ?key \w+|\w (?:key|pat))$"
)
_INNOCENT = re.compile(
    r"\b(?:(?:max|min|num|total|first|last|next|prev|page|per|input|output|prompt|completion|reasoning|eos"
    r"|bos|pad|unk|sep|cls|mask|stop|start|end|special|cancel|cancellation|continuation|progress|idempotency"
    r"|lock|change|starting|key) ?token"
    r"|nopasswd|(?:is|has|use|with|allow|include|show|require|requires)(?! pass$) \w+"
    r"|(?:public|pub|publishable|primary|foreign|sort|partition|cache|idempotency|object|s|row|hash|dedupe?"
    r"|routing|lookup|map|query|storage cache|lock|host|issue|project|site|websocket|socket) key)$"
)
_FOREIGN = (
    (re.compile(f"{FOREIGN_PASSWORD}$"), Sense.PASSWORD),
    (re.compile(f"{FOREIGN_KEY}$"), Sense.TOKEN),
)
_NAMES_A_PASSWORD = re.compile(rf"(?i:pass|pw|phrase|mnemonic|psk)|{FOREIGN_PASSWORD}")


def sense_of(name: str) -> Sense | None:
    return _sense_of(name[-LONGEST_NAME:])


def kind_named(name: str) -> SecretKind:
    return "password" if _NAMES_A_PASSWORD.search(name) else "key"


@lru_cache(maxsize=4096)
def _sense_of(name: str) -> Sense | None:
    if foreign := next((sense for label, sense in _FOREIGN if label.search(name)), None):
        return foreign
    words = _QUALIFIERS.sub("", " ".join(_WORDS.findall(name)).lower())
    joined = words.replace(" ", "")
    if _INNOCENT.search(words):
        return None
    # A command, and a permission in GitHub Actions.
    if name in ("pwd", "id-token"):
        return Sense.DOUBTFUL
    if _PASSWORD.search(joined) or _SHORT_PASSWORD.search(words) or name in ("Pwd", "MNEMONIC"):
        return Sense.PASSWORD
    if name.isupper() and words.endswith((" pass", " pw")):
        return Sense.TOKEN
    if _HEADER.search(joined):
        return Sense.HEADER
    if _TOKEN.search(joined):
        return Sense.TOKEN
    return Sense.DOUBTFUL if _DOUBTFUL.search(words) and name != "PWD" else None
