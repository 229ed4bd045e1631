"""Reads Claude Code's transcripts."""
