"""Writes a session as NDJSON that `open` reads back. docs/formats/ndjson.md describes it."""

from .lines import write_ndjson

__all__ = ["write_ndjson"]
