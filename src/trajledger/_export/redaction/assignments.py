"""Secrets that follow a credential's name in free text: shell, YAML, TOML, headers, flags, queries, code."""

import re
from collections.abc import Iterator

from .names import DOUBTFUL_END, LONGEST_NAME, NAME_END, SURE_END, Sense, kind_named, sense_of
from .rules import BREAK, GAP, QUOTE, SPACE, Rule, matches, unless
from .spans import Span, span_in
from .values import is_secret, is_words, looks_like_password

_QUOTE = r"\\{0,15}[\"']"
_SIGN = rf"(?:{QUOTE}\]?|\*\*|`)?{SPACE}*(?:[:=]|\?=|\x{{ff1a}}|\\+uff1a)"
_LONG_OR_ODD = r"(?:[\w+/=%-]{12}|[\w.:~-]*[\d!@#$^&*])"
# Source code is full of these after a name, and the trigger alone can pass them over.
_NO_CODE = unless(
    [*" \t\n\r", "# ", "\\n", "\\\\n", "\\r", "${", "self.", "null,"]
    + [word + end for word in ("None", "%s", "%v", "%w") for end in ',) \n\\"']
)
# A name, where something follows that could lead to a value.
_NAME = (
    rf"({SURE_END})(?:{_SIGN}{SPACE}*{_NO_CODE}|>)|(PASS)="
    rf"|({DOUBTFUL_END})(?:{_SIGN}[=>*]*{SPACE}*(?:{QUOTE}|`)?|>){_LONG_OR_ODD}"
    rf"|({NAME_END})(?:{QUOTE})?,?{GAP}+(?:{QUOTE})?[vV]alue(?:{QUOTE})?[:=]"
    rf"|(?:[^\w-]-|--|^-|\\n-|ENV )[\w-]*({NAME_END}) "
)
# In JSON, a name can also be a value that tells what the next one is, or stand above an object.
_IN_JSON = (
    rf"""(?:"--[\w-]*|(?i:name|key)\\*": *\\*"[\w.:/ -]*){NAME_END}\\*"|{SURE_END}\\*":{BREAK}"""
    rf"""|[\[,]\s*\\*"[\w-]*(?i:authori[sz]ation|cookie)\\*",|{DOUBTFUL_END}\\*": *[\[{{]"""
    r"""|(?:selector|element|label)\\*": *\\*"[^,]*(?i:password)"""
)
_NAME_BACKWARDS = re.compile(r"(?>(?:(?![nrt]\\)[\w-])*)", re.ASCII)
_LINK = re.compile(
    # A name and a value as two fields,
    rf"(?P<pair>(?:{_QUOTE})?,?(?:\s|\\+n){{1,40}}(?:{_QUOTE})?[vV]alue(?:{_QUOTE})?[:=] ?)"
    rf"|(?P<closed>{_QUOTE}\]?|\*\*|`)?(?:"
    r"(?P<typed>: ?(?:&(?:'static )?)?[\w\[\]|? ]{1,30} = )"
    r"|(?P<sign>[ \t]{0,40}(?::=|=>|\?=|\uff1a|\\+uff1a|=(?![=~])|:(?![:/])(?:\*\*(?= ))?)[ \t]{0,40})"
    r"|(?P<tag>>)|(?P<space> {1,8}))"
)
_OPENING = re.compile(r"(?:[bfru](?=\\*[\"']))?(\\{0,15})(\"\"\"|'''|[\"'`])")
_QUOTE_OR_BREAK = {quote: re.compile(rf"(?<!\\)(\\*+)({quote}|\n|\Z)") for quote in "\"'`"}
# It stops before the next setting of a connection string, and before a closing tag.
_WORD = re.compile(
    r"(?>(?:[^\s\"'`\\\x1b;&,<]++|[;&,](?![\w-]{1,40}=|&)|<(?!/)|\\(?![nrtu\\\"'\s])|['`](?=\w))+)"
)
_QUERY_VALUE = re.compile(r"[^\s\"'`\\\x1b&#<>)]++")
_LINE = re.compile(r"(?>(?:[^\r\n\"'`\\\x1b]|(?<==)\"[^\"\s]*+\")+)")
_LINE_END = re.compile(r"[ \t]*(?:\Z|[\r\n\"'#\x1b]|\\+[nr\"])")
_LINE_START = re.compile(r"(?:\A|\n|\\n)[ \t>+-]*\Z")
_TAG_TEXT = re.compile(r"[^<\n]{1,4096}+(?=</)")
_BLOCKS = (
    re.compile(r"[|>][+-]?\r?\n([ \t]++)([^\n]*+(?>(?:\n\1[^\n]*+)*))"),
    re.compile(r"[|>][+-]?(\\+n ++)([^\\\"]*+(?>(?:\1[^\\\"]*+)*))"),
)
# A placeholder or a comment where the value would be.
_GAP = re.compile(r"<[\w -]{1,60}>|(?<= )(?:#|//) ")
_LIST_GAP = re.compile(r"[\[,]\s*+")
_CODE = re.compile(
    r"[(\[{!]\W|[({\[]\Z|\$[({]|[&*!(\[{]?[A-Za-z_$][A-Za-z_$]*+(?:\d\d?)?"
    r"(?>(?:(?:\??\.|->|::)[A-Za-z_]\w*+)*)(?:[(\[]|<[A-Za-z])"
    r"|(?:self|this|cls|os|process|env|args|opts|options|config|cfg|settings|req|request|ctx|props|params"
    r"|data|user|var|secrets|res|response)\??\.[A-Za-z_]"
    r"|(?:str|string|int|bool|boolean|bytes|number|any|unknown|nil|await|new|not|lambda|function|async|yes|no"
    r"|required|optional|String|Optional|SecretStr|&str)(?![\w!@#$%^&*-])"
)
# These have signs that a password would have too, so they are tried first.
_SURE_CODE = re.compile(
    r"(?:process|import\.meta)\.env\.[A-Z_]|(?:Uint8Array|&self\.\w+|&\[\w+\])(?=[\s,;)|>]|\\+n|\Z)"
    # An arrow function, a call as Rust and Elixir write it, and a regular expression.
    r"|\([a-z]\w*(?:: |\) =>)|(?:format|vec|env)![(\[]"
    r"|(?:[a-z_]\w*+(?>(?:::\w++)+)|:[a-z]+\.\w+|[A-Z]\w+\.\w+!)\(|\\+s[*+]"
)
_AFTER_OPERAND = re.compile(r" (?:\}|\|\||\?\?)")
_MEMBER_OR_CAMEL_CASE = re.compile(r"[a-z]+(?:\.[a-z]|[A-Z][a-z]).*")
_EXPRESSION = re.compile(r"[(\[{]|[a-z_][\w.]*+[(\[]")
_UNLIKE_CODE = re.compile(r"\w[@#$%^]|[@#%^]\w|!\Z")
_IDENTIFIER = re.compile(r"[A-Za-z_]+(?:\??\.[A-Za-z_]+)*")
# As in `mount -o user=me,password=x`.
_OPTION_LIST = re.compile(r"(?:-o |-o \S+,)\Z")
_TYPE = re.compile(r"(?:\w+\.)*[A-Z]+[a-z]\w*")
_AFTER_TYPE = re.compile(r"[,;)]| [|=]")
_SENTENCE = re.compile(
    r"(?:The|An?|[Yy]our) |(?:the|an?) .*(?:pass|secret|key|user| to | for )|.*(?:[(){}=]|\.\Z)"
)
_TWO_WORDS = re.compile(r"(?i)(?:api|secret|access|private|license) key\Z| phrase\Z|[a-z] (?:value|\d+)\Z")
_OWNED = re.compile(r"(?i)\b(?:my|our) \w+ key\Z")
_SCHEME = re.compile(r"(?:bearer|basic|token|digest|apikey|bot|dpop) ++", re.IGNORECASE)


