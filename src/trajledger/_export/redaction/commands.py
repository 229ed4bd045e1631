"""Passwords that a command takes as an option, as an argument, or on its standard input."""

import re
from collections.abc import Iterator

from ..._model.masks import SecretKind
from .names import NAME_END, Sense, kind_named, sense_of
from .rules import ARGUMENT, BREAK, QUOTE, SPACE, START, Rule, either, last_group, matches
from .spans import Span
from .values import is_password, is_secret, looks_like_password, looks_random

_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"']+)"""
_FLAGS = r"(?: +-\S+)*"


def _option(*names: str) -> str:
    return rf"\s(?:{'|'.join(names)})(?:=|\s+|(?=\\*[\"']))"


def _after_user(option: str, sign: str = ":") -> str:
    return rf"""{option}(?P<quote>\\*["'])?[^\s"'{sign}]*{sign}"""


def _argument(number: int) -> str:
    return rf"\A(?:{_FLAGS} +(?!-){_WORD}){{{number - 1}}}{_FLAGS} +"


_LOGINS = either(
    "docker podman nerdctl buildah skopeo oras crane cosign registry az acr oc cf argocd fly sf jf jfrog "
    "harbor"
)
# A program's name, and what stands right before the password in the rest of its command.
_COMMANDS = {
    f"{_LOGINS} login": _option("-p"),
    r"mongo(?:sh|dump|restore|export|import|stat|top|files)?|cqlsh|cypher-shell|twine upload|useradd|usermod"
    r"|rdesktop|couchbase-cli|rabbitmqadmin|nxc|crackmapexec|az (?:sql|postgres|mysql) \S+ \w+"
    r"|security (?:unlock|create)-keychain": _option("-p"),
    # With a space after it, the next word is a database or a file.
    r"mysql(?:dump|admin|import|check|show|sh|pump|binlog)?|mariadb(?:-\w+)?|7z[az]?|rar|unrar": (
        r"\s-p(?![\d.]+:\d|assword)|\spassword +"
    ),
    "sshpass": r"\A(?: +-[^p]\S*)* +-p *",
    "(?:redis|valkey|keydb)-(?:cli|benchmark)": _option("-a", "--pass", r"(?i:auth)(?: +\w+(?= +\S))?"),
    r"sqlcmd|bcp|osql|isql|tsql|zip|unzip|ipmitool|mosquitto_[ps]ub|security import": _option("-P"),
    r"ldap(?:search|add|modify|delete|whoami|passwd)|security add-\w+-password": _option("-w"),
    "ldappasswd|slappasswd": _option("-s"),
    "ssh-keygen": _option("-N", "-P"),
    "plink|pscp|psftp|putty": _option("-pw"),
    "w?x?freerdp": r"\s/p:",
    "snmp(?:get|set|walk|bulkwalk)": _option("-c", "-A", "-X"),
    "openssl (?:enc|aes[\\w-]*|des[\\w-]*)": _option("-k", "-K"),
    "openssl|apksigner|keytool|jarsigner": r"""\s-[\w-]*pass\w*\s+(?P<quote>\\*["'])?pass:""",
    "openssl passwd|mkpasswd|ConvertTo-SecureString(?: -String)?": _argument(1),
    "curl": _after_user(r"\s(?:-[a-zA-Z]{0,4}u|-U|--user|--proxy-user)[ =]?"),
    "https? -[\\w-]+|xh|etcdctl|skopeo|ab|wrk|nats": _after_user(
        r"\s(?:-[aA]|--auth|--user|--[\w-]*creds)[ =]"
    ),
    "https? (?:-a|--auth)": _after_user(r"\A[ =]"),
    "smbclient|rpcclient": _after_user(r"\s(?:-U|--user)[ =]?", "%"),
    "lftp": _after_user(r"\s-u ?", ","),
    "sqlplus|expdp|impdp": _after_user(rf"\A{_FLAGS} +", "/"),
    "htpasswd": rf"\A(?= -\w*b)(?= -\w*n){_argument(2)}|\A(?= -\w*b)(?! -\w*n){_argument(3)}",
    "rabbitmqctl (?:add_user|change_password|authenticate_user)|wpa_passphrase|net user": _argument(2),
    "net use": r"\s/user:\S+ +",
    "(?:mc|mcli) (?:alias set|config host add)": _argument(4),
    "nmcli": _option("password", r"wifi-sec\.psk"),
    "(?:vault|wandb|cargo|bao) login|vault operator unseal|ngrok (?:config add-)?authtoken": _argument(1),
    "gh secret set": _option("-b", "--body"),
    "az keyvault secret set|ssm put-parameter": _option("--value"),
    "create secret": r"""--from-literal[= ](?P<quote>\\*["'])?(?!user(?:name)?=|host=|port=)[\w.-]+=""",
}
_LEADS = [(program, re.compile(lead)) for program, lead in _COMMANDS.items()]
_PROGRAM = rf"{START}(?:{'|'.join(_COMMANDS)})(?:\.exe)?[ =]"
# It ends at a line's end or a shell's operator, unless that is in quotes.
_REST = re.compile(
    r"""(?>(?:\\\r?\n|"[^"\n]*+"|'[^'\n]*+'|[^\n|;&`\\]|\\(?!n)|(?<=\S)[&;|](?=\S)){0,2000})"""
)
_VALUE = re.compile(rf"(?!-[A-Za-z-]){ARGUMENT}")
_UP_TO_QUOTE = re.compile(r"""((?:[^"'\\\n]|\\+[^"'\\\n])+)""")
_NO_VALUE = re.compile(r"[A-Z_]+|\$[\w{(].*|/\w+|\*|\w+://.*|method=.*")

