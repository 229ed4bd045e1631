"""Writes fixtures/atif/."""
