from captioner.cli import main

main(prog_name="captioner")
