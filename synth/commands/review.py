"""`synth review`."""

import click

from synth import console
from synth.command_line import pairs_option, with_workspace
from synth.pairs.serving import LOOPBACK, Launch, become_review_app, free_port, is_loopback
from synth.workspace import Workspace


@click.command("review")
@pairs_option
@click.option("--host", default=LOOPBACK, show_default=True, help="The address to listen on. The app has no login.")
@click.option("--port", type=click.IntRange(1, 65535), help="Default: 8501, or the next that is free.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@with_workspace
def command(workspace: Workspace, set_name: str | None, host: str, port: int | None, no_browser: bool) -> None:
    """Open the app in which pairs are inspected, flagged and audited."""
    # Here a mistake in the settings or the set's name is a message in the terminal, not a broken page.
    overrides = {**workspace.overrides, "preset": workspace.settings.preset}
    workspace.pairs.resolve(set_name)
    if not is_loopback(host):
        console.warn(
            f"The app has no login. Anyone who can reach {host or 'this machine'} can see the photos and give verdicts."
        )
    become_review_app(Launch(str(workspace.root), overrides, set_name, host, free_port(host, port), not no_browser))
