import shlex
from pathlib import Path

import click

from synth import console
from synth.command_line import device_option


@click.command("demo")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), default="psnoc-demo")
@device_option
def command(folder: Path, device: str | None) -> None:
    """Run the whole method on drawn scenes, in FOLDER (default: psnoc-demo)."""
    from captioner.demo import run_demo

    reports, examples = run_demo(folder, device)
    for example in examples:
        console.say(f"\n{example.photo.relative_to(folder.resolve())} shows a {example.novel}.")
        console.say(f"  step I:   {example.before}\n  step III: {example.after}")
    rows = [
        [each["step"], each["out_of_domain"]["f1"], each["out_of_domain"]["cider"], each["in_domain"]["cider"]]
        for each in reports
    ]
    console.print_table(["Test split", "Novel-object F1", "Out-of-domain CIDEr", "In-domain CIDEr"], rows)
    console.say("The data is drawn by psnoc and far easier than photos, so these scores say nothing about real data.")
    console.next_step(f"synth review --workspace {shlex.quote(str(folder))}")
