"""A caption as tokens that can be edited, and written out again with its own spelling and capitals."""

from collections.abc import Sequence

from synth.rewriting.grammar import ARTICLES, at
from synth.words.english import article_for
from synth.words.naming import Words
from synth.words.tokens import one_line


class Sentence(Words):
    def __init__(self, caption: str) -> None:
        super().__init__(caption)
        line = one_line(caption)
        self._shouts = line.isupper()
        self._capitalised = line[:1].isupper()

    def joined(self, index: int) -> bool:
        """Whether a hyphen ties this token to the one before it."""
        return at(self.gaps, index) == "-"

    def replace(self, start: int, end: int, words: Sequence[str] = ()) -> None:
        """Put words in place of a span, and make an article before it agree with what now follows."""
        gaps = [" "] * len(words)
        if words and start < end:
            gaps[0] = self.gaps[start]
        elif at(self.words, end).isalnum() and start < end:
            self.gaps[end] = self.gaps[start] or " "
        elif start == end == 0 and self.gaps:
            self.gaps[0] = " "
        self.gaps[start:end] = gaps
        self.texts[start:end] = self.words[start:end] = list(words)
        if at(self.words, start - 1) in ARTICLES and start < len(self.words):
            article = article_for(self.words[start])
            self.words[start - 1] = article
            self.texts[start - 1] = self.texts[start - 1][0] + article[1:]

    def quote(self, span: range) -> str:
        return " ".join(self.words[span.start : span.stop]).replace(" '", "'")

    def __str__(self) -> str:
        text = "".join(gap + text for gap, text in zip(self.gaps, self.texts, strict=True)).strip()
        return text.upper() if self._shouts else text[:1].upper() + text[1:] if self._capitalised else text
