import numpy as np
import pytest
import torch

from captioner.decoding.search import beam_search
from captioner.families.updown.network import UpDown
from captioner.families.updown.settings import ModelSettings
from captioner.families.updown.vocabulary import RESERVED, Vocabulary
from captioner.features.encoder import RegionBatch
from captioner.features.store import FeatureTable
from captioner.settings import TrainSettings
from captioner.training.mixture import Mixture
from captioner.training.objectives import SelfCritical
from captioner.training.reward import Reward, Target
from captioner.training.update import new_optimizer, update
from synth.words.naming import NameMatcher

pytestmark = pytest.mark.slow
ZEBRA, BUS = 7, 8
WORDS = Vocabulary([*RESERVED, "red", "green", "hot", "dog", "on", "zebra", "bus"])
NOVEL = NameMatcher({name: [name] for name in ("zebra", "bus", "hot dog")})
PHOTOS = FeatureTable([np.eye(4, dtype=np.float16) * 3], np.array([(0, row, 1) for row in range(4)]))


def train_toy(targets, alpha):
    torch.manual_seed(0)
    network = UpDown(ModelSettings(hidden=24, attention=4), 4, torch.eye(9) * 3)
    reward = Reward(targets, targets, NOVEL, alpha)
    objective = SelfCritical(PHOTOS, targets, Mixture(range(4), [], None, 4, [0]), reward, WORDS, 4, 16, 1)
    optimizer = new_optimizer(network, TrainSettings(optimizer="adamw", weight_decay=0, save_every=1))
    rewards = [update(network, optimizer, objective, objective.batch(n), 0.01, 5)["reward"] for n in range(100)]
    return rewards, beam_search(network, RegionBatch.of([PHOTOS[row] for row in range(4)]), 1, 4)


def test_the_policy_gradient_raises_the_reward():
    targets = [Target(row, [WORDS.text([2 + row, 6])]) for row in range(4)]
    rewards, captions = train_toy(targets, alpha=0)
    assert np.mean(rewards[-10:]) > 3 * np.mean(rewards[:10])
    assert all(2 + row in caption for row, caption in enumerate(captions))


def test_the_f1_term_alone_teaches_a_label():
    # All photos have the same reference, so every n-gram weighs nothing and CIDEr is zero throughout.
    labels = [{"zebra"}, {"bus"}, set(), set()]
    targets = [Target(row, ["red"], frozenset(names)) for row, names in enumerate(labels)]
    assert set(train_toy(targets, alpha=0)[0]) == {0}
    _, captions = train_toy(targets, alpha=1)
    assert [{ZEBRA, BUS} & set(caption) for caption in captions] == [{ZEBRA}, {BUS}, set(), set()]


@pytest.mark.parametrize(
    ("labels", "present", "caption", "term"),
    [
        ({"zebra"}, (), [2, ZEBRA], 1),
        ({"zebra"}, (), [ZEBRA, ZEBRA], 1),
        ({"zebra"}, (), [2, 3], -1),
        ({"zebra"}, (), [BUS, ZEBRA], 0),
        ({"zebra", "bus"}, (), [2, BUS], 0),
        ({"hot dog"}, (), [4, 5], 1),
        ({"hot dog"}, (), [5, 4], -1),
        ((), (), [2, 3], 0),
        ((), (), [2, BUS], -1),
        ((), {"bus"}, [2, BUS], 0),
    ],
)
def test_the_naming_term(labels, present, caption, term):
    targets = [Target(0, ["red"], frozenset(labels), frozenset(present))]
    reward = Reward(targets, targets, NOVEL, alpha=2)
    assert reward(np.array([0]), [WORDS.text(caption)]).tolist() == [2 * term]


def test_the_end_is_scored_and_only_sol2_strips_bad_endings():
    targets = [Target(0, ["A red dog."]), Target(1, ["bus on"]), Target(2, ["bus dog on"])]
    photos, captions = np.zeros(2, dtype=int), ["a red dog", "a red dog on on"]
    plain = Reward(targets, targets, NOVEL, 0)(photos, captions)
    assert plain[0] == pytest.approx(10)  # without the end there would be no 4-gram, and 7.5 at most
    assert plain[1] < 6
    assert Reward(targets, targets, NOVEL, 0, bad_endings={"on"})(photos, captions) == pytest.approx([10, 10])
