"""A secret that is the whole answer to a question or a command, which only those give away."""

import re

from ..._model.masks import SecretKind
from .names import NAME_END, kind_named, sense_of
from .values import looks_like_password

# After a listing's line number, or the heading that a harness puts above an output.
_ONE_WORD = re.compile(
    r"(?:[^{\[].{0,300}\bOutput:)?\s*+(?:1[→\s])?\s*+(\S++)\s*+(?:<system-reminder>.*)?", re.DOTALL
)
_PRINTS = re.compile(
    r"auth (?:print-\w+-)?token|get-login-password|(?:get|print)-access-token|find-\w+-password|\bop read"
    r"|\bpass show"
    r"|get secrets? .*(?:jsonpath|template)|get-secret-value|secrets versions access|secret show|kv get "
    r".*-field"
    r"|token_(?:hex|urlsafe)|openssl rand|\bpwgen"
)
_NAMES = re.compile(
    rf"(?:echo\W+\$\{{?|printenv |cat [^|;&]*?|config get |path\": ?\"[^\"]*?)"
    rf"([\w-]*{NAME_END})(?:\.txt)?(?![\w./-])"
)
_QUESTION = re.compile(
    r"(?i)\b(?:password|passphrase|token|secret|(?:api|access|license) key)\b|密码|密钥|令牌"
)
_LAST_WORDS = 400


def secret_in_answer(answer: str) -> str | None:
    match = _ONE_WORD.fullmatch(answer)
    return match[1] if match and looks_like_password(match[1].rstrip("…")) else None


def asks_for_secret(text: str, is_command: bool) -> SecretKind | None:
    if not is_command:
        asked = _QUESTION.search(text[-_LAST_WORDS:])
        return kind_named(asked[0]) if asked else None
    names = [match[1] for match in _NAMES.finditer(text) if sense_of(match[1])]
    return kind_named(names[0] if names else text) if names or _PRINTS.search(text) else None
