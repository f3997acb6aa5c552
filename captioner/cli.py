"""The `captioner` program."""

from synth.command_line import Program

main = Program("captioner", "captioner.commands", "Train, score and use a captioner that names novel objects.")
