from benchmarks.random_kills import kill_at_random


def test_a_few_kills_lose_nothing(tmp_path):
    """`benchmarks/random_kills.py` has a hundred, and also kills `captioner teach`."""
    kills = kill_at_random(tmp_path, 5, commands=("generate", "add", "features", "train", "caption"))
    assert list(kills.values()) == [1] * 5
