"""The pretrained family on CUDA, against what it computes on a CPU."""

from pathlib import Path

import pytest
import torch

from captioner import evaluate, train
from captioner.decoding.captions import describe
from captioner.families.registry import load_model
from captioner.features.encoder import RegionBatch
from captioner.training.runs import StepFolder

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_all_steps_train_and_their_model_opens_on_a_cpu(gpu, tuned, precision):
    workspace = tuned.overridden({"train": {"precision": precision}})
    folder = train(workspace, run="gpu", device="cuda", family="vlm")
    words = load_model(folder, CPU, "fp32", tuned.root).tokenizer.words
    assert set(words) >= set(tuned.catalog.renaming.words.values())
    before, after = (evaluate(workspace, step, run="gpu", device="cuda", java=False) for step in ("base", "step1"))
    assert after["in_domain"]["cider"] > before["in_domain"]["cider"] + 10


def test_captions_and_gradients_are_those_of_a_cpu(gpu, tuned, photos):
    folder, results = StepFolder.named(tuned, "default", "step3").model, []
    for device in (CPU, gpu):
        model = load_model(folder, device, "fp32", tuned.root)
        regions = load_model(folder, CPU, "fp32", tuned.root).running_encoder.extractor(CPU, tuned.root).regions(photos)
        ids = model.tokenizer.encode(f"A {next(iter(model.novel.values()))[0]} on a table")
        model.network.logits_of(RegionBatch.of(regions).to(device), [0, 3], [ids, ids]).square().mean().backward()
        results.append((describe(model, regions), [each.grad.cpu() for each in model.network.parameters()]))
    assert results[0][0] == results[1][0]
    torch.testing.assert_close(results[0][1], results[1][1], rtol=1e-2, atol=1e-4)


def test_the_real_model_captions_in_bf16(gpu, untrained, photos):
    model = untrained(None, gpu, "auto")
    captions = describe(model, model.running_encoder.extractor(gpu, Path()).regions(photos))
    assert all(text[0].isupper() and text.endswith(".") and len(text.split()) > 3 for text in captions)
