"""Rewriting a caption so that it names the novel object in place of the candidate."""
