from synth.cli import main

main(prog_name="synth")
