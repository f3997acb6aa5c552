"""Where a run keeps each step, and what it records about it."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel
from safetensors import SafetensorError, safe_open

from captioner.settings import DEFAULT_FAMILY, asked_family, implied_family
from captioner.training.migrations import FORMAT, migrated
from captioner.training.tallies import Tally
from synth.core.atomic import write_bytes
from synth.core.errors import Remedy, UserError
from synth.workspace import Workspace

if TYPE_CHECKING:
    from synth.data.catalog import Catalog
    from synth.pairs.store import PairStore

DEFAULT_RUN = "default"
SCRATCH = "scratch"  # as --from: what step I starts from
BASE = "base"  # as --step: the pretrained model, with no training
EARLIER = ".earlier-"  # with a number, it ends the name of a run that keeps replaced steps
STATE_FILES = ("state.safetensors", "state-before.safetensors")
SCST_STEPS = ("step3-sol1", "step3-sol2")
STEPS = ("step1", "step2", "step3-xe", *SCST_STEPS)


class Validation(BaseModel):
    iteration: int
    cider: float  # what the checkpoint rule compares
    f1: float
    in_domain_cider: float | None = None
    tallies: dict[str, Tally] = {}  # by novel object


class TrainingSpec(BaseModel):
    """Everything that determines a step's weights."""

    settings: dict[str, Any]  # flat, as in --set
    given: list[str]  # the keys that came from psnoc.toml or --set, and not from the preset
    preset: str | None  # None if it is not known
    inputs: dict[str, str]  # fingerprints of the data and of the model it starts from
    parent: str | None = None  # RUN:STEP
    pairs: str | None = None  # as --pairs gave it


class Record(BaseModel):
    format: int = FORMAT
    spec: TrainingSpec
    versions: dict[str, str]
    weights: str  # a fingerprint
    chosen_iteration: int
    validations: list[Validation]

    @property
    def chosen(self) -> Validation | None:
        return next((each for each in self.validations if each.iteration == self.chosen_iteration), None)


