"""One record, redacted and ready to be written at any length."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..._analysis.words import bounded_count
from ..._model.call_summary import CallSummary, ItemState
from ..._model.entities import Record
from ..._model.json_text import parse_json
from ..._model.text import PREVIEW_CHARS
from ..._view.protocol.detail import Call, Detail, Text
from ..call_text import asked_text, outcome_text, wait_text
from ..excerpt import Excerpt, Item
from ..wording import duration_text, time_text
from .fields import fields_text
from .quoting import Quote, Style, code, quote

_MOST_NOTES = 8
_LINE_CHARS = 100
_BOXES: dict[ItemState, str] = {"open": "[ ]", "active": "[>]", "done": "[x]", "dropped": "[-]"}


class Section(NamedTuple):
    # The agent and the day, which are named only where they change.
    agent: str
    day: str | None
    head: str
    quotes: list[Quote]
    # Short paragraphs after the quotes.
    notes: list[str]
    # How many shares of the room each of its quotes gets.
    weight: int

    def written(self, share: int | None) -> str:
        chars, notes = share and share * self.weight, self.notes
        if share and len(notes) > _MOST_NOTES:
            notes = [*notes[:_MOST_NOTES], f"*{len(notes) - _MOST_NOTES:,} more such lines are left out.*"]
        return "\n\n".join([self.head, *(each.written(chars) for each in self.quotes), *notes])

    def cuts(self, share: int) -> int:
        return sum(each.is_cut_by(share * self.weight) for each in self.quotes)


def section_of(excerpt: Excerpt, record: Record, max_chars: int | None) -> Section:
    item = excerpt.item(excerpt.snapshot.locate(record.key))
    detail = item.detail
    quotes = [quote(label, text, style, max_chars) for label, text, style in _texts(excerpt, item) if text]
    day = None if detail.start is None else time_text(detail.start).split()[0]
    is_telling = detail.kind == "user" or detail.status == "error"
    weight = 4 if is_telling else 2 if detail.kind == "assistant" else 1
    agent = code(detail.agent.label or detail.agent.id, PREVIEW_CHARS)
    head = _head(detail, item.summary, excerpt.snapshot.has_times)
    return Section(agent, day, head, quotes, list(_notes(detail)), weight)


def _head(detail: Detail, call: CallSummary | None, has_times: bool) -> str:
    name = detail.name and code(detail.name, PREVIEW_CHARS)
    status = detail.status != "ok" and f"({detail.status})"
    words = ("✗" * (detail.status == "error"), detail.kind.capitalize(), name, status)
    title, facts = " ".join(word for word in words if word), list(_facts(detail, has_times))
    if detail.kind == "user":
        heading = f"## {title}{'' if detail.turn is None else f', turn {detail.turn}'}"
        return f"{heading}\n\n{' · '.join(facts)}" if facts else heading
    return " · ".join([f"**{title}**{_line(detail, call) if call else ''}", *facts])


def _line(detail: Detail, call: CallSummary) -> str:
    """Without the texts that follow it whole."""
    roles = {piece.role for piece in detail.call.pieces} if detail.call else set()
    # The arguments of a task's update have only its number.
    is_told = roles & {"command", "question"} or ("arguments" in roles and not call.subject.startswith("#"))
    asked = "" if is_told else asked_text(call, _LINE_CHARS)
    outcome, wait = outcome_text(call), wait_text(call)
    return (asked and f" {code(asked)}") + (outcome and f" → {outcome}") + (wait and f" · {wait}")


def _facts(detail: Detail, has_times: bool) -> Iterator[str]:
    if has_times:
        yield "time not recorded" if detail.start is None else time_text(detail.start).split()[1][:8]
    if detail.start is not None and detail.end is not None and detail.end > detail.start:
        yield duration_text(detail.end - detail.start) + " (estimated)" * (detail.timing == "estimated")
    if request := detail.request:
        attempts, usage = len(request.attempts), request.usage
        yield f"request {request.number}" + f", {attempts} attempts" * (attempts > 1)
        counts = {"tokens in": usage.input_tokens, "cached": usage.cache_read_tokens}
        yield from (f"{count:,} {name}" for name, count in counts.items() if count is not None)
        if usage.output_tokens is not None:
            yield f"{bounded_count(usage.output_tokens, request.output_estimate, brief=True)} tokens out"
    if detail.branch is not None:
        yield f"abandoned branch {detail.branch}"
    if detail.inherited:
        yield "inherited"
    yield code(detail.key, PREVIEW_CHARS)


def _texts(excerpt: Excerpt, item: Item) -> Iterator[tuple[str | None, str | None, Style]]:
    def whole(text: Text | None) -> str:
        return item.texts.whole[text.path] if text else ""

    detail = item.detail
    if detail.prompt:
        yield "Prompt", whole(detail.prompt.system), "prose"
    if detail.message:
        reasoning = whole(detail.message.reasoning)
        yield "Reasoning", reasoning, "prose"
        yield "Text" if reasoning else None, whole(detail.message.text), "prose"
    if detail.call:
        yield from _pieces(excerpt, detail.call, whole)
    if detail.other:
        yield "Other content", fields_text(parse_json(whole(detail.other))), "text"
    for number, attempt in enumerate(detail.request.attempts if detail.request else (), 1):
        if attempt.failure and attempt.failure != detail.failure:
            yield f"Attempt {number} failed", str(attempt.failure), "text"
    if detail.failure:
        yield "Error", str(detail.failure), "text"


def _pieces(
    excerpt: Excerpt, call: Call, whole: Callable[[Text | None], str]
) -> Iterator[tuple[str | None, str | None, Style]]:
    has_several_files = sum(piece.role == "diff" for piece in call.pieces) > 1
    for piece in call.pieces:
        text, label = whole(piece.text), piece.label and code(piece.label, PREVIEW_CHARS)
        match piece.role:
            case "arguments" if (asked := parse_json(whole(call.arguments))) != {}:
                yield None, fields_text(asked), "text" if isinstance(asked, str) else "fields"
            case "command":
                # Again: a list of words can give a secret away once it is joined.
                yield label, excerpt.redactor.text(text), "sh" if piece.language == "sh" else "text"
            case "diff" if has_several_files:
                yield label, text or "(deleted)", "diff"
            case "diff":
                yield None, text.removeprefix("@@ @@\n"), "diff"
            case "result" | "output" | "code":
                yield "Result", _unescaped(whole(call.result) if piece.role == "result" else text), "text"
            case "feedback":
                yield "Rejected with the words", text, "prose"
            case _:
                yield piece.role.capitalize(), text, "prose"
        listed = (
            f"{_BOXES[each.state]} {each.text}{f': {each.note}' * bool(each.note)}" for each in piece.items
        )
        yield None, "\n".join(listed), "text"


def _unescaped(result: str) -> str:
    """Many tools answer in JSON, with their output in one of its strings."""
    is_escaped = result.startswith(("{", "[", '"')) and any(mark in result for mark in ("\\n", '\\"', "\\u"))
    return fields_text(parse_json(result)) if is_escaped and "\n" not in result.rstrip() else result


def _notes(detail: Detail) -> Iterator[str]:
    if prompt := detail.prompt:
        changes = {
            "in force": [tool.name for tool in prompt.tools],
            "added": prompt.tools_added,
            "removed": prompt.tools_removed,
            "changed": prompt.tools_changed,
        }
        for change, names in changes.items():
            if names:
                yield f"Tools {change}: {code(', '.join(names))}"
    yield from (f"Image, left out: {code(image.name or image.id, PREVIEW_CHARS)}" for image in detail.images)
