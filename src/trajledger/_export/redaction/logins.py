"""Credentials that the syntax around them gives away: of addresses, headers, SQL, code and login files."""

import re
from base64 import b64decode
from collections.abc import Iterator

from .names import NAME_END, Sense, kind_named, sense_of
from .rules import GAP, LITERAL, QUOTE, SPACE, START, Rule, either, last_group, matches, pattern_rule
from .spans import Span
from .values import is_password, is_secret, looks_like_password, looks_random

_BARE = r"""((?:[^\s"'\\]|\\[^\snrtu"'\\])+)"""
_OTHER_ARGUMENT = rf"{GAP}*(?:{QUOTE}[^\"'\n]*{QUOTE}|[\w.$]+){GAP}*,"
# These take a user and then a password,
_PAIRS = either(
    r"auth(?:enticate|entication|_basic)? log_?in sign_?in(?:_?with\w+)? "
    r"credentials? creds \w*credentials?provider user_?password passwordauthentication authtokens\.basic"
)
# and these have one more argument before those.
_TRIPLES = either(r"getconnection mysqli?_connect mysqli pdo plainauth add_password")
_PORT_AND_NAMES = r":(?:\d{4,5}|\*):(?:[A-Za-z_][\w-]*|\*):(?:[A-Za-z_][\w.@-]*|\*):"
_FALLBACK = (
    rf"(\w*{NAME_END})(?:(?:{QUOTE})?[\])]?{SPACE}*(?:\|\||\?\?| or){SPACE}*{LITERAL}|:[-=]([^\s}}]+)\}}"
    rf"|{QUOTE}{SPACE}*,{SPACE}*(?:default=)?{LITERAL}{SPACE}*\)|\({LITERAL}\))"
)
_SIGNS = r"(?:(?i:jwt)\.(?:sign|verify|encode|decode)|createHmac)\("
_SIGNED = rf"{_SIGNS}(?:\{{[^{{}}]*\}},|{_OTHER_ARGUMENT}){GAP}*{LITERAL}"
# What a script types at a prompt or into a form's field.
_TYPED = (
    rf"(?i:password)[\w:\]]*(?:{QUOTE}\]?)?{QUOTE}\)(?:\.(?:fill|type|send_?[kK]eys)\(|{GAP}+\w+\.sendline\(){LITERAL}"
    rf"|\.(?:fill|type)\({QUOTE}[^,()]*(?i:password)[^,()]*{QUOTE}, ?{LITERAL}"
)
_EXPECTED = rf"assword:? ?\*?{QUOTE}(?:{GAP}|[{{;])+send (?:-- )?{QUOTE}([^\s\"'\\]+)"
_TERRAFORM = rf"variable {QUOTE}([\w-]*{NAME_END}){QUOTE} *\{{[^{{}}]*?default *= *{LITERAL}"
_DIRECTIVES = either(
    r"requirepass masterauth rootpw bindpw auth_pass enable\s(?:secret|password)(?:\s\d)? "
    r"username\s\S+\sprivilege\s\d+\s(?:secret|password)(?:\s\d)? snmp-server\scommunity"
)
_GETTER = re.compile(
    r"(?i)get|read|load|find|fetch|lookup|parse|has|is[A-Z_]|delete|remove|prompt|ask|require"
)


def _is_token(token: str) -> bool:
    return len(token) >= 24 or bool(re.search(r"\d|[a-z][A-Z].*[A-Z]", token))


def decoded_base64(value: str) -> str | None:
    """None unless it is text."""
    try:
        text = b64decode(value.rstrip("=") + "=" * (-len(value.rstrip("=")) % 4), validate=True).decode()
    except ValueError:
        return None
    return text.strip() if text.strip().isprintable() else None


def _is_url_password(password: str) -> bool:
    return is_password(password) and not re.match(r"\d+[/?#,]", password)


def _is_literal_password(value: str) -> bool:
    """Not the code between two strings."""
    return is_password(value) and value == value.strip() and value[0] not in "+,)]}:;.?"


def _is_directive_value(value: str) -> bool:
    """Not the next word of a sentence about the setting."""
    return is_password(value) and not (value.isalpha() and (len(value) < 8 or value.endswith(("ing", "ion"))))


def _in_code(text: str) -> Iterator[Span]:
    """A default, as in `${DB_PASSWORD:-x}`, or an argument, as in `define("DB_PASSWORD", "x")`."""
    for match in matches(_FALLBACK, text):
        name, span = match[1], last_group(text, match, kind_named(match[1]))
        sense, is_call = sense_of(name), text[match.end(1)] == "("
        if sense is None or not is_secret(span.secret, sense) or (is_call and _GETTER.match(name)):
            continue
        if looks_random(span.secret, least=16) or _is_chosen(span, name, sense, is_call):
            yield span


