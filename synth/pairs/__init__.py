"""The store of pairs and their verdicts."""
