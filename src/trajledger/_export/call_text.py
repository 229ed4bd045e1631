"""A call's line in words. js/src/common/callLabels.ts has the same words."""

from .._analysis.words import duration, say, shortened
from .._model.call_summary import CallSummary, Phrase, Word
from .._model.text import PREVIEW_CHARS

_WORDS: dict[Word, str] = {
    "lines": "{number}–{of}", "added": "+{count}", "removed": "−{count}", "created": "new",
    "more": "and {count} more", "exit": "exit {number}", "failed": "{count} failed",
    "passed": "{count} passed", "matches": "{count} match{es}", "files": "{count} file{s}",
    "results": "{count} result{s}", "items": "{count} item{s}",
    "done": "{number} of {of} done", "background": "in the background", "empty": "no output",
}  # fmt: skip


def asked_text(summary: CallSummary, chars: int = PREVIEW_CHARS) -> str:
    """A long subject loses its end, and a long path its start."""
    subject, path = shortened(summary.subject, chars), shortened((summary.path or "")[::-1], chars)[::-1]
    where = say("in {}", path) if subject and path else path
    return " ".join(filter(None, (subject, where, *map(_phrase, summary.extent))))


def outcome_text(summary: CallSummary) -> str:
    """It holds no log text."""
    return ", ".join(map(_phrase, summary.outcome))


def wait_text(summary: CallSummary) -> str:
    return say("waited {} for approval", duration(summary.wait_ms)) if summary.wait_ms else ""


def _phrase(phrase: Phrase) -> str:
    count, is_plural = f"{'≥ ' * phrase.is_lower_bound}{phrase.number:,}", phrase.number != 1
    return say(_WORDS.get(phrase.word, phrase.word.replace("_", " "))).format(
        number=phrase.number, of=phrase.of, count=count, s="s" * is_plural, es="es" * is_plural
    )
