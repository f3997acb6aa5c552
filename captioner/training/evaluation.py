"""Scores a trained step on a split, with no labels or constraints, and saves what it said."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any, Literal

from captioner.decoding.captions import describe
from captioner.engines.loading import ready_model
from captioner.families.model import Model
from captioner.metrics.report import score_captions, score_domains, score_split
from captioner.settings import PRETRAINED_FAMILY
from captioner.training.runs import BASE, DEFAULT_RUN, StepFolder
from captioner.training.status import why_stale
from captioner.training.tallies import references_of, tally
from captioner.training.trained import base_overrides
from synth.core import events, processes
from synth.core.atomic import write_json
from synth.core.devices import choose_device
from synth.core.errors import Remedy, UserError
from synth.data.catalog import Catalog
from synth.data.records import PhotoId
from synth.workspace import Workspace

RESAMPLES = 1000


def evaluate(
    workspace: Workspace,
    step: str | None = None,
    split: Literal["val", "test"] = "test",
    *,
    run: str = DEFAULT_RUN,
    device: str | None = None,
    java: bool = True,
    family: str | None = None,
) -> dict[str, Any]:
    """The scores that `captioner eval --json` prints. Without `step`, the run's furthest trained one is scored.

    The step "base" is the pretrained model, with no training. `family`, if given, must be that of the step.
    """
    hardware, catalog = choose_device(device), workspace.catalog
    if split == "test" and catalog.library() and not catalog.count("test"):
        events.note("A library has no test photos, so these are the photos that training validated on.")
        split = "val"
    folder = StepFolder.named(workspace, run, step)
    record = None if step == BASE else folder.trained()
    if family not in (None, actual := folder.family() if record else PRETRAINED_FAMILY):
        raise UserError(f"{folder} is of the family '{actual}', not '{family}'. Leave out --family, or change --run.")
    model = ready_model(
        folder.model if record else None, hardware, workspace, None if record else base_overrides(workspace, run)
    )

    with processes.joined(hardware):
        if record and (reason := why_stale(folder, catalog, workspace.pairs)):
            events.warn(f"{folder} is stale: {reason}.")
        photos = [*catalog.photos(split), *catalog.photos("kept")]
        if not photos:
            raise UserError(
                f"The {split} split has no photos.",
                Remedy("Run `synth init` with --splits that name some.", "choose-data"),
            )
        regions = model.regions_of(photos, workspace.root)
        said = dict(zip(regions, describe(model, [*regions.values()]), strict=True))
        report: dict[str, Any] = {}
        if processes.is_leader():
            report = {"run": run, "step": folder.step, "split": split, **_scores(catalog, split, said, java)}
            report["signature"] = _signature(catalog, model, split, record.weights if record else "base")
            in_split = [photo.id for photo in catalog.photos(split) if photo.id in said]
            write_json(folder.path / f"predictions-{split}.json", _predictions(in_split, said))
            if kept := [photo.id for photo in catalog.photos("kept") if photo.id in said]:
                write_json(folder.path / "predictions-kept.json", _predictions(kept, said))
            if submission := _submission(catalog, in_split, said):
                write_json(folder.path / f"nocaps-{split}.json", submission)
                events.note(f"{folder.path / f'nocaps-{split}.json'} is the file for nocaps' evaluation server.")
            write_json(folder.path / f"scores-{split}.json", report)
        return processes.gather(report)[0]


def _predictions(photos: Sequence[PhotoId], said: Mapping[PhotoId, str]) -> list[dict[str, Any]]:
    return [{"image_id": key, "caption": said[key]} for key in photos]


def _submission(catalog: Catalog, photos: Sequence[PhotoId], said: Mapping[PhotoId, str]) -> list[dict[str, Any]]:
    benchmark = catalog.benchmark()
    return [{"image_id": benchmark[key][0], "caption": said[key]} for key in photos if key in benchmark]


def _scores(catalog: Catalog, split: Literal["val", "test"], said: Mapping[PhotoId, str], java: bool) -> dict[str, Any]:
    novel = catalog.f1_matcher()
    references = {key: texts for key, texts in references_of(catalog, split).items() if key in said}
    novel_photos = catalog.out_of_domain(split) & references.keys()
    predictions = {key: said[key] for key in references}
    report = score_split(predictions, references, novel_photos, novel, java=java, resamples=RESAMPLES)
    domains = {key: domain for key, (_, domain) in catalog.benchmark().items()}
    if by_domain := score_domains(predictions, references, domains, java=java):
        report["domains"] = by_domain | {"overall": score_captions(predictions, references, java=java)}

    # An object from `synth add` can be scored without captions of it.
    report["added"] = {
        name: {
            "kept_photos": each.shown,
            "recall": 100 * each.named / each.shown if each.shown else None,
            "other_photos": each.others,
            "false_mentions": each.false_mentions,
        }
        for name, each in tally(catalog, split, said).items()
        if name in catalog.added()
    }
    return report


def _signature(catalog: Catalog, model: Model, split: str, weights: str) -> str:
    parts = {
        "psnoc": version("psnoc"),
        "protocol": catalog.sources.protocol,
        "split": split,
        "novel": ",".join(catalog.novel()),
        "features": model.running_encoder.key,
        **model.signature(),
        **model.decoding.model_dump(),
        "strip": "yes" if model.strips_endings else "no",
        "captions": "all" if model.read_held_out_captions else "paired",
        "labels": "no",
        "weights": weights,
    }
    return "|".join(f"{key}:{value}" for key, value in parts.items())
