"""What users say of sessions: the file that keeps it, and how it finds its session again."""
