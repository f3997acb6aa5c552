"""Recipe `paper`: swap the noun in the same number, and drop colours and the modifiers just before the noun."""

from synth.rewriting import grammar as g
from synth.rewriting.grammar import at
from synth.rewriting.outcome import MANY, Refusal, Rewrite
from synth.rewriting.sentence import Sentence
from synth.rewriting.swap import Swap

MOST_MODIFIERS = 2


def rewrite_simply(sentence: Sentence, swap: Swap) -> Rewrite:
    """Raises `Refusal` if the caption does not name the candidate."""
    old, new = swap.old.entry, swap.new.entry
    if not swap.old.forms.spans(sentence):
        raise Refusal("not-named", f"the caption does not name the {old.name}")
    _drop_colours(sentence, swap)
    several, limit = False, len(sentence.words)
    for name in reversed(swap.old.forms.spans(sentence)):
        if name.stop > limit:
            continue
        plural = sentence.quote(name) in old.plurals
        limit = name.start
        while name.start - limit < MOST_MODIFIERS and _is_modifier(at(sentence.words, limit - 1)):
            limit -= 1
        sentence.replace(limit, name.stop, (new.plural if plural else new.singular).split())
        several |= plural
    return Rewrite(str(sentence), count=(2, MANY) if several else (1, 1))


def _drop_colours(sentence: Sentence, swap: Swap) -> None:
    """Drop each run of colours, such as "red, white and blue", unless it is a part of the candidate's name."""
    words = sentence.words
    named = {index for name in swap.old.forms.spans(sentence) for index in name}
    end = len(words)
    while end > 0:
        start = end
        while at(words, start - 1) in g.COLOURS and start - 1 not in named:
            start -= 1
            if at(words, start - 1) in ("and", ",") and at(words, start - 2) in g.COLOURS:
                start -= 1
        if start < end:
            sentence.replace(start, end)
        end = start - 1


def _is_modifier(word: str) -> bool:
    acts = g.ends_like_plural(word) or (g.is_gerund(word) and word not in g.MODIFIERS_LIKE_VERBS)
    return g.is_content(word) and not acts and word not in g.FEW and word not in g.MANY
