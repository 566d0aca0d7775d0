"""Features of a pair of nodes, for link prediction."""
