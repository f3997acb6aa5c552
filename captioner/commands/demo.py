import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument

from synth.terminal import output
from synth.terminal.options import (
    DeviceOption,
)


def command(
    folder: Annotated[Path, Argument(file_okay=False)] = Path("psnoc-demo"), device: DeviceOption = None
) -> None:
    """Run the whole method on drawn scenes, in FOLDER (default: psnoc-demo)."""
    from captioner.experiments.demo import run_demo

    reports, examples = run_demo(folder, device)
    for example in examples:
        output.say(f"\n{example.photo.relative_to(folder.resolve())} shows a {example.novel}.")
        output.say(f"  step I:   {example.before}\n  step III: {example.after}")
    rows = [
        [each["step"], each["out_of_domain"]["f1"], each["out_of_domain"]["cider"], each["in_domain"]["cider"]]
        for each in reports
    ]
    output.print_table(["Test split", "Novel-object F1", "Out-of-domain CIDEr", "In-domain CIDEr"], rows)
    output.say("The data is drawn by psnoc and far easier than photos, so these scores say nothing about real data.")
    output.next_step(f"synth review --workspace {shlex.quote(str(folder))}")
