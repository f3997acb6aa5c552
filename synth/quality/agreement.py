"""Scores how well picture and captions agree, for the pairs of a set that was generated without the judge."""

from dataclasses import dataclass

from PIL import Image

from synth.core import events
from synth.core.errors import UserError
from synth.data.photos import read_photo
from synth.quality.judge import MISMATCH, Judge
from synth.settings import JUDGE_MODEL
from synth.vision.matching import Matcher
from synth.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Scored:
    scored: int
    already_scored: int
    unreadable: tuple[str, ...]


def score_pairs(workspace: Workspace, set_name: str | None = None, device: str | None = None) -> Scored:
    """Add agreement between picture and text to the noise score of each pair that lacks it. Saves as it goes."""
    store = workspace.pairs
    set_name = store.resolve(set_name) or None
    pairs = [reviewed.pair for reviewed in store.pairs(set_name)]
    if not pairs:
        raise UserError("There are no pairs to score. Run `synth generate` first.")
    waiting = [pair for pair in pairs if all(signal.kind != MISMATCH for signal in pair.signals)]
    unreadable: list[str] = []
    matcher = Matcher(
        JUDGE_MODEL if (model := workspace.settings.generate.judge_model) == "none" else model, device, workspace.root
    )
    judge = Judge(matcher, workspace.lexicon, workspace.catalog.renaming)
    for pair in events.track(waiting, "Scoring pairs"):
        try:
            picture = Image.fromarray(read_photo(workspace.root / pair.image))
        except UserError as error:
            unreadable.append(str(error))
            continue
        judged = judge.pair(pair, picture)
        store.update_noise(set_name, {pair.id: (judged.noise, judged.signals)})
    return Scored(len(waiting) - len(unreadable), len(pairs) - len(waiting), tuple(unreadable))