def _credential_names(text: str) -> Iterator[tuple[int, int, Sense]]:
    for match in matches(_NAME, text):
        start, end = match.span(match.lastindex or 0)
        before = _NAME_BACKWARDS.match(text[max(start - LONGEST_NAME, 0) : start][::-1])
        # Of "API key" and "the key", only the last word is the name.
        words = text[start - (before.end() if before else 0) : end]
        name = words if _TWO_WORDS.search(words) else words.rpartition(" ")[2] or words
        if sense := sense_of(name):
            is_prose = name.lower().endswith(" key") and not _OWNED.search(text, max(end - 24, 0), end)
            yield end - len(name), end, Sense.DOUBTFUL if is_prose else sense


def _assigned_secrets(text: str) -> Iterator[Span]:
    # Each character is read as a value only once, which keeps the time linear.
    read = 0
    for start, end, sense in _credential_names(text):
        if end >= read and (link := _LINK.match(text, end)):
            for span in _Assignment(text, start, link, sense).values():
                read = span.end
                if is_secret(span.secret, sense):
                    yield span._replace(kind=kind_named(text[start:end]))


def without_scheme(text: str, start: int, end: int) -> Span:
    scheme = _SCHEME.match(text, start, end)
    return span_in(text, scheme.end() if scheme else start, end)


