"""The data side of PS-NOC: workspaces, synthetic pairs and their curation."""
