"""What is known about each photo: its places, boxes, embeddings, names and captions. Nothing here loads a model."""
