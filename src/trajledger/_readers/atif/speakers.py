"""ATIF does not mark what a harness says as the user. Its words tell."""

from ..core.harnesses import INTERRUPTED, added_by, as_typed, is_added, is_command
from ..core.messages import text_of
from .steps import Step

_TERMINUS = "You are an AI assistant tasked with solving command-line tasks"


def note_speaker(step: Step) -> None:
    """Of a user step."""
    text = text_of(step.blocks)
    if is_added(step.blocks):
        step.injected, step.name = True, added_by(text)
        step.ends_turn = ("cancelled", None) if step.name == INTERRUPTED else None
    elif text.lstrip().startswith(_TERMINUS):
        step.preview = text.partition("\nTask Description:\n")[2].rsplit("\nCurrent terminal state:", 1)[0]
    else:
        step.is_command, step.preview = is_command(text), as_typed([text])
