"""What calls did, told by the names and shapes that agents give their tools. It serves every format."""
