"""The quick linear layers of a CPU in bf16, against the model's own."""

from pathlib import Path

import pytest
import torch
from torch import nn
from transformers import SiglipVisionConfig
from transformers.models.siglip.modeling_siglip import SiglipMLP

from captioner.families.vlm.products import gains_from_layout, products_of, using
from captioner.features.encoder import RegionBatch

CPU = torch.device("cpu")
needs_bf16 = pytest.mark.skipif(not gains_from_layout(CPU, torch.bfloat16), reason="This CPU lacks bf16.")


@needs_bf16
@torch.no_grad()
@pytest.mark.parametrize(("activation", "fused"), [("gelu_pytorch_tanh", True), ("quick_gelu", False), ("relu", False)])
def test_a_block_computes_the_same_whatever_its_activation(activation, fused):
    torch.manual_seed(0)
    config = SiglipVisionConfig(hidden_size=48, intermediate_size=80, hidden_act=activation)
    block, inputs = SiglipMLP(config).bfloat16(), torch.randn(2, 7, 48).bfloat16()
    own, products = block(inputs), products_of(block.modules())
    assert isinstance(products.get(block.activation_fn), nn.Identity) == fused
    with using(products):
        torch.testing.assert_close(block(inputs), own, atol=0.01, rtol=0.02)
    assert block(inputs).equal(own)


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
            reading = network.read(batch)
            decoded = reading.step(photo, photo + first, reading.step(photo, photo, reading.start(photo))[1])[0]
        trained = network.logits_of(batch, [0], [[first, second]])[1]
        seen.append(trained[ordinary].detach())
        assert (decoded[0, ordinary] - seen[-1]).std() < 0.1 * seen[-1].std()
        trained[second].backward()
        optimizer.step()
    assert (seen[1] - seen[0]).std() > 0.3 * seen[0].std()
