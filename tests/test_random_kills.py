import pytest

from benchmarks.random_kills import kill_at_random


@pytest.mark.slow
def test_a_few_kills_lose_nothing(tmp_path):
    """`benchmarks/random_kills.py` has a hundred, over three more commands."""
    kills = kill_at_random(tmp_path, 3, commands=("generate", "add", "features"))
    assert list(kills.values()) == [1] * 3
