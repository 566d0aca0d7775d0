"""Features of a node, for prominence prediction."""
