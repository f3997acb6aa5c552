"""Grids of runs that reproduce the paper's tables and ours, with their reports."""
