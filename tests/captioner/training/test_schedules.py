from collections import Counter

import pytest

from captioner.families.presets import settings_of
from captioner.families.registry import FAMILIES, family_named
from captioner.training.mixture import Mixture
from captioner.training.runs import Validation
from captioner.training.schedules import learning_rate_at
from captioner.training.selection import chosen, contenders
from synth.core.errors import UserError
from synth.settings import CAPTIONER_TABLES
from synth.settings import Settings as SynthSettings


@pytest.mark.parametrize(
    ("scores", "winner"),
    [
        ([(90, 50), (92, 40)], 1),
        ([(92, 40), (91, 50)], 1),
        ([(92, 40), (90.9, 80)], 0),
        ([(92, 40), (91.2, 50), (90.4, 60)], 1),  # drops do not add up
        ([(91, 70), (91.8, 60), (92.5, 50)], 1),  # a later peak puts the first out of reach
        ([(0, 0), (0, 0)], 1),
    ],
)
def test_the_checkpoint_rule(scores, winner):
    validations = [Validation(iteration=n, cider=c, f1=f1) for n, (c, f1) in enumerate(scores, 1)]
    assert chosen(validations) == validations[winner]


@pytest.mark.parametrize(
    ("scores", "winner"),
    [
        ([(93, 0)], 0),
        ([(93, 0), (91, 50)], 1),
        ([(117, 56), (115, 53)], 0),
        ([(117, 56), (107, 75)], 0),
        ([(117, 56), (107, 77)], 1),
        ([(100, 60), (100.5, 59)], 0),
        ([(100, 0), (90, 15), (89.5, 40), (80, 90)], 2),
    ],
)
def test_the_start_gives_way_to_two_points_of_f1_for_each_of_cider(scores, winner):
    validations = [Validation(iteration=n, cider=c, f1=f1) for n, (c, f1) in enumerate(scores)]
    assert chosen(validations).iteration == winner
    for seen in range(winner + 1, len(scores) + 1) if winner else ():
        assert validations[winner] in contenders(validations[:seen])  # so its checkpoint is never deleted


def test_a_mixture_keeps_its_share_and_uses_examples_evenly():
    mixture = Mixture(range(30), "abcde", 0.25, 10, [0])
    batches = [mixture[iteration] for iteration in range(8)]
    assert Counter(item for batch in batches for item in batch) == dict.fromkeys(range(30), 2) | dict.fromkeys(
        "abcde", 4
    )
    assert Mixture(range(30), "abcde", 0.25, 10, [0])[5] == batches[5] != Mixture(range(30), "abcde", 0.25, 10, [1])[5]


@pytest.mark.parametrize(
    ("variant", "length", "rates"),
    [("sol1", 6000, [0.002, 0.0016]), ("sol2", 8000, [0.003, 0.0018]), ("xe", 15000, [0.0025, 0.00125])],
)
def test_preset_paper_has_the_papers_schedules(workspace, overridden, variant, length, rates):
    step3 = settings_of(overridden(workspace, preset="paper", step3={"variant": variant})).step3
    assert (step3.rounds, step3.iterations) == (4, length)
    assert [learning_rate_at(step3, 0, n) for n in (0, length, length // 2)] == pytest.approx([*rates, rates[0] / 2])


def test_a_misspelt_setting_gets_the_nearest(workspace, overridden):
    with pytest.raises(UserError, match=r"'step3\.alpa' is not a setting\. Did you mean 'step3\.alpha'"):
        settings_of(overridden(workspace, step3={"alpa": 2}))


def test_synth_knows_which_tables_are_the_captioners():
    tables = {table for name in FAMILIES for table in family_named(name).schema.model_fields}
    assert set(CAPTIONER_TABLES) == tables - set(SynthSettings.model_fields)
