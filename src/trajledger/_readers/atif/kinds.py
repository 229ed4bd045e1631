"""What kind of record a step is. ATIF names three sources, so a step's words and place tell the rest."""

from ..._model.entities import Kind
from ..core.harnesses import INTERRUPTED, as_typed, blocks_added_by, is_command
from ..core.messages import text_of
from .steps import Step

_TERMINUS = "You are an AI assistant tasked with solving command-line tasks"


def note_speaker(step: Step) -> None:
    """Of a user step, which a harness may have written."""
    text = text_of(step.blocks)
    if producer := blocks_added_by(step.blocks):
        step.injected, step.name = True, producer
        step.ends_turn = ("cancelled", None) if step.name == INTERRUPTED else None
    elif text.lstrip().startswith(_TERMINUS):
        step.preview = text.partition("\nTask Description:\n")[2].rsplit("\nCurrent terminal state:", 1)[0]
    else:
        step.is_command, step.preview = is_command(text), as_typed([text])


def kind_of(step: Step) -> Kind | None:
    """None for a step that is only its calls."""
    if step.source == "header":
        return "system" if step.setup and (step.setup.prompt or step.setup.tools) else "event"
    if step.cut:
        return "compaction"
    if step.source == "agent" and (step.requests or step.is_uncounted):
        return "assistant"
    if step.source == "user":
        return "context" if step.injected or _is_hand_off(step) else "user"
    if step.source == "unknown":
        return "event"
    if not (step.blocks or step.failure):
        return None if step.calls else "event"
    return "system" if _is_prompt(step) else "context"


def name_of(step: Step) -> str | None:
    if step.kind == "event":
        return "trajectory" if step.source == "header" else "step"
    if step.kind == "context":
        return step.name or ("hand-off" if _is_hand_off(step) else step.source)
    return None


def _is_prompt(step: Step) -> bool:
    """A system step is the system prompt only as the first, and only if the header has none."""
    if step.source != "system" or step.injected or not text_of(step.blocks):
        return False
    return step.is_prompt or bool(step.after and step.after.setup and not step.after.setup.prompt)


def _is_hand_off(step: Step) -> bool:
    """Terminus gives the work of its summarisers to the model as a user's message."""
    before = step.after
    return bool(step.source == "user" and before and before.cut and before.links and not before.cut.summary)
