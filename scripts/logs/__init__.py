"""Synthetic dsh logs: a writer, the bundled demo, the test fixtures and a large-log generator."""
