"""OpenCode: its databases, its older tree of JSON files, and its exports."""
