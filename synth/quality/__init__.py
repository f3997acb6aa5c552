"""How likely a pair is to be noisy, and why."""
