"""Turns what a format says of each unit of a log into records, payloads and inputs. See docs/readers.md."""
