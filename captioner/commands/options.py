"""Options that several `captioner` commands take."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Annotated

from typer import Option

from synth.core.events import listening

RunOption = Annotated[str, Option(help="The run.")]
StepOption = Annotated[
    str | None, Option(help="base, step1, step2, step3, or a variant such as step3-xe. Default: the furthest trained.")
]
FamilyOption = Annotated[
    str | None, Option(help="vlm tunes a pretrained model, and updown is the paper's. Default: the run's, or vlm.")
]
NoJavaOption = Annotated[bool, Option("--no-java", help="Leave out METEOR and SPICE, which are slow.")]


@contextmanager
def quiet_unless_leader() -> Iterator[bool]:
    """Under torchrun every process runs the command, but only rank 0 prints. Yields whether this is rank 0."""
    leader = int(os.environ.get("RANK", 0)) == 0
    with nullcontext() if leader else listening(lambda _: None):
        yield leader
