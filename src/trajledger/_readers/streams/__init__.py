"""What Claude Code and Codex print as they run without a terminal."""
