"""The `synth` program."""

from synth.command_line import Program

main = Program("synth", "synth.commands", "Make and curate synthetic pairs that show a captioner a novel object.")
