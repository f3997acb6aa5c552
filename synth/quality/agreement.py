"""How well a pair's picture and text agree, by a vision-language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from synth.core import events
from synth.core.errors import UserError
from synth.core.pretrained import Pretrained
from synth.data.photos import read_photo
from synth.data.records import Rect
from synth.pairs.records import Pair, Signal
from synth.quality.noise import noise_of, ramp, strongest
from synth.words.lexicon import Lexicon
from synth.words.renaming import Renaming
from synth.workspace import Workspace

MODEL = "google/siglip-base-patch16-224"
BATCH = 4
# Every scored pair gets a signal of this kind, however faint, which is how a later run knows to skip it.
MISMATCH = "mismatch"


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
    if waiting:
        judge = Judge(workspace.lexicon, device, workspace.catalog.renaming)
        judge.source.record_in(workspace.root)
        with events.progress("Scoring pairs", len(waiting)) as advance:
            for start in range(0, len(waiting), BATCH):
                batch, scores = waiting[start : start + BATCH], {}
                for pair in batch:
                    try:
                        picture = Image.fromarray(read_photo(workspace.root / pair.image))
                    except UserError as error:
                        unreadable.append(str(error))
                        continue
                    mismatch, *others = judge.signals(pair, picture)
                    signals = sorted([*strongest([*pair.signals, *others]), mismatch], key=lambda s: -s.strength)
                    scores[pair.id] = noise_of(signals), signals
                store.update_noise(set_name, scores)
                advance(len(batch))
    return Scored(len(waiting) - len(unreadable), len(pairs) - len(waiting), tuple(unreadable))


class Judge:
    def __init__(self, lexicon: Lexicon, device: str | None, renaming: Renaming | None = None) -> None:
        from transformers import AutoModel, AutoTokenizer

        from synth.core.devices import choose_device

        self.lexicon, self.device, self.source = lexicon, choose_device(device), Pretrained(MODEL)
        self.tokenizer, self.network = self.source.part(AutoTokenizer), self.source.network(AutoModel, self.device)
        self.renaming = renaming or Renaming(lexicon)
        self._texts: dict[str, Any] = {}  # hosts are reused, and their captions with them

    def signals(self, pair: Pair, picture: Image.Image) -> list[Signal]:
        """The mismatch of the worst caption, then whether the largest paste is known, and whether the old object is."""
        placed = max((paste.placed for paste in pair.pastes), key=lambda rect: rect.area)
        names = [f"a photo of a {self.lexicon.entry(name).singular}." for name in (pair.novel, pair.candidate)]
        texts = [*names, *(self.renaming.undone(caption.text) for caption in pair.captions)]
        whole, close = self._logits([picture, _around(picture, placed)], texts)
        worst = int(whole[2:].argmin())
        return [
            Signal(
                MISMATCH,
                f"“{texts[2 + worst]}” agrees {_percent(whole[2 + worst])} with the picture",
                0.5 * ramp(float(whole[2 + worst]), -4, -14),
            ),
            Signal(
                "unrecognised", f"the paste does not look like a {pair.novel}", 0.7 * ramp(float(close[0]), -7, -13)
            ),
            Signal(
                "old-look", f"it still looks like a {pair.candidate}", 0.6 * ramp(float(close[1] - close[0]), -1, 4)
            ),
        ]

    def _logits(self, pictures: Sequence[Image.Image], texts: Sequence[str]) -> Any:
        """(pictures, texts): the log-odds that each text belongs to each picture."""
        import torch
        from torch.nn.functional import normalize

        network, size = self.network, self.network.config.vision_config.image_size
        pixels = np.stack([np.asarray(picture.resize((size, size), Image.Resampling.BICUBIC)) for picture in pictures])
        with torch.inference_mode():
            if new := [text for text in dict.fromkeys(texts) if text not in self._texts]:
                # SigLIP was trained on lower-case text padded to its full length, and reads its last token.
                tokens = self.tokenizer(
                    [text.lower() for text in new],
                    padding="max_length",
                    max_length=64,
                    truncation=True,
                    return_tensors="pt",
                )
                vectors = network.text_model(tokens["input_ids"].to(self.device)).pooler_output
                self._texts.update(zip(new, normalize(vectors), strict=True))
            inputs = torch.from_numpy(pixels).to(self.device).permute(0, 3, 1, 2) / 127.5 - 1
            seen = normalize(network.vision_model(inputs).pooler_output)
            likeness = seen @ torch.stack([self._texts[text] for text in texts]).T
            return (likeness * network.logit_scale.exp() + network.logit_bias).cpu().numpy()


def _around(picture: Image.Image, rect: Rect) -> Image.Image:
    """A square around `rect`, as far as the picture allows."""
    reach = 0.6 * max(rect.width, rect.height)
    x, y = rect.x + rect.width / 2, rect.y + rect.height / 2
    return picture.crop(
        (max(0, x - reach), max(0, y - reach), min(picture.width, x + reach + 1), min(picture.height, y + reach + 1))
    )


def _percent(logit: float) -> str:
    return f"{1 / (1 + np.exp(-logit)):.1%}"
