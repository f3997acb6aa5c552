"""Weight averaging for step III's checkpoints: with step I's weights (WiSE-FT), and with the previous checkpoint."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor

from captioner.families.model import Model
from captioner.families.protocol import Decoder
from captioner.families.registry import load_parameters
from captioner.settings import Step3Settings
from captioner.training.runs import StepFolder
from synth.core import events


def first_weights(parent: StepFolder | None, model: Model) -> list[Tensor]:
    """The weights of the step I that `parent` is or descends from. Unrelated models cannot be averaged."""
    wanted, seen = None, set()
    while parent is not None and parent not in seen:
        seen.add(parent)
        record = parent.record()
        if record is None or wanted not in (None, record.weights):
            break
        if parent.step == "step1":
            return load_parameters(parent.model, model, parent.root)
        wanted, parent = record.spec.inputs.get("parent"), parent.parent_in(record.spec)
    events.warn("This model comes from no step I that is still here, so step3.blend is left out. Train step2 again.")
    return []


@contextmanager
def averaged(
    network: Decoder, first: list[Tensor], previous: Mapping[str, Tensor], settings: Step3Settings
) -> Iterator[None]:
    """Within the block the network holds the average, and afterwards its own weights again."""
    if not first and not previous:
        yield
        return
    own = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    with torch.no_grad():
        for parameter, earlier in zip(network.parameters(), first, strict=False):  # new words' rows come last
            parameter.lerp_(earlier, settings.blend)
    if previous:  # much of what a round of SCST changes is noise, which a mean over rounds cancels
        for name, tensor in network.state_dict().items():
            tensor.lerp_(previous[name].to(tensor), settings.smoothing)
    yield
    network.load_state_dict(own)
