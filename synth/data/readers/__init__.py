"""One small reader for each format of captions or boxes. `table` lists them."""
