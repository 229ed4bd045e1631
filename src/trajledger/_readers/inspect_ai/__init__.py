"""Evaluation logs of Inspect AI."""
