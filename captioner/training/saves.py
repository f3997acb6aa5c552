"""What an unfinished step keeps on disk: its last two states, and the checkpoints that they need."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import torch
from pydantic import BaseModel, Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from captioner.families.protocol import Decoder
from captioner.training.migrations import FORMAT, migrated
from captioner.training.runs import STATE_FILES, TrainingSpec, Validation
from captioner.training.selection import contenders
from synth.core import events
from synth.core.atomic import atomic_path, write_bytes
from synth.core.errors import UserError

Tensors = Mapping[str, Tensor]


class Progress(BaseModel):
    format: int = FORMAT
    spec: TrainingSpec
    iteration: int = 0  # how many are done, over all rounds
    validations: list[Validation] = Field(default_factory=list)
    pseudo_labels: list[list[list[int]]] = Field(default_factory=list)  # of the round under way
    known: list[str] | None = None  # the objects that the model names already, which get no pairs in step II
    pretrained: dict[str, list[str]] = {}  # the revisions that it began with, since the workspace may be updated

    @property
    def smoothed_with(self) -> int:
        """The iteration of the checkpoint that the next one is mixed with, or 0 for none."""
        return self.validations[-1].iteration if self.validations and self.spec.settings.get("step3.smoothing") else 0

    @property
    def needed_checkpoints(self) -> set[int]:
        return {self.smoothed_with, *(each.iteration for each in contenders(self.validations))} - {0}


class Saves:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state, self.state_before = (folder / name for name in STATE_FILES)
        self._state_is_whole = False
        self._needed_before: set[int] = set()

    def progress(self) -> Progress | None:
        """The progress in the newest undamaged state, or None. It warns if damage has lost any work."""
        states = {path: progress for path, progress, _ in self._whole_states()}
        if not states:
            if damaged := [path for path in (self.state, self.state_before) if path.is_file()]:
                events.warn(f"{damaged[0]} is damaged and no other save is whole, so all the step's progress is lost.")
            return None
        # A state whose checkpoints are whole too leads to the same weights as an unbroken run.
        path = next((path for path in states if not self._lost_checkpoints(states[path])), next(iter(states)))
        progress = states[path]
        if path != self.state:
            culprit = self._lost_checkpoints(states[self.state])[0] if self.state in states else None
            events.warn(
                f"{self._checkpoint(culprit) if culprit else self.state} is damaged or missing, so the save before "
                f"it is used. The iterations after {progress.iteration:,} are lost, and are trained again."
            )
        if lost := self._lost_checkpoints(progress):
            events.warn(f"{self._checkpoint(lost[0])} is damaged or missing, so the step chooses among the others.")
        while lost := self._lost_checkpoints(progress):
            progress.validations = [each for each in progress.validations if each.iteration not in lost]
        return progress

    def restore(self, progress: Progress, network: Decoder, optimizer: torch.optim.Optimizer) -> None:
        path, _, tensors = next(each for each in self._whole_states() if each[1].iteration == progress.iteration)
        self._state_is_whole, self._needed_before = path == self.state, progress.needed_checkpoints
        parts: dict[str, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            owner, name = key.split("/")
            parts.setdefault(owner, {})[name] = tensor.clone()
        network.load_state_dict(parts.pop("network"))
        state = {int(number): slots for number, slots in parts.items()}
        optimizer.load_state_dict({"state": state, "param_groups": optimizer.state_dict()["param_groups"]})

    def save(self, progress: Progress, network: Decoder, optimizer: torch.optim.Optimizer) -> None:
        """Weights, optimizer and progress go into one file, so that they always belong together."""
        tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
        for number, slots in optimizer.state_dict()["state"].items():
            tensors.update({f"{number}/{name}": tensor for name, tensor in slots.items()})
        with atomic_path(self.state) as unfinished:
            unfinished.write_bytes(_serialised(tensors, progress.model_dump_json()))
            if self._state_is_whole:
                self.state.replace(self.state_before)
        needed = map(self._checkpoint, self._needed_before | progress.needed_checkpoints)
        for path in set(self.folder.glob("iteration-*")) - set(needed):
            path.unlink()
        self._state_is_whole, self._needed_before = True, progress.needed_checkpoints

    def save_checkpoint(self, iteration: int, network: Decoder) -> None:
        write_bytes(self._checkpoint(iteration), _serialised(network.state_dict()))

    def checkpoint(self, iteration: int) -> Tensors:
        if (whole := _read(path := self._checkpoint(iteration))) is None:
            raise UserError(f"{path} is damaged or missing. Run the same command again, to go on without it.")
        return whole[0]

    def _whole_states(self) -> Iterator[tuple[Path, Progress, Tensors]]:
        """The newest first."""
        for path in (self.state, self.state_before):
            if whole := _read(path):
                with suppress(ValueError, KeyError):
                    yield path, Progress.model_validate(migrated(json.loads(whole[1]), path)), whole[0]

    def _lost_checkpoints(self, progress: Progress) -> list[int]:
        return [each for each in sorted(progress.needed_checkpoints) if not _read(self._checkpoint(each))]

    def _checkpoint(self, iteration: int) -> Path:
        return self.folder / f"iteration-{iteration}.safetensors"


def _serialised(tensors: Tensors, progress: str = "") -> bytes:
    on_cpu = {name: tensor.cpu() for name, tensor in tensors.items()}
    return save(on_cpu, {"progress": progress, "checksum": _checksum(on_cpu, progress)})


def _read(path: Path) -> tuple[Tensors, str] | None:
    """The tensors and the progress, or None if the file is damaged or missing."""
    try:
        with safe_open(path, framework="pt") as file:
            tensors, metadata = {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except (SafetensorError, FileNotFoundError):
        return None
    progress = metadata.get("progress", "")
    return (tensors, progress) if metadata.get("checksum") in (None, _checksum(tensors, progress)) else None


def _checksum(tensors: Tensors, progress: str) -> str:
    """safetensors checks only a file's header and length, and would load garbage as weights."""
    crc = zlib.crc32(progress.encode())
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, zlib.crc32(name.encode(), crc))
    return f"{crc:08x}"
