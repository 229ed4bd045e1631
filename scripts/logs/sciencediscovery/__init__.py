"""Writes ScienceDiscovery sessions: a data folder, and beside it the export that a server would give."""
