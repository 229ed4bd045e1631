"""Chats of Qwen Code: messages and telemetry in one file, and a file for each sub-agent."""
