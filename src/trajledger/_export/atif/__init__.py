"""Writes a session as ATIF v1.7. docs/atif-export.md describes the result."""
