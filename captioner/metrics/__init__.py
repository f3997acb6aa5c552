"""Caption scores: CIDEr-D, BLEU-4, ROUGE-L and F1 in Python, and METEOR and SPICE through Java."""
