"""The training loop of every step: rounds of updates, validations, and saves to resume from."""

from contextlib import ExitStack
from functools import partial

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter

from captioner.families.model import Model
from captioner.families.protocol import PackingDecoder
from captioner.settings import Settings, Step3Settings
from captioner.training import selection
from captioner.training.blending import averaged, first_weights
from captioner.training.corpus import Corpus
from captioner.training.kinds.fitting import add_kinds_words
from captioner.training.kinds.labels import pseudo_label_kinds
from captioner.training.kinds.objective import Naming
from captioner.training.objectives import Batch, Curves, Objective, PackedCrossEntropy, PackedSelfCritical
from captioner.training.pseudo_labels import pseudo_label
from captioner.training.rounds import objective_for
from captioner.training.runs import StepFolder
from captioner.training.saves import Progress, Saves
from captioner.training.schedules import by_probes, learning_rate_at, schedule_for
from captioner.training.update import NonFiniteLoss, new_optimizer, prefetched, update
from captioner.training.validating import validate
from synth.core import events, processes
from synth.core.atomic import write_json
from synth.core.batching import BatchSize
from synth.core.errors import Remedy, UserError

ITERATIONS_PER_POINT = 10  # of a TensorBoard curve


class Trainer:
    def __init__(
        self, folder: StepFolder, model: Model, corpus: Corpus, settings: Settings, progress: Progress
    ) -> None:
        self.folder, self.model, self.corpus, self.settings, self.progress = folder, model, corpus, settings, progress
        self.table = folder.step.partition("-")[0]
        self.by_probes, kinds = by_probes(folder.step, settings), len(model.probes.names) if model.probes else 0
        self.schedule = schedule_for(folder.step, settings, len(corpus.paired), len(corpus.synthetic), kinds)
        self.rounds = self.schedule.rounds if isinstance(self.schedule, Step3Settings) else 1
        parent = folder.parent_in(progress.spec) if self.table == "step3" and settings.step3.blend else None
        self.first_weights = first_weights(parent, model) if parent else []
        self.saves = Saves(folder.unfinished)
        self.optimizer = new_optimizer(model.network, settings.train)
        self.at_once = self._photos_at_once()
        self.curves: SummaryWriter | None = None
        if self.schedule.batch < processes.count():
            raise UserError(
                f"A batch of {self.schedule.batch} is too small to share among {processes.count()} processes."
            )

    def run(self) -> int:
        """Train to the end, and return the chosen iteration. Unless that is 0, the model then holds its checkpoint."""
        if self.progress.iteration:
            self.saves.restore(self.progress, self.model.network, self.optimizer)
            events.note(f"Resuming {self.folder} after iteration {self.progress.iteration:,}.")
        if self.by_probes and (self.progress.iteration or self.table == "step2"):
            add_kinds_words(self.model, self.corpus, self.progress.pseudo_labels)
        with ExitStack() as stack:
            if processes.is_leader():
                writer = SummaryWriter(
                    self.folder.path / "curves", purge_step=self.progress.iteration + 1, flush_secs=5
                )
                self.curves = stack.enter_context(writer)
            for round_number in range(self.progress.iteration // self.schedule.iterations, self.rounds):
                if self.by_probes and (reason := self._why_stop()):
                    events.note(f"{self.folder} stops here: {reason}.")
                    break
                self._train_round(round_number)
            if not selection.contenders(self.progress.validations):  # every checkpoint was damaged
                self._validate()
        best = selection.chosen(self.progress.validations).iteration
        if processes.is_leader() and best:
            self.model.network.load_state_dict(self.saves.checkpoint(best))
        return best

    def _why_stop(self) -> str | None:
        progress, length = self.progress, self.schedule.iterations
        parent = self.folder.parent_in(progress.spec)
        record = parent.record() if parent and parent.step == "step2" else None
        after_step2 = bool(record and record.chosen_iteration and record.spec.settings["train.probes"])
        ends = [each for each in progress.validations if each.iteration and not each.iteration % length]
        return selection.why_stop(ends, after_step2)

    def _train_round(self, round_number: int) -> None:
        progress, length, train = self.progress, self.schedule.iterations, self.settings.train
        start = round_number * length
        # Probes keep their first labels, since later ones would only repeat the commonest sentence.
        if self.table == "step3" and self.corpus.partial and progress.iteration == (0 if self.by_probes else start):
            self._pseudo_label(round_number)
        objective = objective_for(self.folder.step, self.model, self.corpus, self.settings, progress.pseudo_labels)
        checks = self.schedule.validations
        validated_at = {start + max(1, length * number // checks) for number in range(1, checks + 1)}
        iterations = range(progress.iteration, start + length)
        title = self.folder.step + (f", round {round_number + 1} of {self.rounds}" if self.rounds > 1 else "")

        with events.progress(title, length, progress.iteration - start) as advance:
            for iteration, batch in zip(iterations, prefetched(objective, iterations, self.model.device), strict=True):
                try:
                    curves = self.at_once.attempt(partial(self._update, objective, batch, iteration))
                except NonFiniteLoss:
                    raise UserError(
                        f"The loss of {self.folder} is not finite at iteration {iteration + 1:,}, so training stopped. "
                        f"What was saved before is untouched in {self.folder.path}.",
                        Remedy("Lower the rate, and add --restart.", "lower-rate", self.folder.about),
                    ) from None
                progress.iteration += 1
                advance(1)
                if progress.iteration % ITERATIONS_PER_POINT == 0 or progress.iteration in validated_at:
                    self._plot("train", curves)
                if progress.iteration in validated_at:
                    self._validate()
                save_now = progress.iteration in validated_at or progress.iteration % train.save_every == 0
                if save_now and processes.is_leader():
                    self.saves.save(progress, self.model.network, self.optimizer)

    def _update(self, objective: Objective, batch: Batch, iteration: int, photos_at_once: int) -> Curves:
        train = self.settings.train
        # Seeding each iteration leaves no random state to save.
        torch.manual_seed(np.random.default_rng([train.seed, iteration, processes.rank()]).integers(2**62))
        if isinstance(objective, PackedCrossEntropy | PackedSelfCritical | Naming):
            objective.photos_at_once = photos_at_once
        rate = learning_rate_at(self.schedule, train.warmup, iteration)
        return update(self.model.network, self.optimizer, objective, batch, rate, train.gradient_norm)

    def _photos_at_once(self) -> BatchSize:
        """Only a packing decoder can take a batch in parts."""
        whole, part, device = self.schedule.batch, self.settings.batches.gradient, self.model.device
        if isinstance(self.model.network, PackingDecoder):
            return BatchSize("batches.gradient", part and min(part, whole), whole, device)
        return BatchSize(f"{self.table}.batch", whole, whole, device)

    def _pseudo_label(self, round_number: int) -> None:
        data = self.model, self.corpus
        self.progress.pseudo_labels = (
            pseudo_label_kinds(*data) if self.by_probes else pseudo_label(*data, self.settings)
        )
        if self.by_probes:
            add_kinds_words(*data, self.progress.pseudo_labels)
        if processes.is_leader():
            readable = [
                {
                    "image_id": photo.id,
                    "labels": sorted(photo.labels),
                    "captions": [*map(self.model.tokenizer.text, ids)],
                }
                for photo, ids in zip(self.corpus.partial, self.progress.pseudo_labels, strict=True)
            ]
            write_json(self.folder.path / f"pseudo-labels-{round_number + 1}.json", readable)

    def _validate(self) -> None:
        previous = self.saves.checkpoint(last) if (last := self.progress.smoothed_with) else {}
        with averaged(self.model.network, self.first_weights, previous, self.settings.step3):
            result = validate(self.folder.step, self.model, self.corpus, self.progress.iteration)
            if processes.is_leader():
                self.saves.save_checkpoint(result.iteration, self.model.network)
        self.progress.validations.append(result)
        self._plot("validation", result.model_dump(exclude={"iteration", "tallies"}, exclude_none=True))

    def _plot(self, group: str, values: Curves) -> None:
        if self.curves is not None:
            for name, value in values.items():
                self.curves.add_scalar(f"{group}/{name}", value, self.progress.iteration)
