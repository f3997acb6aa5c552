"""The post-processing of `sol2`: a caption does not end on a word that promises more."""

from collections.abc import Collection, Sequence

from captioner.words.vocabulary import Vocabulary

BAD_ENDINGS = ("with", "in", "on", "of", "a", "at", "to", "for", "an", "this", "his", "her", "that", "the")


def bad_ending_ids(vocabulary: Vocabulary) -> frozenset[int]:
    return frozenset(vocabulary.encode(word for word in BAD_ENDINGS if word in vocabulary))


def stripped(caption: Sequence[int], bad_endings: Collection[int]) -> list[int]:
    length = len(caption)
    while length and caption[length - 1] in bad_endings:
        length -= 1
    return list(caption[:length])
