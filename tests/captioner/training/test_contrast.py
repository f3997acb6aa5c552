import math

import pytest
import torch

from captioner.training.contrast import LEAD, shortfall


def test_only_each_photos_two_leaders_are_moved():
    scores = torch.tensor([-9.0, -7.0, -5.0, -6.0, -1.0, -2.0, -3.0, -8.0], requires_grad=True)
    photos = torch.tensor([0, 0, 0, 0, 1, 1, 2, 2])
    naming = torch.tensor([1.0, 1.0, -1.0, 0.0, 1.0, 1.0, -1.0, 0.0])  # the last photo is paired: -1 is a false name
    loss = shortfall(scores, photos, naming)
    loss.backward()
    assert loss.item() == pytest.approx(math.log1p(math.exp(2 + LEAD)) + math.log1p(math.exp(5 + LEAD)))
    assert scores.grad.sign().tolist() == [0, -1, 1, 0, 0, 0, 1, -1]


def test_a_caption_that_is_far_ahead_is_left_alone():
    assert shortfall(torch.tensor([-2.0, -12.0 - LEAD]), torch.zeros(2), torch.tensor([1.0, -1.0])) < 1e-4
