from ..base import Reader


class CodexReader(Reader):
    format = "codex"
    name = "Codex"
