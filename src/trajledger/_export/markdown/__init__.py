"""An excerpt as Markdown. Log text is always in code, so that it stays text wherever this is pasted."""

from .document import ISSUE_CHARS, LEAST_TOTAL_CHARS, markdown_of

__all__ = ["ISSUE_CHARS", "LEAST_TOTAL_CHARS", "markdown_of"]
