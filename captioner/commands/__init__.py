"""One module for each `captioner` command. They parse, call and print."""