# `aws configure set NAME value` and its like.
_SETTING_NAME = (
    rf"{START}(?:set|setx|setenv|config|put){SPACE}+(?:-[\w-]+{SPACE}+)*(?:{QUOTE})?"
    rf"([\w./:@-]*{NAME_END}|pypi-token\.[\w-]+)(?:{QUOTE})?{SPACE}+"
)
_NO_WORD = r"(?:[a-z]{8}|[a-z]*[^a-z\s.,])"
_READS_INPUT = either(
    r"--?(?:password|passwd|pass|token|key|secret)-(?:stdin|fd) --with-(?:token|api-key) "
    r"sudo(?:\s-\w+)*\s-\w*S "
    r"--passphrase-fd chpasswd (?:smb|vnc|\s|ht)passwd\s secrets?\s(?:set|put|create|versions\sadd) kinit "
    r"cryptsetup "
    rf"\ssu\s-\s login\s-\s env\sadd\s\w*{NAME_END}\s"
)
_PIPED = (
    rf"{START}(?:echo|printf|yes){SPACE}+(?:-[neE]+{SPACE}+|(?:{QUOTE})?%s(?:\\+n)?"
    rf"(?:{QUOTE})?{SPACE}+)?{ARGUMENT}"
    rf"{SPACE}*\|(?:\\+{BREAK})?[^\n|;&]*{_READS_INPUT}"
)
_GIVEN = (
    rf"{_READS_INPUT}[^\n|;&<]*(?:<<<{SPACE}*{ARGUMENT}|<<-?{SPACE}*(?:{QUOTE})?\w+"
    rf"(?:{QUOTE})?{BREAK}{ARGUMENT})"
)
_INPUT_LINE = re.compile(r"(.+?)(?:\\++n|\Z)")
_ENCODED = (
    rf"(?:echo|printf){SPACE}+(?:-n{SPACE}+)?(?:{QUOTE})?[\w.@-]+:([^\s\"'\\]+)(?:{QUOTE})?{SPACE}*\| ?base64"
)


def _is_given(value: str) -> bool:
    """As opposed to a variable, or what a usage line has in its place."""
    return is_password(value) and not (
        _NO_VALUE.fullmatch(value) and not looks_like_password(value.lstrip("$"))
    )


def _in_commands(text: str) -> Iterator[Span]:
    names = {match[0] for match in matches(_PROGRAM, text)}
    for program, lead in _LEADS:
        if any(re.search(program, name) for name in names):
            yield from _after(program, lead, text)


def _after(program: str, lead: re.Pattern[str], text: str) -> Iterator[Span]:
    read = 0
    for name in matches(rf"{START}((?:{program})(?:\.exe)?)[ =]", text):
        start = name.end(1)
        if start < read or not (rest := _REST.match(text, start)):
            continue
        read = rest.end()
        for found in lead.finditer(rest[0]):
            form = _UP_TO_QUOTE if found.groupdict().get("quote") else _VALUE
            if value := form.match(text, start + found.end()):
                span = last_group(text, value, "password")
                # Oracle's address follows its password.
                span = _part(span, 0, span.secret.rfind("@")) if found[0].endswith("/") else span
                if _is_given(span.secret):
                    yield span


def _settings(text: str) -> Iterator[Span]:
    for match in matches(_SETTING_NAME + ARGUMENT, text):
        sense = Sense.TOKEN if match[1].startswith("pypi-token") else sense_of(match[1])
        span = last_group(text, match, kind_named(match[1]))
        # "set password to" is a sentence.
        is_variable = not match[1].isalpha() or match[1].isupper()
        is_word = (
            span.secret.isalpha() and span.secret.islower() and not (is_variable and len(span.secret) > 7)
        )
        is_odd = looks_random(span.secret, least=6) or (is_variable and looks_like_password(span.secret))
        is_like = span.kind == "password" or is_odd
        if sense and is_like and not is_word and is_secret(span.secret, sense) and _is_given(span.secret):
            yield span


def _inputs(pattern: str, trigger: str) -> Rule:
    def find(text: str) -> Iterator[Span]:
        for match in matches(pattern, text):
            kind: SecretKind = "key" if re.search("token|secret|key", match[0]) else "password"
            span = last_group(text, match, kind)
            for line in _lines(span):
                value = _part(line, line.secret.find(":") + 1, -1) if "chpasswd" in match[0] else line
                if _is_given(value.secret) and value.secret not in ("y", "yes"):
                    yield value

    return Rule(trigger, find)


def _lines(span: Span) -> Iterator[Span]:
    return (_part(span, *line.span(1)) for line in _INPUT_LINE.finditer(span.secret))


def _part(span: Span, start: int, end: int) -> Span:
    """An `end` of -1 is the span's own."""
    secret = span.secret[start : None if end < 0 else end]
    return Span(span.start + start, span.start + start + len(secret), secret, span.kind)


COMMAND_RULES = (
    Rule(_PROGRAM, _in_commands),
    Rule(_SETTING_NAME + _NO_WORD, _settings, needs_name=True),
    _inputs(_PIPED, _READS_INPUT),
    _inputs(_GIVEN, _READS_INPUT),
    _inputs(_ENCODED, r"\| ?base64"),
)
