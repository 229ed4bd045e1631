"""What leaves the notebook: reports, Markdown and NDJSON, and their redaction."""
