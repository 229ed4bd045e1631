"""Altair charts of a session. Only `Charts` may be imported eagerly, since Altair is slow to import."""
