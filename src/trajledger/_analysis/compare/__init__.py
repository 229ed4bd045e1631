"""Two sessions side by side: their totals, and their tool calls in step."""
