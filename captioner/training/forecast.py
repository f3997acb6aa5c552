"""Says what a training will do before it starts, and how long that will take once its speed is known."""

import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

import torch

from captioner.families.presets import presets_of
from captioner.features.encoder import Encoder
from captioner.features.extraction import EXTRACTING, Source, count_unstored
from captioner.settings import Schedule, Settings, Step3Settings
from captioner.training import known_words, pseudo_labels
from captioner.training.choosing import captioned_photos, chosen_pairs, kept_photos, partial_photos, validation_photos
from captioner.training.kinds.labels import CHOOSING
from captioner.training.schedules import by_probes, schedule_for
from captioner.training.validating import VALIDATING
from synth.core import events, processes
from synth.data.catalog import Catalog
from synth.data.problems import counted
from synth.pairs.store import PairStore

Kind = Literal["encode", "decode", "cross_entropy", "scst"]
Work = Counter[Kind]  # in photos
CONSTRAINED_COST = 2  # of a constrained search, in plain ones
# The kind of work behind each progress bar, and how much of it one item is.
TASKS: dict[str, tuple[Kind, int]] = {
    EXTRACTING: ("encode", 1),
    VALIDATING: ("decode", 1),
    CHOOSING: ("decode", 1),
    known_words.FINDING: ("decode", 1),
    pseudo_labels.FREE: ("decode", 1),
    pseudo_labels.CONSTRAINED: ("decode", CONSTRAINED_COST),
}
SECONDS_TO_MEASURE = 10
# A later estimate is given only if it moves the end by this share of the time left, and by this many seconds.
SHARE_TO_REVISE, SECONDS_TO_REVISE = 1 / 3, 120


