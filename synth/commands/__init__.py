"""One module for each `synth` command. They parse, call and print."""
