from ..base import Reader


class ClaudeCodeReader(Reader):
    format = "claude-code"
    name = "Claude Code"
