import pytest
import torch

from benchmarks.reference import Reference, cell_layout
from captioner.decoding.sampling import sample
from captioner.families.updown.vocabulary import BOUNDARY, UNKNOWN
from captioner.features.encoder import RegionBatch

TOKENS = torch.tensor([[3, 4, 0, 0, 0, 0], [5, 1, 7, 8, 9, 0], [0, 0, 0, 0, 0, 0], [2, 2, 11, 0, 0, 0]])
LENGTHS = torch.tensor([3, 6, 1, 4])


def gradients(network):
    return {name: parameter.grad for name, parameter in network.named_parameters()}


def assert_same_gradients(fast, reference):
    expected = gradients(reference)
    for name, gradient in cell_layout(gradients(fast)).items():
        assert gradient.abs().max() > 0
        torch.testing.assert_close(gradient, expected[name], atol=1e-4, rtol=1e-4)


def test_loss_and_gradients_equal_the_reference(tiny_network, device):
    network, batch = tiny_network()
    reference = Reference(network.to(device))
    losses = [each.log_likelihood(batch.to(device), TOKENS, LENGTHS) for each in (network, reference)]
    for loss in losses:
        loss.backward()
    torch.testing.assert_close(*losses)
    assert_same_gradients(network, reference)


@pytest.mark.parametrize("drops_rows", [True, False])
def test_samples_and_their_gradients_equal_the_reference(tiny_network, device, drops_rows, monkeypatch):
    monkeypatch.setattr("captioner.decoding.sampling.drops_rows", lambda *_: drops_rows)
    network, batch = tiny_network(words=6, sharpness=2)
    reference, batch = Reference(network.to(device)), batch.to(device)
    torch.manual_seed(1)
    tokens, scores = sample(network, batch, 5, 8)
    torch.manual_seed(1)
    expected_tokens, expected_scores = reference.sample(batch, 5, 8)
    advantages = torch.randn(20, device=device)
    (scores @ advantages).backward()
    (expected_scores @ advantages).backward()

    assert torch.equal(tokens, expected_tokens)
    assert len(set((tokens != BOUNDARY).sum(dim=1).tolist())) > 2
    assert not (tokens == UNKNOWN).any()
    torch.testing.assert_close(scores, expected_scores)
    assert_same_gradients(network, reference)


def test_samples_follow_the_models_distribution(tiny_network):
    network, batch = tiny_network(words=6, photos=1, sharpness=1)
    with torch.no_grad():
        tokens, scores = sample(network, batch, 4000, 1)
    for word in tokens.unique():
        drawn = tokens[:, 0] == word
        assert drawn.float().mean() == pytest.approx(scores[drawn][0].exp().item(), abs=0.025)


def test_bf16_stays_near_fp32(tiny_network, device):
    results = []
    for dtype in (torch.float32, torch.bfloat16):
        network, batch = tiny_network(sharpness=1)
        network.to(device).compute_dtype = dtype
        loss = network.log_likelihood(batch.to(device), TOKENS, LENGTHS)
        loss.backward()
        results.append((loss.item(), torch.cat([gradient.flatten() for gradient in gradients(network).values()])))
    assert results[0][0] != results[1][0] == pytest.approx(results[0][0], rel=0.01)
    assert torch.cosine_similarity(results[0][1], results[1][1], dim=0) > 0.999


def test_padding_regions_change_nothing(tiny_network):
    network, batch = tiny_network()
    assert not batch.mask.all()
    other = RegionBatch(batch.regions.where(batch.mask[..., None], 9), batch.mask)
    assert network.log_likelihood(batch, TOKENS, LENGTHS) == network.log_likelihood(other, TOKENS, LENGTHS)


def test_word_vectors_are_frozen_and_serve_both_ends(tiny_network):
    network, batch = tiny_network()
    network.vectors[5] = network.vectors[4]
    assert all(parameter is not network.vectors for parameter in network.parameters())
    stepper = network.prefill(batch)
    logits, _ = stepper.step(torch.tensor([0, 0, 0]), torch.tensor([4, 5, 6]), stepper.start(torch.tensor([0, 0, 0])))
    torch.testing.assert_close(logits[0], logits[1])
    assert not torch.allclose(logits[0], logits[2])
    torch.testing.assert_close(logits[:, 4], logits[:, 5])
