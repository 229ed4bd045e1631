"""Reads ATIF (v1.0 to v1.8, v2)."""
