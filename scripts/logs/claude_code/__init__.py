"""Writes Claude Code transcripts."""
