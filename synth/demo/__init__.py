"""Drawn photos with captions, boxes and masks, so that psnoc can be tried without any download."""
