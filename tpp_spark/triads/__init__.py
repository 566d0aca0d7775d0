"""The paper's own ideas: triad positions, triad evolution and link influence."""
