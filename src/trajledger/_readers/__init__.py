"""One package per log format. Nothing outside this package knows a format."""
