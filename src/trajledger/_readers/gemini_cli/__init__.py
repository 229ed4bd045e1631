"""Chats of Gemini CLI and early Qwen Code: lines that edit a list of messages, or one document."""
