import pytest

from synth.core.atomic import write_json
from synth.core.errors import UserError
from synth.review.results import Comparison, evaluated_steps


def test_hits_misses_and_false_mentions(workspace):
    novel = workspace.catalog.novel()[0]
    references = workspace.catalog.captions("test")
    showing = {photo for photo, captions in references.items() if novel in " ".join(captions).lower()}
    assert 0 < len(showing) < len(references)
    for step, caption in (("step1", "a thing"), ("step2", f"A {novel.upper()}!")):
        entries = [{"image_id": str(photo), "caption": caption} for photo in references]
        write_json(workspace.root / "runs" / "main" / step / "predictions-test.json", entries)

    steps = evaluated_steps(workspace.root, "test")
    assert (list(steps), evaluated_steps(workspace.root, "val")) == (["main:step1", "main:step2"], {})
    comparison, paths = Comparison(workspace.catalog, "test"), list(steps.values())

    def photos(paths, outcome):
        return {row.photo_id for row in comparison.rows(paths, novel, outcome)}

    assert photos(paths, "hit") == photos(paths[:1], "miss") == photos(paths[:1], None) == showing
    assert photos(paths, "false mention") == set(references) - showing
    assert photos(paths, "miss") == set()
    assert comparison.tallies(paths, novel) == [
        {"miss": len(showing)},
        {"hit": len(showing), "false mention": len(references) - len(showing)},
    ]


@pytest.mark.parametrize("content", [{"annotations": []}, [{"image_id": 1}], ["a caption"]])
def test_a_file_that_is_not_predictions_is_named(workspace, content):
    write_json(path := workspace.root / "predictions-test.json", content)
    with pytest.raises(UserError, match=r"predictions-test\.json is not a list"):
        Comparison(workspace.catalog, "test").rows([path])
