"""Many sessions as one set of tables."""
