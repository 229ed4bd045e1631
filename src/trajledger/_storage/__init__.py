"""Lines of bytes from plain and compressed files, forwards and backwards."""
