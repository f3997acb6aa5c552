from pathlib import Path
from typing import Annotated, Any

from typer import Option

from synth.core import events
from synth.review.serving import LOOPBACK, Launch, become_review_app, free_port, is_loopback
from synth.terminal.options import PairsOption, with_workspace_opener
from synth.workspace import SETTINGS_FILE, Workspace, nearest_root


@with_workspace_opener
def command(
    folder: Path | None,
    overrides: dict[str, Any],
    set_name: PairsOption = None,
    host: Annotated[str, Option(help="The address to listen on.")] = LOOPBACK,
    port: Annotated[int | None, Option(min=0, max=65535, help="0 is any. Default: 8501, or the next free.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open the app: teach names, caption photos, make and review pairs, and train. It works in an empty folder."""
    root = folder.expanduser().resolve() if folder else nearest_root() or Path.cwd()
    # Here a mistake in the settings or the set's name is a message in the terminal, not a broken page.
    if set_name or (root / SETTINGS_FILE).is_file():
        workspace = Workspace.open(root, overrides)
        if workspace.has_data:
            _ = workspace.settings
        if set_name:
            workspace.pairs.resolve(set_name)
    if not is_loopback(host):
        events.warn(
            "Whoever has the address below can see the photos, give verdicts, upload photos and start jobs. "
            "It crosses the network unencrypted, so use `ssh -L` on one that you do not trust."
        )
    become_review_app(Launch(str(root), overrides, set_name, host, free_port(host, port), not no_browser))
