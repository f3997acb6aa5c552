"""Photos as regions: the extractors, and the store of what they gave."""
