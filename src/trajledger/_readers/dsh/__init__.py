"""DeepSeek Harness session logs, formats 0 to 4."""
