"""Bringing data into a workspace: making it, checking it, and adding objects to it."""
