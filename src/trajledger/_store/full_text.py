"""The whole texts of records, and searches in them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple, Protocol, runtime_checkable

import regex as stoppable

from .._errors import OptionError
from .._model.entities import Record, Request
from .._model.json_text import parse_json
from .._model.payload import Payload
from .._model.text import one_line, without_escapes
from .snapshot import AgentLog

BEFORE_HIT, _AFTER_HIT = 30, 140
_LONGEST_HIT = 200
_JSON_AFTER_HIT = 2000
# For a pattern on one text, and as much again for each MB of it.
MOST_SECONDS = 2.0
# A harness's line numbers and tags, which would crowd out the words around a hit.
_CLUTTER = re.compile(
    r"\n *[0-9]+→|\n +[0-9]+\t"
    r"|</?(?:system-reminder|tool_use_error|persisted-output|(?:local-)?command-[a-z]+)>"
)
_OPENS_JSON = re.compile(r'\s*(?:\[\s*)?[{\[]\s*"')
_JSON_TOKEN = re.compile(r'"((?:[^"\\]++|\\.)*+)"?(\s*:\s*)?|[{}\[\],]')
_JSON_ESCAPES = re.compile(r'(?:\\u[\da-fA-F]{4}|\\["\\/bfnrt])+')
# A character that stands for itself, and once. Anything else is passed over whole.
TOKEN = re.compile(
    r"([A-Za-z0-9 _:/=<>,;'\"!@#%&~-]|\\[.()\[\]{}*+?$^/-])(?![*?{])"
    r"|\\(?:[xuUN\d][\w{} -]*|.)|\[\^?\]?(?:\\.|[^\]])*\]|\{[^}]*\}|.",
    re.DOTALL,
)


@runtime_checkable
class _Prefilters(Protocol):
    """A source that can rule records out more quickly than it can give their texts."""

    def may_hold(self, records: Sequence[Record], needle: str) -> Iterable[bool]: ...


class Texts(NamedTuple):
    text: str | None = None
    reasoning: str | None = None
    arguments: str | None = None
    result: str | None = None


class Hit(NamedTuple):
    record: Record
    field: str
    snippet: str


def texts_of(agent: AgentLog, entity: Record | Request) -> Texts:
    """A request has those of its reply."""
    kind = entity.kind if isinstance(entity, Record) else None
    if kind == "event":
        return Texts()
    payload = agent.source.payload(entity)
    text = payload.setup.system if kind == "system" else payload.text
    return Texts(text, payload.reasoning, payload.arguments, payload.result)


class Query:
    def __init__(self, pattern: str, regex: bool = False, case: bool = False) -> None:
        if not isinstance(pattern, str) or not pattern:
            raise OptionError(f"pattern must be a string that is not empty, not {pattern!r:.80}.")
        self.expression = pattern if regex else None
        # What every match holds once its case is folded, where that is known.
        self.needle, self._length = pattern.casefold(), len(pattern)
        flags = re.MULTILINE | (0 if case else re.IGNORECASE)
        try:
            source = _anchored(pattern) if regex else re.escape(pattern)
            # Python's own syntax, in an engine that can be stopped.
            self._regex = (
                stoppable.compile(re.compile(source, flags).pattern, flags) if regex or case else None
            )
        except (re.error, stoppable.error, OverflowError, RecursionError) as error:
            raise OptionError(f"{pattern!r:.80} is no regular expression: {error}.") from None
        if regex:
            self.needle = _longest_literal(pattern)

    def span_in(self, text: str) -> tuple[int, int] | None:
        if self._regex:
            matches = self._regex.finditer(text, timeout=MOST_SECONDS * (1 + len(text) / 2**20))
            try:
                return next((match.span() for match in matches if match[0]), None)
            except TimeoutError:
                raise OptionError(
                    f"{self._regex.pattern!r:.80} takes too long on one text. Avoid a repeat inside a repeat."
                ) from None
        at = text.casefold().find(self.needle)
        return None if at < 0 else (start := _unfolded_index(text, at), start + self._length)

    def snippet(self, texts: Iterable[str], cut_mark: str = "") -> str | None:
        """The text around the first match. `cut_mark` ends it where the text goes on."""
        for text in texts:
            plain = without_escapes(text) if "\x1b" in text else text
            if span := self.span_in(plain):
                seen = span[1] + _JSON_AFTER_HIT
                is_cut = seen < len(plain)
                if (named := _without_json(plain, seen)) and (within := self.span_in(named)):
                    plain, span = named, within
                at, end = span[0], min(span[1], span[0] + _LONGEST_HIT)
                before = _CLUTTER.sub(" ", "\n" + plain[max(0, at - 2 * BEFORE_HIT) : at])[-BEFORE_HIT:]
                around = one_line(before + plain[at:end] + _CLUTTER.sub(" ", plain[end : end + _AFTER_HIT]))
                return "…" * (at > BEFORE_HIT) + around + cut_mark * (is_cut or end + _AFTER_HIT < len(plain))
        return None

    def snippets(self, agent: AgentLog, records: Sequence[Record], prefilter: bool = True) -> dict[str, str]:
        """Of those of some neighbouring records that match, by key."""
        agent.require_intact()
        if records and prefilter and self.needle and isinstance(agent.source, _Prefilters):
            records = list(compress(records, agent.source.may_hold(records, self.needle)))
        found = zip(records, map(self.snippet, agent.source.texts(records)), strict=True)
        return {record.key: snippet for record, snippet in found if snippet is not None}

    def hits(self, agent: AgentLog) -> Iterator[Hit]:
        for block in agent.blocks:
            for key in self.snippets(agent, [each for each in block.records if each.kind != "event"]):
                record = block.records[block.index[key]]
                yield from self._first_hit(record, agent.source.payload(record))

    def _first_hit(self, record: Record, payload: Payload) -> Iterator[Hit]:
        for field, text in payload.searched_fields(record.kind):
            if (snippet := self.snippet([text], "…")) is not None:
                yield Hit(record, field, snippet)
                return


def _without_json(text: str, chars: int) -> str:
    """Its start as `name=value`. Empty unless it is JSON: other text would lose marks of its own."""
    if not _OPENS_JSON.match(text) or isinstance(parse_json(text), str):
        return ""

    def plain(token: re.Match[str]) -> str:
        if token[1] is None:
            return " "
        return _JSON_ESCAPES.sub(lambda run: parse_json(f'"{run[0]}"'), token[1]) + "=" * bool(token[2])

    return one_line(_JSON_TOKEN.sub(plain, text[:chars]))


def _longest_literal(pattern: str) -> str:
    """Of plain ASCII characters that every match holds. Empty where the pattern has a choice or a flag."""
    if "|" in pattern or "(?" in pattern:
        return ""
    depth, runs = 0, [""]
    for token in TOKEN.finditer(pattern):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[1] and not depth:
            runs[-1] += token[1][-1]
        else:
            runs.append("")
    # Without regard to case, these letters also match Turkish ones that fold to others.
    return max((part for run in runs for part in run.lower().split("i")), key=len)


def _anchored(pattern: str) -> str:
    """A leading `.*` finds the same from a line's start. Tried at each character, it is quadratic."""
    return f"^{pattern}" if pattern.startswith(".*") and not pattern.startswith(".*?") else pattern


def _unfolded_index(text: str, folded_index: int) -> int:
    """Case folding lengthens some letters, such as ß, which moves all that follows."""
    at = folded_index
    while (excess := len(text[:at].casefold()) - folded_index) > 2:
        at -= excess // 3
    return at
