from captioner.families.presets import settings_of, settings_without_workspace

SMALLER, LARGER = "HuggingFaceTB/SmolVLM-256M-Instruct", "HuggingFaceTB/SmolVLM-500M-Instruct"


def test_only_the_second_edition_tunes_the_larger_base(workspace):
    old, new = (settings_of(workspace.overridden({"preset": "small", "edition": n}), "vlm") for n in (1, 2))
    assert (old.vlm.model, old.step3.iterations, old.step3.rate) == (SMALLER, 80, 0.0003)
    assert (new.vlm.model, new.step3.iterations, new.step3.rate) == (LARGER, 50, 0.0003)


def test_captioning_without_a_workspace_uses_the_quicker_base():
    assert settings_without_workspace({}, "vlm").vlm.model == SMALLER
