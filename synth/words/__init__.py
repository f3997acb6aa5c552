"""Words: how captions are split, and what each object is called."""
