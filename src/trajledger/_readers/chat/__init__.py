"""Plain lists of messages: one list, or a dataset with one a row."""
