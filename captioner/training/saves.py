"""What an unfinished step keeps on disk: the state to resume from, and the checkpoints that are still needed."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import torch
from pydantic import Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor

from captioner.families.protocol import Decoder
from captioner.training.runs import STATE_FILE, Specified, Validation
from captioner.training.selection import contenders
from synth.core import events
from synth.core.atomic import atomic_path
from synth.core.errors import refuse_newer_format

FORMAT = 1


class Progress(Specified):
    format: int = FORMAT
    iteration: int = 0  # how many are done, over all rounds
    validations: list[Validation] = Field(default_factory=list)
    pseudo_labels: list[list[list[int]]] = Field(default_factory=list)  # of the round under way
    known: list[str] | None = None  # the objects on which step II spends no pairs, once that is decided

    @property
    def smoothed_with(self) -> int:
        """The iteration of the checkpoint that the next one is mixed with, or 0 for none."""
        return self.validations[-1].iteration if self.validations and "step3.smoothing" in self.spec.settings else 0

    @property
    def needed_checkpoints(self) -> set[int]:
        return {self.smoothed_with, *(each.iteration for each in contenders(self.validations))} - {0}


class Saves:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = folder / STATE_FILE  # one file, so that its parts cannot come from two moments

    def progress(self) -> Progress | None:
        """None if there is nothing whole to go on from."""
        if not self.state.is_file():
            return None
        reading = self.state
        try:
            with safe_open(reading, framework="pt") as file:
                stored = json.loads(file.metadata()["progress"])
            refuse_newer_format(self.state, stored["format"], FORMAT)
            progress = Progress.model_validate(stored)
            for reading in map(self._checkpoint, sorted(progress.needed_checkpoints)):
                with safe_open(reading, framework="pt"):
                    pass
        except (SafetensorError, FileNotFoundError):
            events.warn(f"{reading} is damaged or missing, so the step cannot go on from there.")
            return None
        return progress

    def save(self, progress: Progress, network: Decoder, optimizer: torch.optim.Optimizer) -> None:
        tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
        for number, slots in optimizer.state_dict()["state"].items():
            tensors.update({f"{number}/{name}": tensor for name, tensor in slots.items()})
        _write(self.state, tensors, {"progress": progress.model_dump_json()})

    def restore(self, network: Decoder, optimizer: torch.optim.Optimizer) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_file(self.state).items():
            owner, name = key.split("/")
            parts.setdefault(owner, {})[name] = tensor.clone()
        network.load_state_dict(parts.pop("network"))
        state = {int(number): slots for number, slots in parts.items()}
        optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})

    def save_checkpoint(self, iteration: int, network: Decoder) -> None:
        _write(self._checkpoint(iteration), network.state_dict())

    def checkpoint(self, iteration: int) -> dict[str, Tensor]:
        return load_file(self._checkpoint(iteration))

    def keep_checkpoints(self, iterations: Iterable[int]) -> None:
        for path in set(self.folder.glob("iteration-*")) - set(map(self._checkpoint, iterations)):
            path.unlink()

    def _checkpoint(self, iteration: int) -> Path:
        return self.folder / f"iteration-{iteration}.safetensors"


def _write(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with atomic_path(path) as unfinished:
        unfinished.write_bytes(save(dict(tensors), metadata))
