"""Writes Codex rollouts."""
