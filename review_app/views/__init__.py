"""One module for each page. `act` takes the event, if the page has any of its own, and `draw` gives the page."""
