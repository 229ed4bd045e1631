"""What one view shows: filters, folds, windows of rows, and the messages that carry them."""
