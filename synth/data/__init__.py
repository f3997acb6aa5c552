"""The user's photos and annotations, and their split."""
