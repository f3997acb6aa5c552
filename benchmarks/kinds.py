"""What each part of the method is worth for added kinds, with equal time to train.

    python -m benchmarks.kinds DATA [--arm ARM]...

Run it in a workspace after `captioner train all`. DATA has test/KIND/ and others/ANY/. All three steps are trained
again from stored features, and the other arms get the CPU time that this takes. Plain LoRA uses all of it, on template
captions and the library's. Steps I and III get as many updates, and end early if they stall, as they do for a user.
"""

import json
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import click
import torch

from captioner import train
from captioner.decoding import doubts
from captioner.decoding.captions import describe
from captioner.engines.loading import ready_model
from captioner.families.model import Model
from captioner.families.presets import settings_of
from captioner.families.vlm.model import VlmModel
from captioner.features.encoder import Regions
from captioner.features.extraction import features_of
from captioner.metrics.naming import NamingCounts, classes_named
from captioner.metrics.report import score_captions
from captioner.training.corpus import Corpus
from captioner.training.mixture import Mixture
from captioner.training.objectives import PackedCrossEntropy, TokenizedCaption
from captioner.training.runs import StepFolder
from captioner.training.update import update
from synth.core.devices import choose_device
from synth.data.dataset import read_dataset
from synth.data.problems import Problems
from synth.data.readers.table import read_annotations
from synth.data.splits import in_order, read_id_lists
from synth.words.english import article_for
from synth.workspace import Workspace

ARMS = ("all three steps", "adapter alone", "steps I and III", "plain LoRA", "base")
TEMPLATES = ("A photo of {one}.", "A close-up of some {several}.", "Some {several} in a photo.")
TIMED_RUN = "all-steps"
PLAIN_RATE, PLAIN_BATCH = 5e-4, 4  # as in step I of preset `small`


def updates_of(workspace: Workspace) -> int:
    """Of steps II and III together."""
    two, three = (StepFolder.named(workspace, TIMED_RUN, step).trained().validations for step in ("step2", "step3"))
    return sum(each[-1].iteration for each in (two, three) if each)


def seconds_to_train(workspace: Workspace) -> float:
    """It is measured once, and kept beside the run."""
    if not (record := workspace.root / "runs" / TIMED_RUN / "seconds.txt").is_file():
        start = time.process_time()
        train(workspace, run=TIMED_RUN, restart=True)
        record.write_text(str(time.process_time() - start))
    return float(record.read_text())


def plain_lora(workspace: Workspace, device: torch.device, seconds: float) -> Model:
    start, catalog, settings = time.process_time(), workspace.catalog, settings_of(workspace, probes=True)
    model = VlmModel.begin(settings, workspace.root, [], {}, 0, device)
    model.keep_own_style()
    corpus = Corpus(catalog, workspace.pairs, "step3-xe", None, settings, model.running_encoder, device)
    texts = [(photo.row, photo.captions[0]) for photo in corpus.paired]
    for number, photo in enumerate(corpus.partial):
        kind = catalog.lexicon.entry(photo.to_name[0])
        one = f"{article_for(kind.singular)} {kind.singular}"
        texts.append((photo.row, TEMPLATES[number % len(TEMPLATES)].format(one=one, several=kind.plural)))
    photos = [[TokenizedCaption(row, model.tokenizer.encode(text))] for row, text in texts]
    mixture = Mixture(photos, [], None, PLAIN_BATCH, [0])
    objective = PackedCrossEntropy(corpus.features, mixture, model.max_tokens, model.network.end)
    optimizer = torch.optim.AdamW(model.network.parameters(), weight_decay=0)
    for number in count():
        if (left := 1 - (time.process_time() - start) / seconds) <= 0:
            break
        rate = PLAIN_RATE * min((number + 1) / 5, left)
        batch = objective.batch(number)
        update(model.network, optimizer, objective, batch._replace(regions=batch.regions.to(device)), rate, 1)
    model.decoding = settings.decoding  # with no minimum length, since the templates are short
    return model


