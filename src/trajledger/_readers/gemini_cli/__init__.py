"""Chats of Gemini CLI: lines that edit a list of messages, or that list as one document."""