def _is_chosen(span: Span, name: str, sense: Sense, is_call: bool) -> bool:
    """Whether a default or an argument is a password that a person chose."""
    is_odd = looks_like_password(span.secret) and (span.kind == "password" or name.isupper())
    if is_odd and sense is not Sense.DOUBTFUL:
        return True
    is_set = name.isupper() or (is_call and name.lower().startswith(("set", "with")))
    return is_set and sense is Sense.PASSWORD and not span.secret.isupper() and sense_of(span.secret) is None


def _in_terraform(text: str) -> Iterator[Span]:
    for match in matches(_TERRAFORM, text):
        span, sense = last_group(text, match, kind_named(match[1])), sense_of(match[1])
        if sense and is_secret(span.secret, sense):
            yield span


LOGIN_RULES = (
    pattern_rule(rf"{START}(?:[Bb]earer|BEARER) +([\w.~+/-]{{8,}}=*)", "key", _is_token),
    pattern_rule(
        rf"{START}Basic +([A-Za-z0-9+/]{{8,}}=*)", "password", lambda v: ":" in (decoded_base64(v) or "")
    ),
    pattern_rule(
        r"""://[^\s/:"'\\?#\[]*:([^\s/"\\]+|[^\s@"\\]{1,64})@[\w\[$<{-]""",
        "password",
        _is_url_password,
        trigger=r"""://[^\s/:"'?#\[]*:[^\s@"]+@""",
    ),
    pattern_rule(r"://([\w-]{32,})@", "key", bool),
    # Go's MySQL driver, and Oracle's.
    pattern_rule(
        r"""\w:([^\s"'\\]+)@(?:tcp|unix)\(|:thin:\w+/([^\s"'\\]+)@""",
        "password",
        is_password,
        trigger=r"@(?:tcp|unix)\(|:thin:",
    ),
    pattern_rule(
        rf"(?:(?:PASSWORD|(?i:(?:with|login|encrypted|user|role|owner){SPACE}+"
        rf"(?:\S+{SPACE}+)?password)){SPACE}+[EN]?"
        rf"|(?:IDENTIFIED|(?i:(?:user|to|exists){SPACE}+\S+{GAP}+identified))"
        rf"(?i:{SPACE}+(?:with{SPACE}+\S+{SPACE}+)?by{SPACE}+(?:password{SPACE}+)?)"
        rf"|(?i:set{SPACE}+password{SPACE}+for{SPACE}+\S+{SPACE}*={SPACE}*(?:password\()?)"
        rf"|{START}crypt\(){LITERAL}"
        rf"|IDENTIFIED BY ([A-Za-z][\w$#!@]*)|(?i:user \w+ identified by) ([A-Za-z][\w$#!@]*);",
        "password",
        lambda value: _is_literal_password(value) and value not in ("PASSWORD", "RANDOM"),
        trigger=rf"(?i:password{SPACE}+(?:[en]?{QUOTE}|for )"
        rf"|identified{SPACE}+(?:with|by{SPACE}+(?:{QUOTE}|password|\S+;)))"
        rf"|IDENTIFIED BY|crypt\({QUOTE}",
    ),
    pattern_rule(
        rf"(?i:{_PAIRS})(?:(?:{QUOTE})?{SPACE}*(?:=>?|:){SPACE}*[(\[]|\()"
        rf"{_OTHER_ARGUMENT}{GAP}*{LITERAL}{GAP}*[,)\]]"
        rf"|(?i:{_TRIPLES})\({_OTHER_ARGUMENT}{_OTHER_ARGUMENT}{GAP}*{LITERAL}",
        "password",
        _is_literal_password,
    ),
    Rule(_FALLBACK.replace(r"\w*", "", 1), _in_code, needs_name=True),
    pattern_rule(rf"{START}pwd: ?{LITERAL},{GAP}*roles", "password", is_password, needs_name=True),
    pattern_rule(_SIGNED, "key", _is_literal_password, trigger=_SIGNS),
    pattern_rule(_TYPED, "password", _is_literal_password, needs_name=True),
    pattern_rule(_EXPECTED, "password", is_password),
    Rule(_TERRAFORM, _in_terraform, needs_name=True),
    # .pgpass: host, port, database, user, password. An IPv6 address has that form too.
    pattern_rule(
        rf"[\w*]{_PORT_AND_NAMES}{_BARE}",
        "password",
        lambda value: is_password(value) and not re.fullmatch(r"[0-9a-f]{0,4}(?::[0-9a-f/]*)+", value),
        trigger=_PORT_AND_NAMES,
    ),
    # .netrc
    pattern_rule(
        rf"{START}(?:(?:machine{SPACE}+\S+?|default){GAP}+(?:login|user){SPACE}+\S+?"
        rf"|machine{SPACE}+[\w-]+(?:\.[\w-]+)+){GAP}+password{SPACE}+(?:{LITERAL}|{_BARE})",
        "password",
        is_password,
    ),
    # Settings with no sign before their value, and the command of Redis.
    pattern_rule(
        rf"{START}{_DIRECTIVES}{SPACE}+(?:{LITERAL}|{_BARE})"
        rf"|[>\]]{SPACE}AUTH (?:\w+ )?{_BARE}",
        "password",
        _is_directive_value,
    ),
)
