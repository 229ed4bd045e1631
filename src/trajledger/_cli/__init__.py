"""The `trajledger` command."""
