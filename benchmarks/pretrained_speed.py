"""Times the pretrained captioner against the plain way, on the same model, picture size, precision and batch.

    python -m benchmarks.pretrained_speed --workspace DIR

The workspace needs a trained step I of the family vlm. Plain captioning is transformers' `generate` with that adapter.
Plain training is a peft loop in which a sample is one photo with one caption. Loading a model is never timed.
"""

import argparse
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import PIL.Image
import torch
from peft import PeftModel

from benchmarks.timing import seconds
from captioner.decoding.captions import describe
from captioner.engines.loading import ready_model
from captioner.features.encoder import Image
from captioner.training.choosing import some_of
from captioner.training.mixture import Mixture
from captioner.training.objectives import PackedCrossEntropy, TokenizedCaption
from captioner.training.runs import DEFAULT_RUN, StepFolder
from captioner.training.update import update
from synth.core.devices import choose_device
from synth.core.events import listening
from synth.core.hardware import compute_dtype
from synth.data.photos import read_photo
from synth.workspace import Workspace

Work = Callable[[], object]
RATE = 1e-6  # so small that repeats do the same work


class Rivals:
    def __init__(self, workspace: Workspace, folder: Path, device: torch.device) -> None:
        self.ours: Any = ready_model(folder, device, workspace)
        self.extractor = self.ours.encoder.extractor(device, workspace.root)
        self.base, self.device, self.dtype = self.ours.encoder.base(workspace.root), device, compute_dtype(device)
        network = self.base.network(device, self.dtype)
        self.plain = PeftModel.from_pretrained(network, folder, is_trainable=True, torch_device="cpu")
        self.optimizers = [
            torch.optim.AdamW([each for each in parameters if each.requires_grad], RATE, fused=True)
            for parameters in (self.plain.parameters(), self.ours.network.parameters())
        ]

    def encoded(self, images: Sequence[Image]) -> list[Any]:
        return self.extractor.regions(images, self.ours.encoder.batch_size(self.device, None))

    def captioning(self, images: Sequence[Image], beam: int) -> dict[str, Work]:
        stored = self.encoded(images)

        def generate() -> list[str]:
            inputs = self.base.inputs(images).to(self.device, self.dtype)
            limits = {"max_new_tokens": self.ours.max_tokens + 2, "eos_token_id": self.ours.network.end}
            search = {"num_beams": beam, "length_penalty": 0.0} if beam > 1 else {}
            output = self.plain.generate(**inputs, **limits, **search, do_sample=False)
            return self.base.processor.batch_decode(output[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

        def ours(regions: Sequence[Any]) -> list[str]:
            self.ours.decoding = self.ours.decoding.model_copy(update={"beam": beam})
            self.ours.batches = self.ours.batches.model_copy(update={"decode": len(images)})
            return describe(self.ours, regions)

        return _ways(generate, lambda: ours(self.encoded(images)), lambda: ours(stored))

    def training(self, images: Sequence[Image], captions: Sequence[Sequence[str]]) -> dict[str, Work]:
        """One update on all the captions of these photos."""
        stored, model = self.encoded(images), self.ours

        def plain() -> None:
            conversations = [
                self._conversation(image, text) for image, texts in zip(images, captions, strict=True) for text in texts
            ]
            options = {"tokenize": True, "return_dict": True, "return_tensors": "pt"}
            padding = {"padding": True, "padding_side": "right"}
            inputs = self.base.processor.apply_chat_template(conversations, **options, processor_kwargs=padding)
            labels = inputs["input_ids"].masked_fill(inputs["attention_mask"] == 0, -100)
            labels[:, : len(self.base.template.before) + len(stored[0]) + len(self.base.template.after)] = -100
            self.optimizers[0].zero_grad()
            self.plain(**inputs.to(self.device, self.dtype), labels=labels.to(self.device)).loss.backward()
            torch.nn.utils.clip_grad_norm_(self.plain.parameters(), 1)
            self.optimizers[0].step()

        def ours(regions: Any) -> None:
            photos = [
                [TokenizedCaption(row, model.tokenizer.encode(t)) for t in texts] for row, texts in enumerate(captions)
            ]
            mixture: Mixture[Sequence[TokenizedCaption]] = Mixture(photos, [], None, len(photos), [0])
            objective = PackedCrossEntropy(regions, mixture, model.max_tokens, model.network.end)
            batch = objective.batch(0)
            batch = batch._replace(regions=batch.regions.to(self.device))
            update(model.network, self.optimizers[1], objective, batch, RATE, 1)

        return _ways(plain, lambda: ours(self.encoded(images)), lambda: ours(stored))

    def _conversation(self, image: Image, caption: str) -> list[dict[str, Any]]:
        picture = {"type": "image", "image": PIL.Image.fromarray(image)}
        return [
            {"role": "user", "content": [picture, {"type": "text", "text": self.base.table.prompt}]},
            {"role": "assistant", "content": [{"type": "text", "text": caption}]},
        ]


def _ways(plain: Work, from_photos: Work, from_store: Work) -> dict[str, Work]:
    return {"plain": plain, "ours, encoding included": from_photos, "ours, already encoded": from_store}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--run", default=DEFAULT_RUN)
    parser.add_argument("--caption-batch", type=int, default=16)
    parser.add_argument("--train-batch", type=int, default=4)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--device")
    options = parser.parse_args()
    workspace, device = Workspace.open(options.workspace), choose_device(options.device)
    rivals, catalog = (
        Rivals(workspace, StepFolder(workspace.root, options.run, "step1").model, device),
        workspace.catalog,
    )
    name = torch.cuda.get_device_name() if device.type == "cuda" else f"{device}, {torch.get_num_threads()} threads"
    print(f"{rivals.base.table.model} on {name}, in {rivals.dtype}.")

    shown = [read_photo(photo.path) for photo in some_of(catalog.photos("val"), options.caption_batch)]
    paired = some_of(catalog.photos("paired"), options.train_batch)
    captions = [catalog.captions_of(photo.id) for photo in paired]
    workloads = {
        f"Captioning {len(shown)} photos, beam {beam}": rivals.captioning(shown, beam)
        for beam in sorted({rivals.ours.decoding.beam, 1}, reverse=True)
    }
    title = f"An update on {sum(map(len, captions))} captions of {len(paired)} photos"
    workloads[title] = rivals.training([read_photo(photo.path) for photo in paired], captions)
    for title, ways in workloads.items():
        with listening(lambda _: None):  # in turns, so that a change in the machine's speed hits all
            rounds = [[seconds(work, device) for work in ways.values()] for _ in range(options.repeats)]
        medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
        print(title)
        for way, median in zip(ways, medians, strict=True):
            print(f"  {way:25} {median:7.2f} s {medians[0] / median:6.1f}×", flush=True)


if __name__ == "__main__":
    main()
