"""ATIF does not mark what a harness says as the user. Its words tell."""

from ..core.harnesses import INTERRUPTED, as_typed, blocks_added_by, is_command
from ..core.messages import text_of
from .steps import Step

_TERMINUS = "You are an AI assistant tasked with solving command-line tasks"


def note_speaker(step: Step) -> None:
    """Of a user step."""
    text = text_of(step.blocks)
    if producer := blocks_added_by(step.blocks):
        step.injected, step.name = True, producer
        step.ends_turn = ("cancelled", None) if step.name == INTERRUPTED else None
    elif text.lstrip().startswith(_TERMINUS):
        step.preview = text.partition("\nTask Description:\n")[2].rsplit("\nCurrent terminal state:", 1)[0]
    else:
        step.is_command, step.preview = is_command(text), as_typed([text])
