"""Batches on a card whose memory is only a number, and on a real one."""

import pytest
import torch

from synth.core.batching import BatchSize
from synth.core.errors import UserError

CUDA = torch.device("cuda", 0)


@pytest.fixture
def card(monkeypatch):
    """It has room for 1,000 beside the weights. Returns work that takes as much memory as the sum of its batch."""
    weights, peak = 500, [0]

    def work(batch):
        if sum(batch) > 1000:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB")
        peak[0] = max(peak[0], weights + sum(batch))
        return sum(batch)

    monkeypatch.setattr(torch.cuda, "reset_peak_memory_stats", lambda _: peak.__setitem__(0, weights))
    monkeypatch.setattr(torch.cuda, "memory_allocated", lambda _: weights)
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda _: peak[0])
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: peak[0])
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (1500 - peak[0], 1500))
    return work


def sizes(batches, work, items):
    results = list(batches.map(work, items))
    assert [item for batch, _ in results for item in batch] == items
    assert all(result == sum(batch) for batch, result in results)
    return [len(batch) for batch, _ in results]


def test_batches_grow_to_fill_the_card_and_halve_when_items_get_larger(card):
    items = [10] * 200 + [40] * 70
    assert sizes(BatchSize("batches.decode", None, 8, CUDA, 512), card, items) == [8, 32, 80, 80, 20, 20, 20, 10]


def test_batches_stop_at_their_limit(card):
    assert sizes(BatchSize("batches.decode", None, 8, CUDA, 20), card, [1] * 50) == [8, 20, 20, 2]


@pytest.mark.parametrize(("given", "device"), [(8, CUDA), (None, torch.device("cpu"))])
def test_the_users_size_and_a_cpus_stay_as_they_are(card, given, device):
    assert sizes(BatchSize("batches.decode", given, 8, device, 512), card, [1] * 20) == [8, 8, 4]
    with pytest.raises(UserError, match=r"Out of memory with batches\.decode = 8.*--set batches\.decode=4"):
        sizes(BatchSize("batches.decode", given, 8, device, 512), card, [200] * 20)


def test_a_photo_that_does_not_fit_alone_is_reported(card):
    with pytest.raises(UserError, match="Use a smaller model or another device"):
        sizes(BatchSize("batches.decode", None, 8, CUDA), card, [2000] * 3)


@pytest.mark.parametrize("usual", [1, 256])
def test_batches_fill_a_real_card(gpu, usual):
    torch.cuda.empty_cache()
    each = torch.cuda.mem_get_info(gpu)[0] // 40

    def work(batch):
        torch.empty(len(batch) * each, dtype=torch.uint8, device=gpu)
        return sum(batch)

    assert 20 <= max(sizes(BatchSize("batches.decode", None, usual, gpu, 512), work, [1] * 300)) <= 40
