"""The one entry point for rewriting captions, under either recipe."""

from typing import Self

from synth.pairs.records import Signal
from synth.rewriting.outcome import Rewrite
from synth.rewriting.paper import rewrite_simply
from synth.settings import Recipe
from synth.words.lexicon import Lexicon
from synth.words.tokens import names_any, one_line, plain_words
from synth.workspace import Workspace

__all__ = ["Rewrite", "Rewriter"]


class Rewriter:
    def __init__(self, lexicon: Lexicon, recipe: Recipe, context: None = None) -> None:
        self.lexicon = lexicon
        self.recipe = recipe
        self.context = context

    @classmethod
    def for_workspace(cls, workspace: Workspace, recipe: Recipe) -> Self:
        return cls(workspace.lexicon, recipe)

    def rewrite(self, caption: str, candidate: str, novel: str) -> Rewrite:
        return rewrite_simply(one_line(caption), self.lexicon.entry(candidate), self.lexicon.entry(novel))

    def mentions(self, caption: str, name: str) -> bool:
        entry = self.lexicon.entry(name)
        return names_any(plain_words(caption), entry.forms + entry.synonyms)

    def signals(self, source: str, rewritten: str, candidate: str, novel: str) -> list[Signal]:
        if self.mentions(rewritten, candidate):
            return [Signal("leftover", f"still names the {candidate}", 0.9)]
        return []
