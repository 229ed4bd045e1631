"""Reads Codex."""
