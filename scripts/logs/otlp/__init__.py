"""Writes OTLP traces."""
