"""Features from a table of numbers and categories for each node."""
