"""The whole method, from synthesis to scores, on scenes that psnoc draws itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from captioner.metrics.results import read_results
from captioner.settings import PAPER_FAMILY
from captioner.training.evaluation import evaluate
from captioner.training.runs import DEFAULT_RUN, StepFolder
from captioner.training.steps import STEP_NAMES, train
from synth.core.errors import UserError
from synth.demo.scenes import draw_dataset
from synth.generation.generate import generate
from synth.intake.creation import init_workspace

PHOTOS = 400
EXAMPLES_PER_OBJECT = 2
DRAWINGS = "drawn"


@dataclass(frozen=True)
class BeforeAndAfter:
    photo: Path
    novel: str
    before: str  # what the step I model says
    after: str  # and the step III model


def run_demo(folder: Path, device: str | None = None) -> tuple[list[dict[str, Any]], list[BeforeAndAfter]]:
    """Each step's test scores, and the captions of the first test photos of each novel object. A rerun resumes."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / DRAWINGS).is_dir():
        raise UserError(f"{folder} holds other files. Name a new or empty folder for the demo.")
    data = draw_dataset(folder.resolve() / DRAWINGS, PHOTOS)
    workspace = init_workspace(folder, data.coco, data.splits, data.novel, preset="demo")
    generate(workspace)
    train(workspace, device=device, family=PAPER_FAMILY)  # it learns these scenes in a minute, with no large download
    reports = [evaluate(workspace, step, device=device, java=False) for step in STEP_NAMES]

    before, after = (
        read_results(StepFolder.named(workspace, DEFAULT_RUN, step).path / "predictions-test.json")
        for step in ("step1", "step3")
    )
    labels = workspace.catalog.labels("test")
    examples = [
        BeforeAndAfter(workspace.catalog.photo(key).path, novel, before[key], after[key])
        for novel in data.novel
        for key in [key for key in before if novel in labels.get(key, ())][:EXAMPLES_PER_OBJECT]
    ]
    return reports, examples