class _Assignment:
    # Only this much of an unquoted value decides whether it is code.
    _GLANCE = 200

    def __init__(self, text: str, start: int, link: re.Match[str], sense: Sense) -> None:
        self._text, self._link, self._sense = text, link, sense
        self._name = text[start : link.start()]
        self._before = text[max(start - 60, 0) : start]
        self._sign: str = link["sign"] or link["pair"] or ""

    def values(self) -> Iterator[Span]:
        text, link, at = self._text, self._link, self._link.end()
        if link["tag"]:
            if self._before.endswith("<") and (inner := _TAG_TEXT.match(text, at)):
                yield span_in(text, *inner.span())
        elif (link["space"] and not self._is_lead()) or (not link["closed"] and self._is_prompt()):
            return
        elif quoted := _quoted(text, at):
            yield quoted[0]
        elif text.startswith("[", at) and (items := list(_listed(text, at))):
            yield from items
        elif block := _BLOCKS[0].match(text, at) or _BLOCKS[1].match(text, at):
            yield span_in(text, *block.span(2))
        elif not link["typed"] and (span := self._unquoted(at)):
            yield span

    def _is_lead(self) -> bool:
        """Whether a value follows this name with no sign between: after a flag, or in a Dockerfile."""
        is_flag = self._name.startswith("-") and not self._name.startswith("--no-")
        return is_flag or self._before.endswith("ENV ")

    def _is_prompt(self) -> bool:
        """Whether the next quote closes the string that holds the name, as in `input("Password: ")`."""
        quote, after = self._next(1), self._next(2)[1:]
        return (
            quote in ('"', "'")
            and self._before.rpartition("\n")[2].count(quote) % 2 == 1
            and after in " ),}];+\n"
        )

    def _next(self, count: int) -> str:
        return self._text[self._link.end() : self._link.end() + count]

    def _unquoted(self, at: int) -> Span | None:
        text = self._text
        if self._before.endswith(("?", "&", "&amp;")) and self._sign == "=":
            parameter = _QUERY_VALUE.match(text, at)
            return span_in(text, *parameter.span()) if parameter else None
        glance = _WORD.match(text, at, at + self._GLANCE)
        if not glance or _GAP.match(text, at) or self._is_code(glance):
            return None
        if self._takes_line():
            if self._sense is Sense.HEADER and _LINE.match(text, at):
                return self._header(at)
            if words := self._phrase(at):
                return words
        if self._is_prose(glance):
            return None
        word = _WORD.match(text, at) or glance
        return span_in(text, at, at + len(_without_punctuation(word[0])))

    def _header(self, at: int) -> Span | None:
        """The rest of the line, unless that is a sentence."""
        words = _words_of_line(_LINE.match(self._text, at))
        if all(word.isalpha() for word in words.split(" ", 3)[:3]) and words.count(" ") > 1:
            return None
        return without_scheme(self._text, at, at + len(words))

    def _phrase(self, at: int) -> Span | None:
        """A setting's value may be several words."""
        line = _LINE.match(self._text, at, at + self._GLANCE)
        words = _words_of_line(line)
        if not line or line.end() == at + self._GLANCE or _SENTENCE.match(words):
            return None
        is_value = self._sense is Sense.PASSWORD or any(map(looks_like_password, words.split()))
        return without_scheme(self._text, at, at + len(words)) if is_value else None

    def _is_code(self, word: re.Match[str]) -> bool:
        value = _without_punctuation(word[0])
        if value.startswith("${") or self._before.endswith(("${", "--from-file=")):
            return True
        if self._sign == "=" and self._name.isupper():
            return value.startswith(("$(", "os.", "process."))
        if _SURE_CODE.match(self._text, word.start(), word.start() + self._GLANCE):
            return True
        return not _UNLIKE_CODE.search(value) and self._reads_as_code(value, word)

    def _reads_as_code(self, value: str, word: re.Match[str]) -> bool:
        if self._sign == ":" and self._before.endswith(("/", ":")):
            # A path and a line number, as grep prints them, or a part of an ARN.
            return True
        if _CODE.match(word[0]) or (self._sign == " = " and _EXPRESSION.match(value)):
            return True
        if self._link["space"]:
            return value.startswith("-") or (value.isupper() and value.replace("_", "").isalpha())
        if self._link["pair"] or _OPTION_LIST.search(self._before) or not _IDENTIFIER.fullmatch(value):
            return False
        return self._is_operand(value, word) or self._is_type_or_variable(value, word)

    def _is_operand(self, value: str, word: re.Match[str]) -> bool:
        """As in `{ token: parsed.token }`. A password, which a person chooses, may look the same."""
        is_variable = _MEMBER_OR_CAMEL_CASE.fullmatch(value) and is_words(value) and sense_of(value)
        is_followed = _AFTER_OPERAND.match(self._text, word.end())
        return bool(is_variable and is_followed) and self._name.lower().endswith(("token", "key"))

    def _is_type_or_variable(self, value: str, word: re.Match[str]) -> bool:
        if self._sign.strip() == ":" and _TYPE.fullmatch(value) and is_words(value):
            is_declared = _AFTER_TYPE.match(self._text, word.start() + len(value))
            return bool(is_declared) or self._sense is not Sense.PASSWORD or "." in value
        is_spaced = self._sign.strip() != ":" and self._sign != "="
        is_argument = (
            word[0].endswith((",", ")"))
            or self._text.startswith(",", word.end())
            or (self._sign != "=" and word[0].endswith((";", "}")))
        )
        is_variable = sense_of(value) is not None or "_" in value or "." in value
        return (is_argument and (is_variable or len(value) < 16)) or (
            is_spaced and (is_variable or (len(value) < 16 and self._sense is not Sense.PASSWORD))
        )

    def _takes_line(self) -> bool:
        if self._sense is Sense.HEADER:
            return self._sign.strip() == ":" or bool(_SCHEME.match(self._next(20)))
        is_setting = self._sense is not Sense.DOUBTFUL and self._sign not in ("=", "")
        return is_setting and bool(_LINE_START.search(self._before))

    def _is_prose(self, word: re.Match[str]) -> bool:
        """A plain word with more words after it, as in "invalid token: expected a name"."""
        is_plain = word[0].rstrip(".,").isalpha() and word[0][1:].islower() and len(word[0]) < 16
        return is_plain and self._sign not in ("=", "") and not _LINE_END.match(self._text, word.end())


