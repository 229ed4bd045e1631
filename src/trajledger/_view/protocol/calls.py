"""What the browser can ask of the kernel."""

from typing import Any, Literal

from msgspec import Struct

from ..._model.entities import (
    Problem,
)
from .controls import Change, Refusal
from .conversation import (
    Passages,
    PassagesCall,
)
from .detail import (
    Detail,
    DetailCall,
    ImageCall,
    PromptContext,
    TextCall,
)
from .exports import (
    ExportCall,
    Exported,
    ExportEndCall,
    ExportPartCall,
    ExportPreview,
    ExportPreviewCall,
)
from .findings import FindingRow, FocusCall
from .inputs import (
    Input,
    InputBodiesCall,
    InputBody,
    InputCall,
    InputHitsCall,
)
from .ledger import Fold, Side, Viewport, Window
from .notes import AnnotateCall, NoteTarget, TargetCall
from .overview import MarkRef, Strip, StripsCall, StripSources
from .touches import Touches, TouchesCall


class UpdateCall(Struct):
    change: Change
    viewport: Viewport | None


class FoldCall(Struct):
    fold: Fold
    viewport: Viewport | None


class RevealCall(Struct):
    """Select an entity, lift whatever hides it, and scroll to it."""

    target: str | MarkRef


class ShowCall(Struct):
    keys: list[str]


class StepCall(Struct):
    """Select the next or previous record that the filters leave."""

    by: int


class LoadCall(Struct):
    what: Literal["older", "all", "appended"]
    viewport: Viewport | None


# Each call's arguments and answer. Calls that answer null publish a new frame first.
CALLS: dict[str, tuple[Any, Any]] = {
    "window": (Viewport, Window),
    "passages": (PassagesCall, Passages),
    "update": (UpdateCall, Refusal | None),
    "fold": (FoldCall, None),
    "reveal": (RevealCall, None),
    "focus": (FocusCall, None),
    # The same for a request, by its index in a strip's `prompts`.
    "reveal_prompt": (MarkRef, None),
    # Shows another side of a fork. An open inspector follows.
    "cross": (Side, None),
    "step": (StepCall, None),
    # Lifts the filters that may hide hits of the search.
    "lift": (None, None),
    "back": (None, None),
    # Keeps only these records, as `View.show` does.
    "show": (ShowCall, None),
    "target": (TargetCall, NoteTarget),
    # Answers once it is on the disk and the notes are published, with its id unless it was removed.
    "annotate": (AnnotateCall, str | None),
    # Publishes what other programs have written.
    "notes": (None, None),
    "load": (LoadCall, None),
    "strips": (StripsCall, list[Strip]),
    "sources": (StripsCall, list[StripSources]),
    "context": (DetailCall, PromptContext),
    "problems": (None, list[Problem]),
    "findings": (None, list[FindingRow]),
    # Loads the whole session, and counts what an export would hold. Null if `export_end` cancelled it.
    "export_preview": (ExportPreviewCall, ExportPreview | None),
    # Writes a file in the kernel. Null if `export_end` cancelled it.
    "export": (ExportCall, Exported | None),
    # Some of its bytes from `offset` on, in base64.
    "export_part": (ExportPartCall, str),
    # Cancels the work, or removes the file.
    "export_end": (ExportEndCall, None),
    # Does a short stretch of the work, so that other calls come in between.
    "touches": (TouchesCall, Touches),
    "detail": (DetailCall, Detail),
    # Null while it needs history that is not loaded.
    "input": (InputCall, Input | None),
    "input_bodies": (InputBodiesCall, list[InputBody]),
    # Which of its system sections and then its messages hold a hit, counted from 0.
    "input_hits": (InputHitsCall, list[int]),
    "text": (TextCall, str),
    # A data URL of a raster image, or null where the image is missing.
    "image": (ImageCall, str | None),
}
