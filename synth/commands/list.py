"""`synth list`."""

import click

from synth import console
from synth.command_line import json_option, pairs_option, with_workspace
from synth.pairs.standing import ReviewedPair
from synth.workspace import Workspace


@click.command("list")
@pairs_option
@json_option
@with_workspace
def command(workspace: Workspace, set_name: str | None, as_json: bool) -> None:
    """List the pairs and their verdicts.

    Each line has a pair's id, status, noise score, object and first caption.
    Captions are as they would be trained on: edits applied, and flagged ones left out.
    """
    entries = workspace.pairs.pairs(set_name)
    if as_json:
        console.print_json([_as_json(workspace, entry) for entry in entries])
        return
    count = 0
    for entry in entries:
        count += 1
        caption = " ".join(entry.captions[0].text.split()) if entry.captions else ""
        click.echo(f"{entry.pair.id}  {entry.status:<10}  {entry.pair.noise:.2f}  {entry.pair.novel:<10}  {caption}")
    console.note(f"{count:,} pairs." if count else "There are no pairs yet.")
    console.next_step("synth review" if count else "synth generate")


def _as_json(workspace: Workspace, entry: ReviewedPair) -> dict[str, object]:
    pair = entry.pair
    return {
        "id": pair.id,
        "novel": pair.novel,
        "candidate": pair.candidate,
        "host_id": pair.host_id,
        "donor_ids": [paste.donor_id for paste in pair.pastes],
        "image": str(workspace.root / pair.image),
        "captions": [caption.text for caption in entry.captions],
        "status": entry.status,
        "reason": entry.reason,
        "noise": pair.noise,
    }
