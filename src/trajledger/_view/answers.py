"""Answers the browser's calls. Each method is named after its call in `CALLS`."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import asdict

from .._errors import OptionError, TrajledgerError
from .._model.entities import Problem
from .changes import Changes
from .context import Contexts
from .controller import Controller, Display
from .images import data_url
from .inputs import INPUT_PATH, Inputs
from .inspection import Inspection
from .notes import save, target_of
from .protocol.calls import CALLS, FoldCall, LoadCall, RevealCall, ShowCall, StepCall, UpdateCall
from .protocol.controls import Refusal
from .protocol.conversation import Passages, PassagesCall
from .protocol.detail import Detail, DetailCall, ImageCall, PromptContext, TextCall
from .protocol.findings import FindingRow, FocusCall
from .protocol.frame import Progress
from .protocol.inputs import Input, InputBodiesCall, InputBody, InputCall, InputHitsCall
from .protocol.ledger import Side, Viewport, Window
from .protocol.notes import AnnotateCall, NoteTarget, TargetCall
from .protocol.overview import MarkRef, Strip, StripsCall, StripSources
from .protocol.touches import Touches, TouchesCall
from .strips import key_of, request_key_of, strips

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
        return replied(message, lambda op, args: getattr(self, op)(msgspec.convert(args, CALLS[op][0])))

    def window(self, viewport: Viewport) -> Window:
        return self._controller.window(viewport)

    def passages(self, call: PassagesCall) -> Passages:
        return self._controller.passages(call)

    def update(self, call: UpdateCall) -> Refusal | None:
        changes = {name: value for name, value in asdict(call.change).items() if value is not msgspec.UNSET}
        if "query" in changes or "regex" in changes:
            try:
                if not self._controller.search_ahead(changes, _SEARCH_SECONDS):
                    return "unfinished"
            except OptionError:
                return "bad_pattern"
        self._controller.change(changes, call.viewport)
        return None

    def fold(self, call: FoldCall) -> None:
        self._controller.fold(call.fold, call.viewport)

    def reveal(self, call: RevealCall) -> None:
        target = call.target
        if key := target if isinstance(target, str) else key_of(self._controller.layout.snapshot, target):
            self._controller.reveal(key)

    def lift(self, _: None) -> None:
        self._controller.show_all_hits()

    def back(self, _: None) -> None:
        self._controller.go_back()

    def show(self, call: ShowCall) -> None:
        self._controller.show(frozenset(call.keys))

    def target(self, call: TargetCall) -> NoteTarget:
        return target_of(self._controller.layout, call)

    def annotate(self, call: AnnotateCall) -> str | None:
        try:
            snapshot = self._controller.store.whole(self._on_load)
        finally:
            self._display.show_progress(None)
        saved = save(snapshot, call)
        self._controller.show_notes()
        return saved

    def notes(self, _: None) -> None:
        self._controller.show_notes()

    def focus(self, call: FocusCall) -> None:
        self._controller.focus(call.key, call.range)

    def reveal_prompt(self, prompt: MarkRef) -> None:
        if key := request_key_of(self._controller.layout.snapshot, prompt):
            self._controller.reveal(key)

    def cross(self, side: Side) -> None:
        self._controller.cross(side)

    def step(self, call: StepCall) -> None:
        layout, selected = self._controller.layout.searched(), self._controller.state.selected
        if count := layout.totals.records:
            rank = layout.rank_of(layout.snapshot.find(selected) if selected else None)
            start = rank if rank is not None else -1 if call.by > 0 else 0
            self._controller.select(layout.kept_record((start + call.by) % count).key)

    def load(self, call: LoadCall) -> None:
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

    def strips(self, call: StripsCall) -> list[Strip]:
        return strips(self._controller.layout.snapshot, set(call.ids))

    def sources(self, call: StripsCall) -> list[StripSources]:
        return self._contexts.of_strips(self._controller.layout.snapshot, set(call.ids))

    def context(self, call: DetailCall) -> PromptContext:
        return self._contexts.of_request(self._controller.layout.snapshot, call.key)

    def problems(self, _: None) -> tuple[Problem, ...]:
        snapshot = self._controller.layout.snapshot
        return (*snapshot.annotations.file.problems(), *snapshot.problems)[:_MOST_PROBLEMS]

    def findings(self, _: None) -> list[FindingRow]:
        return self._controller.findings or []

    def touches(self, call: TouchesCall) -> Touches:
        return self._changes.touches(self._controller.layout, set(call.held))

    def detail(self, call: DetailCall) -> Detail:
        return self._inspection(call.key).detail

    def input(self, call: InputCall) -> Input | None:
        return self._inputs.outline(self._controller.layout.snapshot, call.key, call.attempt)

    def input_bodies(self, call: InputBodiesCall) -> list[InputBody]:
        return self._inputs.bodies(self._controller.layout.snapshot, call)

    def input_hits(self, call: InputHitsCall) -> list[int]:
        return self._inputs.hits(self._controller.layout.snapshot, call)

    def text(self, call: TextCall) -> str:
        if call.path.startswith(INPUT_PATH):
            return self._inputs.text(self._controller.layout.snapshot, call.key, call.path)
        return self._inspection(call.key).texts.whole[call.path]

    def image(self, call: ImageCall) -> str | None:
        return data_url(self._controller.layout.snapshot.log.image(call.id))

    def _inspection(self, key: str) -> Inspection:
        snapshot = self._controller.layout.snapshot
        return Inspection(snapshot, snapshot.locate(key), self._controller.analysis.costs)

    def _on_load(self, share: float) -> None:
        self._display.show_progress(Progress("load", share))
