from typing import Annotated

from typer import Option

from synth.core import events
from synth.review.serving import LOOPBACK, Launch, become_review_app, free_port, is_loopback
from synth.terminal.options import PairsOption, with_workspace
from synth.workspace import Workspace


@with_workspace
def command(
    workspace: Workspace,
    set_name: PairsOption = None,
    host: Annotated[str, Option(help="The address to listen on. The app has no login.")] = LOOPBACK,
    port: Annotated[int | None, Option(min=1, max=65535, help="Default: 8501, or the next that is free.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Open the app in which pairs are inspected, flagged and audited."""
    # Here a mistake in the settings or the set's name is a message in the terminal, not a broken page.
    overrides = {**workspace.overrides, "preset": workspace.settings.preset}
    workspace.pairs.resolve(set_name)
    if not is_loopback(host):
        events.warn(
            f"The app has no login. Anyone who can reach {host or 'this machine'} can see the photos and give verdicts."
        )
    become_review_app(Launch(str(workspace.root), overrides, set_name, host, free_port(host, port), not no_browser))
