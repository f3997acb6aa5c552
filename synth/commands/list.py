from pathlib import Path

from synth.core import events
from synth.pairs.standing import ReviewedPair
from synth.terminal import output
from synth.terminal.options import (
    JsonOption,
    PairsOption,
    with_workspace,
)
from synth.workspace import Workspace


@with_workspace
def command(workspace: Workspace, set_name: PairsOption = None, as_json: JsonOption = False) -> None:
    """List the pairs and their verdicts.

    Each line has a pair's id, status, noise score, object and first caption.
    Captions are as they would be trained on: edits applied, and flagged ones left out.
    """
    entries = workspace.pairs.pairs(set_name)
    if as_json:
        output.print_json([_as_json(workspace.root, entry) for entry in entries])
        return
    count = 0
    for entry in entries:
        count += 1
        caption = " ".join(entry.captions[0].text.split()) if entry.captions else ""
        print(f"{entry.pair.id}  {entry.status:<10}  {entry.pair.noise:.2f}  {entry.pair.novel:<10}  {caption}")
    events.note(f"{count:,} pairs." if count else "There are no pairs yet.")
    output.next_step("synth review" if count else "synth generate")


def _as_json(root: Path, entry: ReviewedPair) -> dict[str, object]:
    pair = entry.pair
    return {
        "id": pair.id,
        "novel": pair.novel,
        "candidate": pair.candidate,
        "host_id": pair.host_id,
        "donor_ids": [paste.donor_id for paste in pair.pastes],
        "image": str(root / pair.image),
        "captions": [caption.text for caption in entry.captions],
        "status": entry.status,
        "reason": entry.reason,
        "noise": pair.noise,
    }
