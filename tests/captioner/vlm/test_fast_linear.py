"""The quick ways to run a model on a CPU, against the model's own."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn
from transformers import SiglipVisionConfig
from transformers.models.siglip.modeling_siglip import SiglipMLP

from captioner.families.vlm import picture_attention
from captioner.families.vlm.fast_linear import benefits_from_onednn, fast_forwards, few_row_forwards, replacing_forwards
from captioner.features.encoder import RegionBatch
from synth.core.hardware import parallel_map

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")
needs_bf16 = pytest.mark.skipif(not benefits_from_onednn(CPU, torch.bfloat16), reason="This CPU lacks bf16.")


@needs_bf16
@torch.no_grad()
@pytest.mark.parametrize(("activation", "fused"), [("gelu_pytorch_tanh", True), ("quick_gelu", False), ("relu", False)])
def test_a_block_computes_the_same_whatever_its_activation(activation, fused):
    torch.manual_seed(0)
    config = SiglipVisionConfig(hidden_size=48, intermediate_size=80, hidden_act=activation)
    block, inputs = SiglipMLP(config).bfloat16(), torch.randn(2, 7, 48).bfloat16()
    own, forwards = block(inputs), fast_forwards(block.modules())
    assert isinstance(forwards.get(block.activation_fn), nn.Identity) == fused
    with replacing_forwards(forwards):
        torch.testing.assert_close(block(inputs), own, atol=0.01, rtol=0.02)
    assert block(inputs).equal(own)


@torch.no_grad()
@pytest.mark.parametrize("rows", [1, 3, 500])
def test_few_rows_or_many_give_the_layers_own_result(rows):
    torch.manual_seed(0)
    layer, inputs = nn.Linear(48, 80), torch.randn(1, rows, 48)
    own = layer(inputs)
    with replacing_forwards(few_row_forwards([layer])):
        torch.testing.assert_close(layer(inputs), own)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_decoding_follows_the_adapter_as_it_changes_and_training_goes_on(untrained, tiny_llava, photos, precision):
    model = untrained(tiny_llava, precision=precision)
    network, photo = model.network, torch.zeros(1, dtype=torch.long)
    batch = RegionBatch.of(model.encoder.extractor(CPU, Path()).regions(photos[:1]))
    first, second = model.tokenizer.encode("a bus")[:2]
    ordinary, seen = sorted(model.tokenizer.continuing), []
    optimizer = torch.optim.AdamW(network.parameters(), 0.03, fused=True)
    for _ in range(2):
        with torch.no_grad():
            stepper = network.prefill(batch)
            decoded = stepper.step(photo, photo + first, stepper.step(photo, photo, stepper.start(photo))[1])[0]
        trained = network.logits_of(batch, [0], [[first, second]])[1]
        seen.append(trained[ordinary].detach())
        assert (decoded[0, ordinary] - seen[-1]).std() < 0.1 * seen[-1].std()
        trained[second].backward()
        optimizer.step()
    assert (seen[1] - seen[0]).std() > 0.3 * seen[0].std()


@needs_bf16
@torch.no_grad()
def test_the_picture_encoders_attention_is_torchs():
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 50, 4, 16).bfloat16().transpose(2, 3)
    ours, _ = picture_attention.attend(SimpleNamespace(is_causal=False), query, key, value, None, scaling=0.5)
    theirs = nn.functional.scaled_dot_product_attention(query.float(), key.float(), value.float(), scale=0.5)
    torch.testing.assert_close(ours.float(), theirs.transpose(1, 2), atol=0.05, rtol=0.02)


@needs_bf16
@torch.no_grad()
def test_patches_have_the_same_values_and_lie_by_position():
    torch.manual_seed(0)
    layer, pixels = nn.Conv2d(3, 8, 4, stride=4).bfloat16(), torch.randn(1, 3, 16, 16).bfloat16()
    own = layer(pixels)
    with replacing_forwards(fast_forwards([layer])):
        patches = layer(pixels)
    assert patches.equal(own) and patches.flatten(2).transpose(1, 2).is_contiguous()


@pytest.fixture
def three_threads():
    usual = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(usual)


def test_photos_encoded_side_by_side_get_their_own_regions(untrained, tiny_llava, photos, three_threads):
    extractor = untrained(tiny_llava).encoder.extractor(CPU, Path())
    alone = [extractor.regions([photo])[0] for photo in photos]
    assert not np.allclose(alone[0], alone[1], atol=1e-3)
    np.testing.assert_allclose(extractor.regions(photos), alone, atol=1e-3)


def test_parallel_map_divides_the_threads_and_gives_them_back_after_an_error(three_threads):
    assert parallel_map(lambda _: torch.get_num_threads(), range(4)) == [1] * 4
    assert parallel_map(lambda _: torch.get_num_threads(), range(1)) == [3]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda number: 1 / number, range(4))
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
