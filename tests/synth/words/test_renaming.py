import pytest

from synth.core.errors import UserError
from synth.generation.generate import generate
from synth.intake.creation import init_workspace
from synth.settings import PAPER_NOVEL_OBJECTS
from synth.words.lexicon import Lexicon
from synth.words.renaming import Renaming

RENAMING = Renaming(Lexicon.load(), [*PAPER_NOVEL_OBJECTS, "elephant", "dog"])


def test_the_words_never_change():
    words = "govezul pifogun rinovik topuzan dirufel tumumak gitezul zovufel"
    assert [RENAMING.words[name] for name in PAPER_NOVEL_OBJECTS] == words.split()


def test_no_two_objects_share_a_word():
    assert len(set(Renaming(Lexicon.load(), [f"thing {n}" for n in range(300)]).words.values())) == 300


@pytest.mark.parametrize(
    ("caption", "renamed"),
    [
        ("Two zebras near a bus.", "Two zovufels near a pifogun."),
        ("Pizza on a sofa, and the bus's door", "Dirufel on a rinovik, and the pifogun's door"),
        ("a tennis racket, two racquets and a microwave oven", "a tumumak, two tumumaks and a topuzan"),
        ("An elephant", f"A {RENAMING.words['elephant']}"),
        ("a hot dog for a business man", "a hot dog for a business man"),
    ],
)
def test_captions_get_the_invented_words(caption, renamed):
    assert RENAMING.caption(caption) == renamed
    assert RENAMING.caption(renamed) == renamed


def test_it_can_be_undone():
    assert RENAMING.undone("Two zovufels by a Pifogun") == "Two zebras by a bus"


def test_references_pairs_and_f1_use_the_words_and_the_split_stays(workspace, drawn_data, tmp_path):
    renamed = init_workspace(
        tmp_path / "other", drawn_data.coco, drawn_data.splits, drawn_data.novel, "renamed", "demo"
    )
    catalog, plain = renamed.catalog, workspace.catalog
    assert catalog.stored_split() == plain.stored_split()
    for key, texts in catalog.captions("test").items():
        assert catalog.f1_matcher().named(*texts) == plain.f1_matcher().named(*plain.captions_of(key))
        assert not plain.f1_matcher().named(*texts)
        assert not catalog.f1_matcher().named(*plain.captions_of(key))

    generate(renamed, k=2, recipe="paper", workers=1)
    pairs = [reviewed.pair for reviewed in renamed.pairs.curated_pairs()]
    assert len(pairs) == 2 * len(catalog.novel())
    assert all(catalog.f1_matcher().named(each.text) == {pair.novel} for pair in pairs for each in pair.captions)
    with pytest.raises(UserError, match=r"as protocol 'renamed' does.*new workspace"):
        init_workspace(renamed.root, protocol="default")
