"""What a notebook shows of a comparison. Its sanitiser keeps inline styles, but no style sheet."""
