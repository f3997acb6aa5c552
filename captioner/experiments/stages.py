"""The stages that experiments are built from. A step keeps its parent's seed unless it is given one."""

from typing import Any

from captioner.experiments.lab import Lab
from captioner.experiments.plans import Stage

ALL_CAPTIONS = {"train": {"all_captions": True}}


def first_step(lab: Lab, seed_offset: int = 0, all_captions: bool = False) -> Stage:
    return Stage(
        "step1", None, {"train": {"seed": lab.settings.train.seed + seed_offset, "all_captions": all_captions}}
    )


def second_step(parent: Stage, pairs: str, **step2: Any) -> Stage:
    return Stage("step2", parent, {"train": parent.settings["train"], "step2": step2}, pairs)


def third_step(parent: Stage, seed: int | None = None, **step3: Any) -> Stage:
    train = parent.settings["train"] | ({} if seed is None else {"seed": seed})
    return Stage("step3", parent, {"train": train, "step3": step3})


def plain_scst(parent: Stage) -> Stage:
    return third_step(parent, variant="sol2", pseudo_labels="none", alpha=0, blend=0, smoothing=0)
