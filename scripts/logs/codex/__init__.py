"""Writes fixtures/codex/."""
