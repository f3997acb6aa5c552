"""Stored pairs, and the verdicts on them."""
