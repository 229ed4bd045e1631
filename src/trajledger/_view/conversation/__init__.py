"""The records that a view's filters leave, grouped into passages to be read."""
