"""Writes fixtures/claude-code/."""
