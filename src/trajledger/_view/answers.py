"""Answers the browser's calls. Each method is named after its call in `protocol.CALLS`."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import asdict

from .._errors import OptionError, TrajledgerError
from .._model.entities import Problem
from . import protocol
from .changes import Changes
from .context import Contexts
from .controller import Controller, Display
from .images import data_url
from .inputs import INPUT_PATH, Inputs
from .inspection import Inspection
from .notes import save, target_of
from .strips import key_of, request_key_of, strips
from .touches import Touches, TouchesCall

_MOST_PROBLEMS = 1000
# A longer search is done in parts, between which other calls are answered.
_SEARCH_SECONDS = 0.25


def replied(message: dict[str, Any], answer: Callable[[str, Any], Any]) -> dict[str, Any]:
    """Never raises: the browser would wait for ever, and nobody would see the exception."""
    try:
        value = answer(message["op"], message.get("args"))
        return {"id": message["id"], "json": msgspec.json.encode(value).decode()}
    except Exception as error:
        cause = str(error) if isinstance(error, TrajledgerError) else f"{type(error).__name__}: {error}"
        return {"id": message.get("id"), "error": cause}


class Answers:
    def __init__(self, controller: Controller, display: Display) -> None:
        self._controller, self._display = controller, display
        self._inputs = Inputs()
        self._changes = Changes()
        self._contexts = Contexts(controller.analysis.of)

    def reply(self, message: dict[str, Any]) -> dict[str, Any]:
        return replied(
            message, lambda op, args: getattr(self, op)(msgspec.convert(args, protocol.CALLS[op][0]))
        )

    def window(self, viewport: protocol.Viewport) -> protocol.Window:
        return self._controller.window(viewport)

    def passages(self, call: protocol.PassagesCall) -> protocol.Passages:
        return self._controller.passages(call)

    def update(self, call: protocol.UpdateCall) -> protocol.Refusal | None:
        changes = {name: value for name, value in asdict(call.change).items() if value is not msgspec.UNSET}
        if "query" in changes or "regex" in changes:
            try:
                if not self._controller.search_ahead(changes, _SEARCH_SECONDS):
                    return "unfinished"
            except OptionError:
                return "bad_pattern"
        self._controller.change(changes, call.viewport)
        return None

    def fold(self, call: protocol.FoldCall) -> None:
        self._controller.fold(call.fold, call.viewport)

    def reveal(self, call: protocol.RevealCall) -> None:
        target = call.target
        if key := target if isinstance(target, str) else key_of(self._controller.layout.snapshot, target):
            self._controller.reveal(key)

    def lift(self, _: None) -> None:
        self._controller.show_all_hits()

    def back(self, _: None) -> None:
        self._controller.go_back()

    def show(self, call: protocol.ShowCall) -> None:
        self._controller.show(frozenset(call.keys))

    def target(self, call: protocol.TargetCall) -> protocol.NoteTarget:
        return target_of(self._controller.layout, call)

    def annotate(self, call: protocol.AnnotateCall) -> str | None:
        try:
            snapshot = self._controller.store.whole(self._on_load)
        finally:
            self._display.show_progress(None)
        saved = save(snapshot, call)
        self._controller.show_notes()
        return saved

    def notes(self, _: None) -> None:
        self._controller.show_notes()

    def focus(self, call: protocol.FocusCall) -> None:
        self._controller.focus(call.key, call.range)

    def reveal_prompt(self, prompt: protocol.MarkRef) -> None:
        if key := request_key_of(self._controller.layout.snapshot, prompt):
            self._controller.reveal(key)

    def cross(self, side: protocol.Side) -> None:
        self._controller.cross(side)

    def step(self, call: protocol.StepCall) -> None:
        layout, selected = self._controller.layout.searched(), self._controller.state.selected
        if count := layout.totals.records:
            rank = layout.rank_of(layout.snapshot.find(selected) if selected else None)
            start = rank if rank is not None else -1 if call.by > 0 else 0
            self._controller.select(layout.kept_record((start + call.by) % count).key)

    def load(self, call: protocol.LoadCall) -> None:
        store = self._controller.store
        self._controller.awaiting = call.viewport
        try:
            if call.what == "appended":
                store.refresh()
                self._controller.report(None)
                self._controller.show_notes()
            else:
                (store.older if call.what == "older" else store.whole)(self._on_load)
        finally:
            self._controller.awaiting = None
            self._display.show_progress(None)

    def strips(self, call: protocol.StripsCall) -> list[protocol.Strip]:
        return strips(self._controller.layout.snapshot, set(call.ids))

    def sources(self, call: protocol.StripsCall) -> list[protocol.StripSources]:
        return self._contexts.of_strips(self._controller.layout.snapshot, set(call.ids))

    def context(self, call: protocol.DetailCall) -> protocol.PromptContext:
        return self._contexts.of_request(self._controller.layout.snapshot, call.key)

    def problems(self, _: None) -> tuple[Problem, ...]:
        snapshot = self._controller.layout.snapshot
        return (*snapshot.annotations.file.problems(), *snapshot.problems)[:_MOST_PROBLEMS]

    def findings(self, _: None) -> list[protocol.FindingRow]:
        return self._controller.findings or []

    def touches(self, call: TouchesCall) -> Touches:
        return self._changes.touches(self._controller.layout, set(call.held))

    def detail(self, call: protocol.DetailCall) -> protocol.Detail:
        return self._inspection(call.key).detail

    def input(self, call: protocol.InputCall) -> protocol.Input | None:
        return self._inputs.outline(self._controller.layout.snapshot, call.key, call.attempt)

    def input_bodies(self, call: protocol.InputBodiesCall) -> list[protocol.InputBody]:
        return self._inputs.bodies(self._controller.layout.snapshot, call)

    def text(self, call: protocol.TextCall) -> str:
        if call.path.startswith(INPUT_PATH):
            return self._inputs.text(self._controller.layout.snapshot, call.key, call.path)
        return self._inspection(call.key).texts.whole[call.path]

    def image(self, call: protocol.ImageCall) -> str | None:
        return data_url(self._controller.layout.snapshot.log.image(call.id))

    def _inspection(self, key: str) -> Inspection:
        snapshot = self._controller.layout.snapshot
        return Inspection(snapshot, snapshot.locate(key), self._controller.analysis.costs)

    def _on_load(self, share: float) -> None:
        self._display.show_progress(protocol.Progress("load", share))
