"""The kinds of captioner. `protocol.py` and `model.py` say what one supplies, and `registry.py` lists them."""
