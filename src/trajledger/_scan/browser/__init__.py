"""The session browser: what it lists, and its widget."""
