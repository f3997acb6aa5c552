"""What every part of psnoc needs, and what knows nothing of captions."""
