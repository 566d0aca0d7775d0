"""What is worked out from the first rows of a file: its dialect, header and columns."""
