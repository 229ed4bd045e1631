"""Log text on one line, without the marks that mean nothing there. js/src/common/prose.ts does the same."""

import re

_BLOCK_MARKS = re.compile(
    r"^[#>] |(?<!\S)(?:#{2,6}|#(?= [^a-z\d])|-{3,}) |```[\w+-]* ?| ?\|(?: ?:?-{2,}:? ?\|)+", re.ASCII
)
_BOLD_HEADING = re.compile(r"^\*\*([A-Z]\w* [^*]*\w)\*\* (?=[A-Z])", re.ASCII)
_INLINE = re.compile(
    r"`([^`\s](?:[^`]*[^`\s])?)(?:`|(?<=…)$)"
    r"|(?<![\w*/])\*\*(?![\s*/])(.*?\S)(?:\*\*(?!\w)|(?<=…)$)"
    r"|(?<![\w*/])\*(?=[a-zA-Z])([^*]*[^\s*])\*(?![\w*/.]\w)"
    r"|(?<![\w\]])!?\[([^\[\]]+)\]\([^\s()]+(?:\)|(?<=…)$)",
    re.ASCII,
)


def without_markdown(preview: str) -> str:
    """Only for text that is redacted already, since a secret may hold such marks."""
    plain = _BLOCK_MARKS.sub("", _BOLD_HEADING.sub(r"\1: ", preview))
    plain = _INLINE.sub(lambda found: found[1] or without_markdown(found[2] or found[3] or found[4]), plain)
    return plain.strip() or preview
