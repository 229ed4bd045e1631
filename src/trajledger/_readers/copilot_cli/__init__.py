"""The events of GitHub Copilot CLI, with those of its sub-agents among them."""
