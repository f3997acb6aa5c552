"""Trains one step of a run, from the checkpoint that the step before it chose."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import torch

from captioner.decoding.captions import forms_to_say
from captioner.families.model import Model
from captioner.families.registry import load_model, save_model
from captioner.features.extraction import open_store
from captioner.metrics.java import java_metric_obstacles
from captioner.settings import Settings
from captioner.training.corpus import Corpus
from captioner.training.earlier import discard, keep_earlier
from captioner.training.forecast import Forecast
from captioner.training.kinds.fitting import fit_probes
from captioner.training.known_words import known_objects
from captioner.training.loop import Trainer
from captioner.training.runs import Record, StepFolder
from captioner.training.saves import Progress
from captioner.training.schedules import by_probes
from captioner.training.specs import spec_for, where_to_begin, with_values_of
from captioner.training.status import why_stale
from captioner.training.tallies import findings
from captioner.training.validating import validate
from synth.core import events, processes
from synth.core.atomic import write_json
from synth.core.errors import Remedy, UserError
from synth.core.pretrained import recorded_revisions
from synth.data.catalog import Catalog
from synth.pairs.store import PairStore


@dataclass(frozen=True)
class Job:
    catalog: Catalog
    pairs: PairStore
    set_name: str | None
    family: type[Model]
    settings: Settings
    user_settings: Mapping[str, Any]  # from psnoc.toml and --set
    device: torch.device
    restart: bool
    forecast: Forecast

    def train(self, folder: StepFolder, parent: StepFolder | None) -> None:
        spec = spec_for(self.catalog, self.pairs, folder.step, self.settings, self.user_settings, parent, self.set_name)
        if (progress := where_to_begin(folder, spec, self.restart)) is None:
            if processes.is_leader() and folder.unfinished.is_dir():  # left by a restart that never saved
                discard(folder.unfinished, folder)
            events.note(f"{folder} is up to date.")
        else:
            replace(self, settings=with_values_of(progress.spec, self.settings))._train(folder, parent, progress)

    def _train(self, folder: StepFolder, parent: StepFolder | None, progress: Progress) -> None:
        if parent and (reason := why_stale(parent, self.catalog, self.pairs)):
            events.warn(f"{parent} is stale ({reason}), and is used as it is.")
        for name, why in java_metric_obstacles().items() if self.catalog.count("test") else ():
            events.note("", Remedy(f"`captioner eval` will leave out {name.upper()}. {why}"))

        model, corpus = self._prepare(folder.step, parent, progress)
        progress.pretrained = model.pretrained
        if model.read_held_out_captions:
            events.warn(f"{folder} learns from the held-out captions. It is a baseline, and no object is novel to it.")
        if processes.is_leader() and not progress.iteration:
            shutil.rmtree(folder.unfinished, ignore_errors=True)
            shutil.rmtree(folder.path / "curves", ignore_errors=True)
            folder.unfinished.mkdir(parents=True)
            folder.note_family(model.family)
        chosen_iteration = self._fit(folder, model, corpus, progress)
        if processes.is_leader():
            if not chosen_iteration and progress.iteration:
                del model  # so that two are never in memory
                model = self._start(folder.step, parent, corpus, progress)
            chosen = [each for each in progress.validations if each.iteration == chosen_iteration]
            model.findings = findings(self.catalog, chosen[0].tallies) if chosen else []
            _finish(folder, model, progress, chosen_iteration)
        processes.wait_for_all()
        if chosen_iteration:
            events.note(f"{folder} is trained. The checkpoint of iteration {chosen_iteration:,} is in {folder.model}.")
        elif progress.validations:
            events.note(f"{folder} gained nothing, so {folder.model} holds the model that it started from.")

    def _prepare(self, step: str, parent: StepFolder | None, progress: Progress) -> tuple[Model, Corpus]:
        settings, root = self.settings, self.catalog.root
        data = self.catalog, self.pairs, step, self.set_name, settings
        if parent is None:
            self.family.check(settings, root, self.device)
            encoder = self.family.encoder_for(settings, root, progress.pretrained)
            encoder = encoder.at_precision(self.device, settings.train.precision)
            self.forecast.begin(step, settings, encoder, progress.iteration)
            corpus = Corpus(*data, encoder, self.device)
            return self._start(step, None, corpus, progress), corpus
        model = self._start(step, parent, None, progress)
        self.forecast.begin(step, settings, model.running_encoder, progress.iteration)
        if step == "step2" and progress.known is None:
            progress.known = known_objects(model, self.catalog, settings)
        corpus = Corpus(*data, model.running_encoder, self.device, model.width, progress.known or ())
        model.pretrained.update(recorded_revisions(open_store(root, model.running_encoder).folder))
        return model, corpus

    def _start(self, step: str, parent: StepFolder | None, corpus: Corpus | None, progress: Progress) -> Model:
        """The parent's model, or else a new one for the corpus."""
        catalog, settings, root = self.catalog, self.settings, self.catalog.root
        novel = {name: forms_to_say(catalog.renaming.forms(name)) for name in catalog.novel()}
        if parent:
            model = load_model(parent.model, self.device, settings.train.precision, root)
            self._refuse_other_architecture(model, parent)
            changed = {name: forms for name, forms in novel.items() if model.novel.get(name) != forms}
            model.add_names(changed, settings, root)
        else:
            assert corpus is not None
            captions = (text for photo in events.track(corpus.paired, "Reading captions") for text in photo.captions)
            width = corpus.features.width if len(corpus.features) else 0
            model = self.family.begin(settings, root, captions, novel, width, self.device, progress.pretrained)
            model.precision = settings.train.precision
        model.novel.update(novel)
        model.batches, model.strips_endings = settings.batches, step == "step3-sol2"
        model.decode_by(settings.decoding)
        model.read_held_out_captions |= settings.train.all_captions
        return model

    def _fit(self, folder: StepFolder, model: Model, corpus: Corpus, progress: Progress) -> int:
        """Train, and return the chosen iteration. 0 stands for the starting model."""
        idle = folder.step == "step2" and not corpus.synthetic
        if not corpus.paired:
            events.note(f"{folder} is skipped: too few of the library's captions are yours to learn a style from.")
            model.keep_own_style()
            return 0
        if idle and self.catalog.added() and not progress.known:
            events.note(f"{folder} is skipped, since there are no pairs. Step III teaches the kinds from their photos.")
            return 0
        if (idle or self.settings.train.start_competes) and not progress.validations:
            progress.validations.append(validate(folder.step, model, corpus, 0))
        if idle:
            return 0
        if by_probes(folder.step, self.settings):
            fit_probes(model, corpus)
        elif corpus.synthetic:
            taught = [
                form for name, forms in model.novel.items() if name not in (progress.known or ()) for form in forms
            ]
            examples = [(corpus.features[pair.row], text) for pair in corpus.synthetic for text in pair.captions]
            model.prepare_to_learn(taught, examples, [text for photo in corpus.paired for text in photo.captions])
        return Trainer(folder, model, corpus, self.settings, progress).run()

    def _refuse_other_architecture(self, model: Model, parent: StepFolder) -> None:
        """Later steps take these settings from their checkpoint, so one that the user set must agree with it."""
        for table, stored in model.fixed_settings().items():
            for key in self.user_settings.get(table, {}):
                wanted, fixed = getattr(getattr(self.settings, table), key), getattr(stored, key)
                if wanted != fixed and key not in stored.may_change:
                    raise UserError(
                        f"{table}.{key} is {wanted}, and {parent} was trained with {fixed}.",
                        Remedy("Set it back, or train step1 with it under another --run.", "new-run"),
                    )


def _finish(folder: StepFolder, model: Model, progress: Progress, chosen_iteration: int) -> None:
    """The saved state goes last, so after a kill in here the same command finishes the step."""
    keep_earlier(folder)
    for outdated in (folder.record_file, *folder.results()):
        outdated.unlink(missing_ok=True)
    shutil.rmtree(folder.model, ignore_errors=True)
    save_model(model, folder.model)
    with (folder.model / model.weights_file).open("rb") as file:
        weights = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    record = Record(
        spec=progress.spec,
        versions={name: version(name) for name in ("psnoc", "torch", "transformers", *model.libraries)},
        weights=weights,
        chosen_iteration=chosen_iteration,
        validations=progress.validations,
    )
    write_json(folder.record_file, record.model_dump(mode="json"))
    discard(folder.unfinished, folder)
