"""What to do next, on each of the two ways through psnoc."""

from collections.abc import Sequence
from dataclasses import dataclass

from synth.data.problems import counted
from synth.review.summary import ReviewSummary
from synth.workbench.training import Step


@dataclass(frozen=True)
class Stage:
    title: str
    standing: str
    done: bool
    page: str
    action: str


def naming_stages(names: Sequence[str], captioned: int) -> list[Stage]:
    known = f"It knows {', '.join(names)}." if names else "Three photos of your pet or product are enough."
    tried = f"Captioned: {counted(captioned, 'photo')}." if captioned else "Read the captions, and correct them."
    return [
        Stage("Teach a name", known, bool(names), "teach", "Teach a name"),
        Stage("Try it on your photos", tried, bool(captioned), "try", "Caption photos"),
    ]


def training_stages(has_data: bool, review: ReviewSummary | None, missing: int, steps: Sequence[Step]) -> list[Stage]:
    total = review.total if review else 0
    judged = total - review.by_status["unreviewed"] if review else 0
    trained = sum(step.state == "done" for step in steps)
    stale = next((f" One is stale: {step.detail}." for step in steps if step.state == "stale"), "")
    scores = steps[-1].scores if steps and steps[-1].state == "done" else None
    data = "The data has been read." if has_data else "A folder of photos with captions, and perhaps boxes."
    made = (
        f"There are {counted(total, 'pair')}."
        if total
        else "A pair is a photo with a new object pasted in, and its captions."
    )
    made += f" Flagged and not yet replaced: {missing:,}." if missing else ""
    reviewed = f"{judged:,} of {total:,} have a verdict." if total else "Flag the ones that look or read wrong."
    result = (
        f"F1 {scores['f1']:.1f} on the test photos."
        if scores and scores["f1"] is not None
        else "Compare the captions of each step."
    )
    return [
        Stage("Bring data", data, has_data, "train", "Choose the data"),
        Stage("Make pairs", made, bool(total) and not missing, "train", "Top up" if missing else "Generate pairs"),
        Stage("Review them", reviewed, bool(judged or trained), "inspect", "Review the worst"),
        Stage(
            "Train",
            f"{trained} of 3 steps are trained.{stale}",
            bool(steps) and trained == len(steps),
            "train",
            "Train",
        ),
        Stage("See the results", result, bool(scores), "results" if scores else "train", "Evaluate"),
    ]