def _words_of_line(line: re.Match[str] | None) -> str:
    """Without its comment."""
    return line[0].partition(" #")[0].rstrip() if line else ""


def _without_punctuation(value: str) -> str:
    closers = "".join(close for opening, close in ("()", "[]", "{}") if opening not in value)
    return value.rstrip(",;:" + closers)


def _quoted(text: str, at: int) -> tuple[Span, int] | None:
    """The string that opens here, and the place after it. Its quotes may be escaped to any depth."""
    opening = _OPENING.match(text, at)
    if not opening:
        return None
    start, depth, quote = opening.end(), len(opening[1]) + 1, opening[2]
    if len(quote) > 1:
        end = text.find(quote, start)
        end = len(text) if end < 0 else end
        return span_in(text, start, end), end + len(quote)
    for mark in _QUOTE_OR_BREAK[quote].finditer(text, start):
        slashes = len(mark[1])
        if mark[2] != quote or (slashes + 1) % (2 * depth):
            end = mark.start(2) - (min(slashes, depth - 1) if mark[2] == quote else 0)
            return without_scheme(text, start, end), mark.end()
    return None


def _listed(text: str, at: int) -> Iterator[Span]:
    while (gap := _LIST_GAP.match(text, at)) and (item := _quoted(text, gap.end())):
        yield item[0]
        at = item[1]


ASSIGNMENT_RULES = (Rule(f"{_NAME}|{_IN_JSON}", _assigned_secrets, needs_name=True),)
