"""Link prediction (Problem 2): which pairs at distance two link within the horizon."""
