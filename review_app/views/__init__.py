"""One module for each page, with a `show` that handles the last event and draws the page."""
