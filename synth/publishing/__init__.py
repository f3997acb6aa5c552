"""Handing a set of pairs to others: exports, and the data card that describes them."""
