from typing import Annotated

from typer import Argument, Context

from synth.core.errors import UserError
from synth.terminal import output
from synth.terminal.options import FolderOption, JsonOption
from synth.workspace import Workspace, nearest_root


def command(
    context: Context,
    names: Annotated[list[str] | None, Argument(metavar="[MODEL]...", help="Default: those of the workspace.")] = None,
    folder: FolderOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch the newest revision of pretrained models, for new work.

    Trained models and taught names keep the revision that they were made with.
    """
    from synth.core.pretrained import recorded_revisions, update

    folder = folder or context.find_root().params.get("folder") or nearest_root()
    root = Workspace.open(folder).root if folder else None
    used = [name for each in (root, *root.glob("features/*")) for name in recorded_revisions(each)] if root else []
    if not (names := names or sorted(set(used))):
        raise UserError("No pretrained model has been used here. Name one, such as facebook/dinov2-small.")
    changes = [(name, *update(name, root)) for name in names]
    if as_json:
        output.print_json([dict(zip(("model", "before", "now"), change, strict=True)) for change in changes])
        return
    for name, before, now in changes:
        output.say(f"{name} is up to date." if before == now else f"{name} is now at revision {now}.")
