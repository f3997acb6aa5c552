"""What the `synth` and `captioner` programs share: their frame, common options, and output."""
