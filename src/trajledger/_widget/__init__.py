"""The anywidget: traits, messages and threads. What to show is decided in `_view`."""
