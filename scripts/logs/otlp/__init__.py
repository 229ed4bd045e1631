"""Writes fixtures/otlp/."""
