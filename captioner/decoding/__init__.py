"""From a decoder to captions: sampling, beam search and constrained beam search."""
