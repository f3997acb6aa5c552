"""Saved predictions, set side by side: what the pairs taught. No model is loaded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from synth.core.errors import Remedy, UserError
from synth.data.catalog import Catalog
from synth.data.coco import id_or_none, read_json
from synth.data.records import PhotoId
from synth.words.naming import NameMatcher

Split = Literal["test", "val"]
Outcome = Literal["hit", "miss", "false mention"]
SPLITS: tuple[Split, ...] = ("test", "val")
OUTCOMES: tuple[Outcome, ...] = ("hit", "miss", "false mention")
KEPT_FILE = "predictions-kept.json"  # beside those of the split


@dataclass(frozen=True, slots=True)
class Prediction:
    caption: str | None  # None if the step has none for this photo
    outcomes: dict[str, Outcome]  # by novel object


@dataclass(frozen=True, slots=True)
class ResultRow:
    photo_id: PhotoId
    references: list[str]
    shows: list[str]  # the novel objects
    predictions: list[Prediction]  # one for each step


def evaluated_steps(root: Path, split: Split) -> dict[str, Path]:
    """The file of predictions for each RUN:STEP that has one."""
    paths = sorted(root.glob(f"runs/*/*/predictions-{split}.json"))
    return {f"{path.parents[1].name}:{path.parent.name}": path for path in paths}


class Comparison:
    """The kept photos of added kinds, and a split's. As for F1, these show an object if a reference names it."""

    def __init__(self, catalog: Catalog, split: Split) -> None:
        self._novel, kept, generated = catalog.f1_matcher(), catalog.labels("kept"), catalog.generated_captions()
        # A caption that psnoc wrote for a library photo is no reference.
        written = {photo: [] if photo in generated else texts for photo, texts in catalog.captions(split).items()}
        self._references = {photo: list[str]() for photo in kept} | written
        self._shown = kept | {photo: self._novel.named(*texts) for photo, texts in written.items()}
        self.has_references = any(written.values())
        self.objects = list(self._novel.forms)

    def rows(self, steps: Sequence[Path], novel: str | None = None, outcome: Outcome | None = None) -> list[ResultRow]:
        """Photos where the last step has that outcome for that object. Those where the steps differ come first."""
        saved = [self._saved(path) | self._saved(path.with_name(KEPT_FILE)) for path in steps]
        rows = []
        for photo, references in self._references.items():
            predictions = [self._judged(photo, step.get(photo), novel) for step in saved]
            concerned = novel is None or any(prediction.outcomes for prediction in predictions)
            if concerned and (outcome is None or any(outcome in last.outcomes.values() for last in predictions[-1:])):
                rows.append(ResultRow(photo, references, sorted(self._shown[photo]), predictions))
        return sorted(rows, key=_dullness)

    def tallies(self, steps: Sequence[Path], novel: str | None = None) -> list[Counter[Outcome]]:
        rows = self.rows(steps, novel)
        return [
            Counter(found for row in rows for found in row.predictions[place].outcomes.values())
            for place in range(len(steps))
        ]

    def _saved(self, path: Path) -> dict[PhotoId, tuple[str, frozenset[str]]]:
        return _read_predictions(path, path.stat().st_mtime_ns, self._novel) if path.is_file() else {}

    def _judged(self, photo: PhotoId, saved: tuple[str, frozenset[str]] | None, novel: str | None) -> Prediction:
        if saved is None:
            return Prediction(None, {})
        (caption, named), shown = saved, self._shown[photo]
        outcomes: dict[str, Outcome] = {
            name: "miss" if name not in named else "hit" if name in shown else "false mention"
            for name in sorted(named | shown)
            if novel in (None, name)
        }
        return Prediction(caption, outcomes)


def _dullness(row: ResultRow) -> tuple[bool, bool]:
    outcomes = [prediction.outcomes for prediction in row.predictions]
    return all(found == outcomes[0] for found in outcomes), not any(outcomes)


@lru_cache(maxsize=32)
def _read_predictions(path: Path, _modified: int, novel: NameMatcher) -> dict[PhotoId, tuple[str, frozenset[str]]]:
    refusal = UserError(
        f"{path} is not a list of image_id and caption.", Remedy("Run `captioner eval` again.", "evaluate")
    )
    entries = read_json(path)
    if not isinstance(entries, list):
        raise refusal
    predictions = {}
    for entry in entries:
        photo = id_or_none(entry.get("image_id")) if isinstance(entry, dict) else None
        if photo is None or not isinstance(caption := entry.get("caption"), str):
            raise refusal
        predictions[photo] = caption, novel.named(caption)
    return predictions
