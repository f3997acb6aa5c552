"""Trains an experiment's stages and captions with them, doing nothing twice.

A stage's run is named after all that decides its weights, so rows and experiments share the steps that they have in
common, and a stopped experiment resumes as any run does.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from captioner.decoding.captions import decode, label_constraints
from captioner.experiments.plans import Split, Stage
from captioner.families.presets import for_device, settings_of
from captioner.families.registry import load_model
from captioner.metrics.results import read_results
from captioner.settings import PAPER_FAMILY, asked_family
from captioner.training.evaluation import evaluate
from captioner.training.runs import SCRATCH, StepFolder, Validation
from captioner.training.specs import spec_for
from captioner.training.steps import train
from synth.core.atomic import write_bytes, write_json
from synth.core.devices import choose_device
from synth.data.records import PhotoId
from synth.generation.generate import generate
from synth.settings import Recipe
from synth.workspace import Workspace


class Lab:
    def __init__(self, workspace: Workspace, device: str | None) -> None:
        # The experiments test the paper's claims, so they train its model unless another is asked for.
        family = asked_family(workspace.user_settings) or PAPER_FAMILY
        self.workspace = workspace.overridden({"preset": workspace.preset, "train": {"family": family}})
        self.settings, self.device = settings_of(self.workspace), device
        self._generated: set[str] = set()
        self._trained: dict[str, StepFolder] = {}

    def pairs(self, recipe: Recipe | None = None, k: int | None = None) -> tuple[str, Counter[str]]:
        """A set that only experiments use, and its curated pairs by object. The current set stays current."""
        usual = self.settings.generate
        settings = usual.model_copy(update={"recipe": recipe or usual.recipe, "k": k or usual.k})
        name = f"experiment-{settings.recipe}-{settings.k}-{_digest(settings.model_dump())}"
        if name not in self._generated:
            with self._waiting_for(name):
                generate(self.workspace, k=k, recipe=settings.recipe, set_name=name, make_current=False)
            self._generated.add(name)
        return name, Counter(pair.novel for pair in self.workspace.pairs.curated(name))

    def trained(self, stage: Stage) -> StepFolder:
        parent = self.trained(stage.parent) if stage.parent else None
        workspace = self.workspace.overridden(stage.settings)
        settings = settings_of(workspace)
        step = f"step3-{settings.step3.variant}" if stage.step == "step3" else stage.step
        spec = spec_for(workspace.catalog, workspace.pairs, step, settings, {}, parent, stage.pairs)
        run = f"experiment-{_digest([spec.settings, spec.parent, spec.pairs])}"
        if run not in self._trained:
            start = str(parent) if parent else None if step == "step1" else SCRATCH
            with self._waiting_for(run):
                train(workspace, stage.step, run=run, start_from=start, pairs=stage.pairs, device=self.device)
            self._trained[run] = StepFolder(workspace.root, run, step)
        return self._trained[run]

    def validation(self, stage: Stage) -> Validation:
        """The validation scores of the checkpoint that the stage kept."""
        record = self.trained(stage).trained()
        return next(each for each in record.validations if each.iteration == record.chosen_iteration)

    def captions(self, stage: Stage, split: Split, with_labels: bool) -> dict[PhotoId, str]:
        folder = self.trained(stage)
        # Its own file, since the split can change, and `captioner eval` can be run with other settings.
        key = _digest([with_labels, [photo.id for photo in self.workspace.catalog.photos(split)]])
        saved = folder.path / f"predictions-experiment-{key}.json"
        if not saved.is_file():
            if with_labels:
                write_json(saved, self._constrained(folder, split))
            else:
                workspace = self.workspace.overridden(stage.settings)
                evaluate(workspace, folder.step, split, run=folder.run, device=self.device, java=False)
                write_bytes(saved, (folder.path / f"predictions-{split}.json").read_bytes())
        return read_results(saved)

    def _constrained(self, folder: StepFolder, split: Split) -> list[dict[str, object]]:
        catalog, hardware = self.workspace.catalog, choose_device(self.device)
        model = load_model(folder.model, hardware, self.settings.train.precision, self.workspace.root)
        model.batches = for_device(self.settings, hardware, self.workspace.user_settings).batches
        photos, labels = model.regions_of(catalog.photos(split), catalog.root), catalog.constraints(split)
        names = [[name for name in labels.get(key, ()) if name in model.novel] for key in photos]
        captions = decode(model, [*photos.values()], label_constraints(model, names), "Captioning with labels")
        texts = map(model.tokenizer.text, captions)
        return [{"image_id": key, "caption": text} for key, text in zip(photos, texts, strict=True)]

    @contextmanager
    def _waiting_for(self, name: str) -> Iterator[None]:
        """Experiments can run side by side: the second to need a set or a run waits for the first."""
        folder = self.workspace.root / "runs"
        folder.mkdir(exist_ok=True)
        with FileLock(folder / f".{name}.lock"):
            yield


def _digest(values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:8]
