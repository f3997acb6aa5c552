"""The `captioner` program."""

from synth.terminal.program import program

main = program(
    "captioner",
    "Train, score and use a captioner that names novel objects.",
    {
        "Use": ("teach", "caption", "confirm", "names", "rename", "forget", "demo"),
        "Train": ("train", "status", "features", "export"),
        "Measure": ("eval", "score", "experiment"),
    },
)
