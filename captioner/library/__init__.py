"""Captions for a library of photos, written to files that later runs bring up to date."""
