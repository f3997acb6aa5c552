import torch
from safetensors.torch import load_file

from captioner.training import selection
from captioner.training.steps import train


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
