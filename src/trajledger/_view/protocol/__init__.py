"""What the kernel and the browser say to each other. `python -m scripts.protocol` writes the browser's copy.

Times are epoch milliseconds, and null always means "not recorded".
"""
