"""The network, and its stored form."""
