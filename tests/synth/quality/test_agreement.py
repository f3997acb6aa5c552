import shutil

import pytest

from synth.core.errors import UserError
from synth.generation.generate import generate
from synth.quality.agreement import score_pairs

pytestmark = pytest.mark.slow


def test_scoring_needs_pairs(workspace):
    with pytest.raises(UserError, match="synth generate"):
        score_pairs(workspace)


def test_a_picture_that_lacks_its_object_scores_worse_and_nothing_is_scored_twice(workspace):
    generate(workspace, "zebra", 3, "paper", workers=1)
    kept, spoiled, lost = (reviewed.pair for reviewed in workspace.pairs.pairs())
    shutil.copy(workspace.catalog.photo(spoiled.host_id).path, workspace.root / spoiled.image)
    (workspace.root / lost.image).unlink()
    workspace.pairs.accept([kept.id])

    result = score_pairs(workspace)
    after = list(workspace.pairs.pairs())
    assert (result.scored, len(result.unreadable)) == (2, 1)
    assert after[1].pair.noise > max(0.5, after[0].pair.noise, spoiled.noise)
    assert (after[0].status, after[2].pair) == ("accepted", lost)

    generate(workspace, "zebra", 2, "paper", workers=1)
    assert score_pairs(workspace).already_scored == 2
    assert list(workspace.pairs.pairs()) == after[:2]
