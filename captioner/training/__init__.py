"""The three steps of PS-NOC."""
