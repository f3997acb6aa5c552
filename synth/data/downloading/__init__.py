"""`synth download`: COCO from its publishers."""
