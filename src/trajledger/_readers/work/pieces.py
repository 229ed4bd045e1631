"""What a call is about, in the order in which a person would read it."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from ..._model.call_summary import ListItem, Piece
from ..._model.entities import Record
from ..._model.json_text import parse_json
from ..._model.payload import Payload
from ..values import at, fields, text
from .asked import command_in, questions_in, said, steps_in, task_in, written_plan
from .named_values import named_values
from .outputs import STARTS, is_only_a_start, lines_read, listing_in, output_in
from .people import answers_in, feedback_in, is_rejection

_TYPED = ("command", "cmd", "keystrokes", "code", "description")


def pieces_of(call: Record, payload: Payload, relative: Callable[[str], str]) -> list[Piece]:
    asked, result = parse_json(payload.arguments or ""), payload.result or ""
    output = output_in(result)
    own = list(_own(call, payload, asked, output, relative))
    if call.status == "cancelled" and is_rejection(result):
        words = feedback_in(result)
        return [Piece("feedback", words) if words else Piece("result"), *(own or [Piece("arguments")])]
    if own and call.status == "ok" and call.action not in ("shell", "agent") and _is_answered(own):
        return own
    # An edit of no known shape may have its diff in what the harness added.
    is_plain = output == result.strip("\n") or (call.action == "edit" and not own and call.status == "ok")
    ending = Piece("result") if is_plain else Piece("output", output)
    if call.action == "agent" and call.status == "ok" and output and not is_only_a_start(output):
        ending = Piece("report", output)
    # Why an edit failed matters more than a long diff.
    is_urgent = call.action == "edit" and call.status == "error" and own
    return [ending, *own] if is_urgent else [*(own or [Piece("arguments")]), ending]


def _is_answered(own: list[Piece]) -> bool:
    return own[-1].role != "question" or any(option.state == "done" for option in own[-1].items)


def _own(
    call: Record, payload: Payload, asked: Any, output: str, relative: Callable[[str], str]
) -> Iterator[Piece]:
    match call.action:
        case "shell" if command := command_in(call.name, asked):
            rest = named_values({name: each for name, each in fields(asked).items() if name not in _TYPED})
            label = " · ".join(filter(None, (text(asked, "description"), rest)))
            yield Piece("command", command.text, label or None, command.language)
        case "edit" | "finish" if any(each.hunks or each.kind == "delete" for each in payload.changes):
            yield from (Piece("diff", each.hunks, relative(each.path), each.path) for each in payload.changes)
        case "read" if call.target and call.status == "ok" and output and not payload.images:
            path = relative(call.target)
            if listing := listing_in(output) or lines_read(call.name, asked, payload.result or ""):
                yield Piece("code", listing.code, path, path, listing.first)
                yield from [Piece("output", listing.after)] * bool(listing.after)
            # Claude Code numbers every file, so anything else is a notice.
            elif call.name != "Read":
                is_from_top = not any(at(asked, name) for name in STARTS)
                # With no numbers to tell, what looks like a harness's words may be the file's own.
                result = payload.result or ""
                is_wrapped = result.startswith("<path>") or ("\n" in output and "\n" not in result.strip())
                yield Piece("code", output if is_wrapped else result, path, path, 1 if is_from_top else None)
        case "plan" if steps := steps_in(asked, output):
            yield Piece("checklist", said(asked, "explanation") or None, items=steps)
        case "ask" if plan := written_plan(asked, payload):
            yield Piece("plan", plan)
        case "ask":
            yield from _questions(asked, answers_in(payload) if call.status == "ok" else [])
        case "agent" if task := task_in(asked):
            yield Piece("task", task, said(asked, "description") or None)


def _questions(asked: Any, answers: list[str]) -> Iterator[Piece]:
    questions = questions_in(asked)
    # Where some were passed over, nothing tells which.
    own = answers if len(answers) == len(questions) else [""] * len(questions)
    for question, answer in zip(questions, own, strict=True):
        options = [replace(each, state="done") if _is_in(each, answer) else each for each in question.options]
        yield Piece("question", question.text, question.heading, items=options)
        if answer and answer != ", ".join(each.text for each in options if each.state == "done"):
            yield Piece("answer", answer)


def _is_in(option: ListItem, answer: str) -> bool:
    return bool(answer) and f", {option.text}, " in f", {answer}, "
