"""Reads Claude Code."""
