"""What `captioner train` says of its work, before and soon after it starts."""

import re
from collections import Counter
from types import SimpleNamespace

import pytest

import captioner
from captioner.training import forecast
from captioner.training.forecast import Pace, in_words
from synth import listening


@pytest.mark.slow
def test_the_plan_comes_first_and_the_estimate_holds(trained, monkeypatch):
    """By a clock on which each kind of work has a fixed cost."""
    workspace = trained.overridden({"features": {"grid": 1}})
    seconds = {"Extracting features": 1, "Validating": 1, "step1": 16, "step2": 16, "step3-sol2": 32}
    seconds |= {"Pseudo-labels with constraints": 2, "Pseudo-labels without constraints": 1}
    now, done, totals, notes = [0], {}, Counter(), []
    monkeypatch.setattr(forecast, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def hear(event):
        task = event.text.partition(",")[0]
        if event.kind == "note":
            notes.append((now[0], event.text))
        elif event.kind == "advance":
            now[0] += seconds.get(task, 0) * (event.done - done[task])
            totals[task] += event.done - done[task]
        done[task] = event.done

    with listening(hear):
        captioner.train(workspace, run="new", device="cpu")
    [(said_at, plan)] = [note for note in notes if note[1].startswith("Training the family updown on cpu")]
    assert said_at == 0 and f"encode up to {totals['Extracting features']} photos" in plan
    assert all(f"{step}: at most {totals[step]} updates" in plan for step in ("step1", "step2", "step3-sol2"))
    assert any(text.startswith("Encoding will take about") and at < 30 for at, text in notes)
    [(at, estimate)] = [note for note in notes if note[1].startswith("At this speed")]
    assert at < now[0] / 5
    assert int(re.search(r"(\d+) minutes", estimate)[1]) == pytest.approx((now[0] - at) / 60, abs=2.5)

    notes.clear()
    with listening(hear):
        captioner.train(workspace, run="new", device="cpu")
    assert all("is up to date" in text for _, text in notes)


def test_work_that_has_not_run_is_guessed_from_its_cost_until_it_has():
    pace = Pace({"encode": 1, "scst": 3})
    pace.add("encode", 8, 100)
    assert pace.seconds_for_each() == {}
    pace.add("encode", 8, 16)
    assert pace.seconds_for_each() == {"encode": 2, "scst": 6}
    for _ in range(2):
        pace.add("scst", 4, 40)
    assert pace.seconds_for_each() == {"encode": 2, "scst": 10}


def test_a_time_is_no_more_exact_than_it_is_known():
    words = [in_words(seconds).removeprefix("about ") for seconds in (5, 400, 4680, 9000, 200_000)]
    assert words == ["1 minute", "7 minutes", "80 minutes", "2.5 hours", "56 hours"]
