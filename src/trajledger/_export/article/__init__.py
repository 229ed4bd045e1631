"""A report of several parts. Python writes its text and tables, and the browser adds charts and views."""
