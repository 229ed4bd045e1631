"""trajledger's own NDJSON export."""
