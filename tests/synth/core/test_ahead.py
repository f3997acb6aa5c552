import threading

import pytest
import torch

from synth.core.ahead import ahead


def test_the_next_items_are_worked_on_at_once_while_the_caller_holds_the_first():
    started, together = [], threading.Barrier(3, timeout=30)

    def work(item):
        started.append(item)
        if item in (1, 2):
            together.wait()
        return -item

    results = ahead(work, range(6), lambda: 2)
    assert next(results) == 0
    together.wait()
    assert sorted(started) == [0, 1, 2]
    assert list(results) == [-1, -2, -3, -4, -5]


def test_an_error_arrives_in_its_place_and_torch_keeps_its_threads():
    threads, results = torch.get_num_threads(), ahead(lambda item: 1 / item, [1, 0, 2], lambda: 2)
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert torch.get_num_threads() == threads
