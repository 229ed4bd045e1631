"""The loaded pages of a session, and the tables and payloads made from them."""
