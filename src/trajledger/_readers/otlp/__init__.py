"""Reads OTLP/JSON (GenAI, OpenInference)."""