class Forecast:
    """`begin` it at each step that has work to do, and let it `observe` the progress events."""

    def __init__(
        self, catalog: Catalog, pairs: PairStore, set_name: str | None, steps: Sequence[str], device: torch.device
    ) -> None:
        self.catalog, self.pairs, self.set_name, self.steps, self.device = catalog, pairs, set_name, steps, device
        self._pace: Pace | None = None
        self._left, self._tasks, self._done = Work(), TASKS, dict[str, int]()
        self._last_event, self._announced_end = 0.0, dict[bool, float]()

    def begin(self, step: str, settings: Settings, encoder: Encoder, iterations_done: int) -> None:
        """Count the work of this step and of those after it. The first call says what that is."""
        steps = self.steps[self.steps.index(step) :]
        plans = [self._plan(each, settings, iterations_done if each == step else 0) for each in steps]
        sources = [source for _, used, _ in plans for source in used]
        unstored = count_unstored(sources, self.catalog.root, encoder) if encoder.photos_at_once(self.device) else 0
        self._left = sum((work for _, _, work in plans), Work({"encode": unstored}))
        self._tasks = TASKS | {step: (_kind_of_update(step), self._schedule(step, settings).batch)}
        if self._pace is None:
            costs = presets_of(settings.train.family)["costs"]
            # On a GPU, encoding is batched and an update is not, so the one says nothing of the other.
            self._pace = Pace({kind: c for kind, c in costs.items() if kind != "encode" or self.device.type == "cpu"})
            encoding = f"up to {counted(unstored, 'photo')}" if unstored else "nothing new"
            lines = [f"Training the family {settings.train.family} on {self.device}, with preset '{settings.preset}':"]
            lines += [f"  encode {encoding}, as {encoder.key}", *(f"  {line}" for line, _, _ in plans)]
            events.note("\n".join(lines))

    def observe(self, event: events.Event) -> None:
        now, task = time.monotonic(), self._tasks.get(event.text.partition(", round")[0])
        if event.kind == "advance" and task and self._pace:
            kind, amount = task[0], task[1] * (event.done - self._done[event.text])
            amount *= processes.count() if kind in ("encode", "decode") else 1  # their bars show one process's share
            self._left -= Work({kind: amount})
            self._pace.add(kind, amount, now - self._last_event)
            self._estimate(self._pace, now)
        self._last_event, self._done[event.text] = now, event.done

    def _estimate(self, pace: "Pace", now: float) -> None:
        rates = pace.seconds_for_each()
        left = sum(seconds * self._left[kind] for kind, seconds in rates.items())
        whole = rates.keys() != {"encode"}
        end = self._announced_end.get(whole, -math.inf)
        if not left or abs(now + left - end) < max(SECONDS_TO_REVISE, SHARE_TO_REVISE * left):
            return
        self._announced_end[whole] = now + left
        if whole:
            events.note(f"At this speed, training will take {in_words(left)} more, if no step ends early.")
        else:
            events.note(f"Encoding will take {in_words(left)} more. The first updates will show the time for the rest.")

    def _plan(self, step: str, settings: Settings, iterations_done: int) -> tuple[str, list[Source], Work]:
        """The step in words, the photos that it needs, and its work apart from encoding them."""
        catalog, most, rounds = self.catalog, settings.photos, 1
        paired, val = captioned_photos(catalog, settings, step)[0], validation_photos(catalog, most.val)
        val += kept_photos(catalog, most.val) if step != "step1" else []
        pairs = chosen_pairs(catalog, self.pairs, self.set_name, settings) if step == "step2" else []
        if not paired or (step == "step2" and not pairs):
            return f"{step}: nothing to learn from", [], Work()
        schedule = self._schedule(step, settings, len(paired), len(pairs))
        data, sources, decoded = counted(len(paired), "paired photo"), list[Source]([*paired, *val]), 0
        if step == "step2":
            judged = known_words.photos_to_judge(catalog, settings)
            data, decoded = f"{data} and up to {counted(len(pairs), 'pair')}", len(judged)
            sources += [*judged, *(pair.image for pair in pairs)]
        elif isinstance(schedule, Step3Settings):
            rounds, labels = schedule.rounds, schedule.pseudo_labels
            if labels != "none":
                sources += (partial := partial_photos(catalog, most.partial))
                data += f" and {counted(len(partial), 'partial photo')}"
                labellings = 1 if by_probes(step, settings) else rounds
                decoded = labellings * len(partial) * (CONSTRAINED_COST + (labels == "both"))
        decoded += len(val) * (rounds * schedule.validations + settings.train.start_competes)
        left = max(0, (total := rounds * schedule.iterations) - iterations_done)
        work = Work({_kind_of_update(step): left * schedule.batch, "decode": decoded * left // total})
        return f"{step}: at most {counted(left, 'update')} with batches of {schedule.batch}, on {data}", sources, work

    def _schedule(self, step: str, settings: Settings, paired: int = 0, pairs: int = 0) -> Schedule:
        kinds = {name for names in self.catalog.labels("partial").values() for name in names}
        return schedule_for(step, settings, paired, pairs, len(kinds))


class Pace:
    """Seconds for each photo, by kind of work. A kind that has not run yet is guessed from its relative cost."""

    def __init__(self, costs: Mapping[Kind, float]) -> None:
        self._costs, self._photos, self._seconds = costs, Work(), dict[Kind, float]()

    def add(self, kind: Kind, photos: int, seconds: float) -> None:
        if kind in self._seconds:
            self._photos[kind] += photos
            self._seconds[kind] += seconds
        else:  # the first batch also loads a model or chooses kernels
            self._seconds[kind] = 0

    def seconds_for_each(self) -> dict[Kind, float]:
        seconds = {kind: spent for kind, spent in self._seconds.items() if spent >= SECONDS_TO_MEASURE}
        rates = {kind: spent / self._photos[kind] for kind, spent in seconds.items() if self._photos[kind]}
        if not (comparable := rates.keys() & self._costs.keys()):
            return rates
        unit = sum(seconds[kind] for kind in comparable) / sum(self._costs[k] * self._photos[k] for k in comparable)
        return {kind: unit * cost for kind, cost in self._costs.items()} | rates


def in_words(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    if minutes >= 100:
        return f"about {minutes / 60:,.{int(minutes < 600)}f} hours"
    return f"about {counted(minutes if minutes < 20 else 5 * round(minutes / 5), 'minute')}"


def _kind_of_update(step: str) -> Kind:
    return "scst" if step in ("step3-sol1", "step3-sol2") else "cross_entropy"
