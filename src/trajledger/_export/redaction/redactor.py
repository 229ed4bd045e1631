"""Redacts each part of the model, and counts what it masked."""

import dataclasses
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, get_args, overload

from msgspec.structs import replace

from ..._model.entities import Record, Request
from ..._model.masks import SecretKind
from ..._model.model_input import InputMessage, ModelInput, PromptSection
from ..._model.payload import DeclaredCall, Failure, Payload, Setup, ToolSchema
from ..._readers.work.actions import action_and_target
from .fragments import streamed_secrets, without_fragments
from .known import Known, Secrets, identity
from .names import sense_of
from .patterns import Redact, extras_of
from .previews import redacted_preview, texts_of
from .scanner import Scanner
from .spans import MASK, Decoded, Span, masked, merged

T = TypeVar("T")

_REMEMBERED = 4096
_DIFF_SIGNS = re.compile(r"^[ +-]", re.MULTILINE)


class Redactor:
    """One for each export, so that `masked` is that export's count."""

    def __init__(self, redact: Redact = True, secrets: Secrets | None = None) -> None:
        """`secrets` are masked wherever they occur."""
        self._known = Known(secrets or {})
        self._scanner = Scanner(extras_of(redact), self._known)
        self._on, self.personal = redact is not False, extras_of(redact).personal
        # What was masked so far.
        self.found: dict[str, SecretKind] = {}
        # By identity. The original is held too, so that its id is not given to another object.
        self._done: dict[int, tuple[Any, Any]] = {}
        self._last_setup = Setup(), Setup()

    @property
    def masked(self) -> int | None:
        """How many different values were masked so far. None where redaction is off."""
        return sum(self.masked_kinds.values()) if self._on else None

    @property
    def masked_kinds(self) -> dict[SecretKind, int]:
        """The same count by kind."""
        kinds = {identity(secret): kind for secret, kind in reversed(self.found.items())}
        counts = Counter(kinds.values())
        return {kind: counts[kind] for kind in get_args(SecretKind) if counts[kind]}

    @overload
    def text(self, text: str) -> str: ...
    @overload
    def text(self, text: None) -> None: ...
    def text(self, text: str | None) -> str | None:
        return self._mask(text, self._scanner.spans(text)) if self._on and text else text

    def unshown(self, text: str | None) -> str | None:
        """For a text that is only compared with redacted ones, and so does not count as masked."""
        return masked(text, self._scanner.spans(text)) if self._on and text else text

    def has_known_secret(self, text: str) -> bool:
        """Whether one of `secrets` is in it. No rule is tried."""
        return bool(self._known) and any(self._known.spans(text))

    def value(self, value: Any) -> Any:
        if not self._on or value is None or isinstance(value, str):
            return self.text(value)
        try:
            # Under a key, so that the text is known for JSON whatever the value is.
            text = json.dumps({"": value}, ensure_ascii=False, default=str)
            redacted = self.text(text)
            return value if redacted is text else json.loads(redacted).popitem()[1]
        except RecursionError:
            return MASK

    def field(self, name: str, value: Any) -> Any:
        """A value that its name may give away."""
        if isinstance(value, str) and not sense_of(name):
            return self.text(value)
        safe = self.value({name: value})
        return safe.popitem()[1] if isinstance(safe, dict) else safe

    def query(self, query: str, regex: bool = False) -> str:
        """What someone searched for may be a piece of a secret, in any case, and so may a pattern's words."""
        if regex and any(self.query(words) != words for words in _literals(query)):
            return MASK
        return MASK if self._known.has_piece(query) else self.text(query)

    def payload(self, payload: Payload) -> Payload:
        if not self._on:
            return payload
        text = self.text
        return dataclasses.replace(
            payload,
            text=text(payload.text),
            reasoning=text(payload.reasoning),
            producer=text(payload.producer),
            provider=text(payload.provider),
            model=text(payload.model),
            calls=[DeclaredCall(text(c.call_id), text(c.name), text(c.arguments)) for c in payload.calls],
            images=[replace(image, name=text(image.name)) for image in payload.images],
            other=[self.value(each) for each in payload.other],
            failure=self._failure(payload.failure),
            arguments=text(payload.arguments),
            result=text(payload.result),
            progress=text(payload.progress),
            meta=self.value(payload.meta),
            changes=[
                replace(each, path=text(each.path), hunks=self._hunks(each.hunks)) for each in payload.changes
            ],
            attempts=[
                replace(each, failure=self._failure(each.failure), discarded=text(each.discarded))
                for each in payload.attempts
            ],
            previous_setup=payload.previous_setup and self._setup(payload.previous_setup),
            setup=self._setup(payload.setup),
            state=self.value(payload.state),
            raw=self._raw(payload),
        )

    def record(self, record: Record, payload: Payload) -> Record:
        """`payload` is the record's own, before redaction."""
        if not self._on:
            return record
        return replace(
            record,
            name=record.name and self.preview(record.name, payload),
            call_id=self.text(record.call_id),
            target=self.target(record, payload),
            preview=self.preview(record.preview, payload),
            result_preview=record.result_preview and self.preview(record.result_preview, payload),
        )

    def request(self, request: Request, payload_of: Callable[[Request], Payload]) -> Request:
        """Only an error is cut from a longer text, so only then is the payload read."""
        if not self._on:
            return request
        return replace(
            request,
            provider=self.text(request.provider),
            model=self.text(request.model),
            response_id=self.text(request.response_id),
            speed=self.text(request.speed),
            service_tier=self.text(request.service_tier),
            region=self.text(request.region),
            git_branch=self.text(request.git_branch),
            charges=tuple(replace(each, model=self.text(each.model)) for each in request.charges),
            stop_reason=self.text(request.stop_reason),
            error=request.error and self.preview(request.error, payload_of(request)),
        )

    def target(self, call: Record, payload: Payload) -> str | None:
        """Made anew, since it may end in the middle of a secret, or its name may give it away."""
        if not self._on or call.target is None:
            return call.target
        return action_and_target(call.name, self.text(payload.arguments))[1] or MASK

    def preview(self, shown: str, payload: Payload) -> str:
        """`shown` was cut from one of the texts of `payload`, before redaction."""
        if not self._on or not shown:
            return shown
        return redacted_preview(shown, payload, self._scanner, self._mask)

    def model_input(self, given: ModelInput) -> ModelInput:
        if not self._on:
            return given
        return dataclasses.replace(
            given,
            system=self.text(given.system),
            messages=[self._once(message, self.message) for message in given.messages],
            tools=given.tools and [self._once(tool, self.tool) for tool in given.tools],
            missing=[self.text(each) for each in given.missing],
            system_sections=self.sections(given),
        )

    def message(self, message: InputMessage) -> InputMessage:
        if not self._on:
            return message
        return dataclasses.replace(
            message,
            text=self.text(message.text),
            blocks=[self._block(block) for block in message.blocks],
            name=self.text(message.name),
            raw=self.value(message.raw),
        )

    def tool(self, tool: ToolSchema) -> ToolSchema:
        return ToolSchema(self.text(tool.name), self.text(tool.description), self.value(tool.parameters))

    def sections(self, given: ModelInput) -> list[PromptSection] | None:
        """None where they no longer join to the prompt, as when a secret spans two of them."""
        if not self._on or not given.system_sections:
            return given.system_sections
        text = self.text
        sections = [PromptSection(text(s.source), text(s.slot), text(s.text)) for s in given.system_sections]
        return sections if "".join(section.text for section in sections) == text(given.system) else None

    def _hunks(self, hunks: str | None) -> str | None:
        """Some rules know a secret by how its line starts."""
        if not hunks:
            return hunks
        plain = Decoded(hunks, _DIFF_SIGNS, None)
        spans = map(plain.original_span, self._scanner.spans(plain.text))
        return self._mask(hunks, merged([*spans, *self._scanner.spans(hunks)]))

    def _raw(self, payload: Payload) -> list[str]:
        assembled, joined = streamed_secrets(payload.raw, texts_of(payload), self._scanner)
        # A joined field may hold only part of an assembled secret, which is not another value.
        self._count(span for _, spans in assembled or joined for span in spans)
        if not (assembled or joined):
            return [self.text(event) for event in payload.raw]
        return without_fragments(payload.raw, assembled + joined, self._scanner)

    def _block(self, block: dict[str, Any]) -> dict[str, Any]:
        kept = ("type", "id", "media_type", "width", "height") if block.get("type") == "image" else ("type",)
        return {name: value if name in kept else self.value(value) for name, value in block.items()}

    def _setup(self, setup: Setup) -> Setup:
        if setup == Setup():
            return setup
        if setup != self._last_setup[0]:
            tools = tuple(self._once(tool, self.tool) for tool in setup.tools)
            redacted = dataclasses.replace(
                setup, system=self.text(setup.system), tools=tools, options=self.value(setup.options)
            )
            self._last_setup = setup, redacted
        return self._last_setup[1]

    def _failure(self, failure: Failure | None) -> Failure | None:
        return failure and Failure(self.text(failure.code), self.text(failure.message), failure.http_status)

    def _once(self, original: T, redact: Callable[[T], T]) -> T:
        if id(original) not in self._done:
            if len(self._done) >= _REMEMBERED:
                self._done.clear()
            self._done[id(original)] = original, redact(original)
        redacted: T = self._done[id(original)][1]
        return redacted

    def _mask(self, text: str, spans: list[Span]) -> str:
        self._count(spans)
        return masked(text, spans)

    def _count(self, spans: Iterable[Span]) -> None:
        for span in spans:
            self.found.setdefault(span.secret, span.kind)


def _literals(pattern: str) -> list[str]:
    """The stretches of plain text in a regular expression, where `\\.` and `[.]` are both a dot."""
    runs = [""]
    for token in re.finditer(r"\\(\W)|\[\\?(.)\]|\\.|\(\?[:=!]|[][(){}|^$.*+?]|(.)", pattern, re.DOTALL):
        if token.lastindex:
            runs[-1] += token[token.lastindex]
        else:
            runs.append("")
    return runs
