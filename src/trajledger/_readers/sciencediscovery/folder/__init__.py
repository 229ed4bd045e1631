"""Projects a data folder to the entries that an export of it would have."""
