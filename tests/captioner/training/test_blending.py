import pytest
import torch
from safetensors.torch import load_file

from captioner.training import loop, selection
from captioner.training.runs import Validation
from captioner.training.steps import train

pytestmark = pytest.mark.slow


def weights(folder):
    return load_file(folder / "model.safetensors")


def step3(workspace, run, blend):
    settings = {"step3": {"blend": blend, "rounds": 1, "validations": 2}}
    return weights(train(workspace.overridden(settings), "step3", run=run, start_from="default:step2", device="cpu"))


def test_a_checkpoint_lies_towards_step_one_and_training_does_not(trained, monkeypatch):
    monkeypatch.setattr(selection, "CIDER_TOLERANCE", float("inf"))
    monkeypatch.setattr(selection, "chosen", lambda validations: validations[-1])
    first = weights(trained.root / "runs/default/step1/model")
    plain, mixed = step3(trained, "plain", 0), step3(trained, "mixed", 0.25)
    assert not torch.equal(plain["output.weight"], first["output.weight"])
    for name in plain:
        torch.testing.assert_close(mixed[name], 0.75 * plain[name] + 0.25 * first[name])


def test_a_step_one_that_was_trained_again_is_not_mixed_in(trained):
    train(trained.overridden({"train": {"seed": 5}}), "step1", device="cpu", restart=True)
    plain, mixed = step3(trained, "plain", 0), step3(trained, "mixed", 0.25)
    assert all(torch.equal(plain[name], mixed[name]) for name in plain)


def test_a_checkpoint_is_smoothed_with_the_one_before_even_a_poor_one_and_after_a_stop(trained, monkeypatch):
    seen, stops = {}, [KeyboardInterrupt]

    def validate(step, model, corpus, iteration):
        place = sorted({*seen, iteration}).index(iteration)
        if place == 2 and settings["smoothing"] and stops:
            raise stops.pop()
        seen[iteration] = model.network.output.weight.detach().clone()
        return Validation(iteration=iteration, cider=[50, 0, 90][place], f1=0)

    def run(name):
        workspace = trained.overridden({"step3": settings})
        return weights(train(workspace, "step3", run=name, start_from="default:step2", device="cpu"))

    monkeypatch.setattr(loop, "validate", validate)
    settings = {"blend": 0.3, "rounds": 3, "validations": 1, "smoothing": 0}
    run("plain")
    first, second, third = seen.values()
    settings["smoothing"] = 0.25
    with pytest.raises(KeyboardInterrupt):
        run("smooth")
    expected = third.lerp(second.lerp(first, 0.25), 0.25)
    assert not torch.allclose(expected, third)
    torch.testing.assert_close(run("smooth")["output.weight"], expected)
