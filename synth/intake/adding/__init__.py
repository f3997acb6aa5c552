"""`synth add`: a novel object from a folder of photos."""
