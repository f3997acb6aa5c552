import pytest

from synth.review.browsing import Browser, PairFilter
from synth.review.changes import marked_changes


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (PairFilter(), "cba"),
        (PairFilter(novel="zebra"), "c"),
        (PairFilter(candidate="cow"), ""),
        (PairFilter(status="unreviewed"), "ca"),
        (PairFilter(reason="bad-paste"), "b"),
        (PairFilter(noise=(0.1, 0.5)), "ba"),
        (PairFilter(words="CAFE, pizza"), "a"),
        (PairFilter(words="caf"), ""),
        (PairFilter(words="' OR 1=1 --"), ""),
    ],
)
def test_filters(make_store, make_pair, wanted, expected):
    store = make_store(
        [
            make_pair("a", noise=0.1, captions=["A pizza in a café."]),
            make_pair("b", noise=0.5),
            make_pair("c", noise=1.0, novel="zebra"),
        ]
    )
    store.flag(["b"], "bad-paste")
    assert "".join(entry.pair.id for entry in Browser(store).page(wanted).pairs) == expected
    assert sorted(Browser(store).ids(wanted)) == sorted(expected)


def test_pages_cover_every_pair_once_and_end_at_the_last(make_store, make_pair):
    browser = Browser(make_store(make_pair(f"{number:02}") for number in range(50)))
    pages = [browser.page(PairFilter(), number) for number in (-1, 2, 99)]
    assert [(page.number, page.pages, page.matching) for page in pages] == [(1, 3, 50), (2, 3, 50), (3, 3, 50)]
    assert [int(entry.pair.id) for page in pages for entry in page.pairs] == list(range(50))


def test_search_reads_the_edit_and_shows_the_caption_that_matched(store, make_pair):
    store.verdicts.edit_caption("b", make_pair("b").captions[1].key, "A steaming pizza.")
    (found,) = Browser(store).page(PairFilter(words="steaming")).pairs
    assert found.caption_with("steaming") == "A steaming pizza."
    assert "b" not in Browser(store).ids(PairFilter(words="cuts"))


def test_only_changed_words_are_marked():
    before, after = marked_changes(
        "A blue plate holding a frosted cake and knife.", "a plate holding a pizza and knife"
    )
    assert [word.text for word in before if word.changed] == ["blue", "frosted", "cake"]
    assert [word.text for word in after if word.changed] == ["pizza"]
