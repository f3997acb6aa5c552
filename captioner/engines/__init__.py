"""What writes a caption. Tokens and tensors stay behind `Engine`."""
