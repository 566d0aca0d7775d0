"""Prominence prediction (Problem 1): which newcomers reach the top fifth."""