@dataclass(frozen=True)
class StepFolder:
    root: Path  # of the workspace
    run: str
    step: str

    def __post_init__(self) -> None:
        if not re.fullmatch(rf"\w[\w.-]{{0,99}}({re.escape(EARLIER)}\d+)?", self.run):
            raise UserError(f"'{self.run}' cannot name a run. Use letters, digits, '.', '-' and '_'.")
        if self.step not in (*STEPS, BASE):
            raise UserError(f"'{self.step}' is not a step. Choose step3 or one of {', '.join(STEPS)}.")

    @classmethod
    def named(cls, workspace: Workspace, run: str, step: str | None = None) -> Self:
        """Without a step, the last trained one. "step3" is the variant in the settings, or else one that exists."""
        if step not in (None, "step3"):
            return cls(workspace.root, run, str(step))
        table = workspace.user_settings.get("step3")
        variant = table.get("variant") if isinstance(table, dict) else None
        names = [f"step3-{variant}"] if variant else list(reversed(STEPS[2:]))
        folders = [cls(workspace.root, run, name) for name in [*names, *(() if step else ("step2", "step1"))]]
        return next((folder for folder in folders if folder.record()), folders[0 if step else -1])

    @classmethod
    def parse(cls, workspace: Workspace, reference: str) -> Self:
        run, colon, step = reference.partition(":")
        if not colon or step == BASE:
            raise UserError(f"'{reference}' does not name a checkpoint. Write RUN:STEP, such as {DEFAULT_RUN}:step1.")
        return cls.named(workspace, run, step)

    def parent_in(self, spec: TrainingSpec) -> Self | None:
        """The step of this workspace that `spec` starts from."""
        return type(self)(self.root, *spec.parent.split(":")) if spec.parent else None

    def __str__(self) -> str:
        return f"{self.run}:{self.step}"

    @property
    def path(self) -> Path:
        return self.root / "runs" / self.run / self.step

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def unfinished(self) -> Path:
        return self.path / "unfinished"

    @property
    def record_file(self) -> Path:
        """Written last, so a step that has one is whole."""
        return self.path / "record.json"

    def has_saved_since(self, time: float) -> bool:
        files = self.record_file, *(self.unfinished / name for name in STATE_FILES)
        return any(file.is_file() and file.stat().st_mtime > time for file in files)

    def results(self) -> list[Path]:
        """The files that evaluating its model has written."""
        return [file for kind in ("predictions", "scores", "nocaps") for file in self.path.glob(f"{kind}-*")]

    @property
    def about(self) -> dict[str, str]:
        """As a remedy names it."""
        return {"run": self.run, "step": self.step}

    @property
    def run_flag(self) -> str:
        return "" if self.run == DEFAULT_RUN else f" --run {self.run}"

    @property
    def train_command(self) -> str:
        step, _, variant = self.step.partition("-")
        return f"captioner train {step}{f' --variant {variant}' if variant not in ('', 'sol2') else ''}{self.run_flag}"

    def family(self) -> str | None:
        """The step's family if it is trained or begun, or else the one that its run last began to train."""
        if record := self.record():
            return str(record.spec.settings["train.family"])
        for state in (self.unfinished / name for name in STATE_FILES):
            with suppress(SafetensorError, OSError, ValueError, KeyError, TypeError), safe_open(state, "np") as file:
                return str(migrated(json.loads(file.metadata()["progress"]), state)["spec"]["settings"]["train.family"])
        return self._family_file.read_text("utf-8").strip() if self._family_file.is_file() else None

    def note_family(self, family: str) -> None:
        write_bytes(self._family_file, f"{family}\n".encode())

    @property
    def _family_file(self) -> Path:
        return self.path.parent / "family.txt"

    def record(self) -> Record | None:
        if not self.record_file.is_file():
            return None
        try:
            return Record.model_validate(migrated(json.loads(self.record_file.read_bytes()), self.record_file))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise UserError(
                f"{self.record_file} is damaged. Restore it, or delete it and train the step again."
            ) from None

    def trained(self) -> Record:
        if (record := self.record()) is None:
            raise UserError(
                f"Run '{self.run}' has no trained {self.step}.", Remedy(f"Run `{self.train_command}` first.", "train")
            )
        return record


def family_of_run(workspace: Workspace, run: str) -> str:
    """The family that `captioner train` takes. Unless the settings point to one, a new run follows the default run."""

    def begun(name: str) -> str | None:
        return next(filter(None, (StepFolder(workspace.root, name, step).family() for step in STEPS)), None)

    asked = workspace.user_settings
    own = asked_family(asked) or begun(run) or implied_family(workspace.overrides, asked)
    return own or begun(DEFAULT_RUN) or DEFAULT_FAMILY


def suits_probes(workspace: Workspace, run: str, restart: bool = False) -> bool:
    """Whether `synth add` gave every object that has photos. A run that has only SCST for step III goes on with it."""
    catalog = workspace.catalog
    if not (added := {*catalog.added()}):
        return False
    if not restart and any(StepFolder(workspace.root, run, step).path.is_dir() for step in SCST_STEPS):
        records = (StepFolder(workspace.root, run, step).record() for step in ("step2", "step3-xe"))
        return any(record and record.spec.settings["train.probes"] for record in records)
    return all(names <= added for names in catalog.labels("partial").values())


def data_fingerprints(
    catalog: "Catalog", pairs: "PairStore", step: str, set_name: str | None, probes: bool
) -> dict[str, str]:
    """Hashes of the data that `step` would train on now."""
    inputs = {"paired": _fingerprint(catalog.captions("paired").items())}
    if step == "step2":
        inputs["pairs"] = _fingerprint((pair.id, pair.captions) for pair in pairs.curated(set_name))
    if step.startswith("step3") or (step == "step2" and probes):
        inputs["partial"] = _fingerprint((photo, sorted(names)) for photo, names in catalog.labels("partial").items())
    if step != "step1" and catalog.renaming.words:
        inputs["words"] = _fingerprint(catalog.renaming.words.items())
    return inputs


def _fingerprint(items: Iterable[object]) -> str:
    return hashlib.sha256(json.dumps(list(items)).encode()).hexdigest()[:16]
