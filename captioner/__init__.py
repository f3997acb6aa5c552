"""The model side of PS-NOC: features, training, decoding and scores."""