def model_of(arm: str, workspace: Workspace, device: torch.device) -> Model:
    if arm == "plain LoRA":
        return plain_lora(workspace, device, seconds_to_train(workspace))
    folder = None if arm == "base" else StepFolder.named(workspace, TIMED_RUN).model
    if arm == "steps I and III":
        longer = workspace.overridden(
            {"step3": {"rounds": updates_of(workspace) // settings_of(workspace, probes=True).step3.iterations}}
        )
        folder = train(longer, "step3", run="no-pairs", start_from=f"{TIMED_RUN}:step1", restart=True)
    return ready_model(folder, device, workspace)


@contextmanager
def without_doubts(arm: str) -> Iterator[None]:
    """Outside psnoc, no caption is written a second time."""
    usual = doubts.LEAST_SCORE
    doubts.LEAST_SCORE = -torch.inf if arm == "adapter alone" else usual
    yield
    doubts.LEAST_SCORE = usual


def regions_of(files: Sequence[Path], model: Model, workspace: Workspace) -> list[Regions]:
    table, rows = features_of(files, workspace.root, model.running_encoder, model.device)
    return [table[row] for row in rows if row is not None]


def scores(captions: list[str], files: list[Path], workspace: Workspace) -> str:
    kinds = workspace.catalog.f1_matcher()
    shown = classes_named([[file.parent.name * (file.parts[-3] == "test")] for file in files], kinds)
    named = classes_named([[caption] for caption in captions], kinds)
    f1 = 100 * NamingCounts.of(named, shown, 1000).macro_f1
    low, high = torch.tensor(f1[1:]).quantile(torch.tensor([0.025, 0.975]).double())
    repeats = Counter(caption for caption, own in zip(captions, shown, strict=True) if own.any())
    different = 100 * sum(times == 1 for times in repeats.values()) / repeats.total()
    return f"{f1[0]:.1f} ({low:.0f}–{high:.0f}) | {(named & ~shown).sum()} | {different:.0f}%"


def coco_cider(coco: Path, model: Model, workspace: Workspace) -> float:
    problems = Problems()
    dataset = read_dataset(coco, read_annotations(coco, problems).files, workspace.lexicon.canonical, problems)
    keys = random.Random(0).sample(in_order(read_id_lists(coco / "splits", problems)["val"]), 100)
    captions = describe(model, regions_of([coco / dataset.photos[key].path for key in keys], model, workspace))
    references = {key: dataset.captions[key] for key in keys}
    return float(score_captions(dict(zip(keys, captions, strict=True)), references, java=False)["cider"])


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--arm", "arms", type=click.Choice(ARMS), multiple=True, default=ARMS)
@click.option(
    "--coco", type=click.Path(exists=True, path_type=Path), help="Also CIDEr on 100 of its validation photos."
)
def main(data: Path, arms: tuple[str, ...], coco: Path | None) -> None:
    workspace, device = Workspace.open(), choose_device(None)
    files = sorted([*data.glob("test/*/*.jpg"), *data.glob("others/*/*.jpg")])
    print(f"All three steps take {seconds_to_train(workspace) / 60:.1f} CPU minutes.")
    print("| Arm | F1 (95% interval) | False mentions | Different captions | COCO CIDEr | CPU minutes to get it |")
    for arm in arms:
        start = time.process_time()
        model = model_of(arm, workspace, device)
        minutes = (time.process_time() - start) / 60
        with without_doubts(arm):
            captions = describe(model, regions_of(files, model, workspace))
            cider = f"{coco_cider(coco, model, workspace):.1f}" if coco else "–"
        print(f"| {arm} | {scores(captions, files, workspace)} | {cider} | {minutes:.1f} |", flush=True)
        Path(f"{arm}.json").write_text(json.dumps(dict(zip(map(str, files), captions, strict=True)), indent=1))
        del model


if __name__ == "__main__":
    main()
