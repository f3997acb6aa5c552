"""What a reviewer should know after changing a caption."""

from synth.review.browsing import PairDetail
from synth.words.lexicon import Lexicon
from synth.words.renaming import Renaming


def names_its_object(detail: PairDetail, key: str, lexicon: Lexicon) -> bool:
    """Whether the text names the object, by a real word or by the one that protocol `renamed` gives it."""
    novel = detail.pair.novel
    matcher = lexicon.matcher({novel: (*lexicon.forms(novel), *Renaming(lexicon, [novel]).forms(novel))})
    return any(matcher.named(caption.text) for caption, _ in detail.captions if caption.key == key)


def has_none_left(detail: PairDetail) -> bool:
    return all(status == "flagged" for _, status in detail.captions)
