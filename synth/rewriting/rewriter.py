"""The one entry point for rewriting captions, under either recipe."""

from typing import TYPE_CHECKING, Self

from synth.core.errors import UserError
from synth.pairs.records import Signal
from synth.rewriting.clean import rewrite_cleanly
from synth.rewriting.mentions import Role, find_mentions
from synth.rewriting.outcome import Refusal, Rewrite
from synth.rewriting.paper import rewrite_simply
from synth.rewriting.sentence import Sentence
from synth.rewriting.signals import caption_signals
from synth.rewriting.swap import Names, Swap
from synth.settings import Recipe
from synth.words.lexicon import Lexicon
from synth.workspace import Workspace

if TYPE_CHECKING:
    from synth.rewriting.learned import LearnedContext

MAX_CAPTION_CHARACTERS = 1000


class Rewriter:
    """Rewrites captions so that they name a novel object in place of a candidate.

    >>> Rewriter(Lexicon.load(), "clean").rewrite("A cat asleep in an old armchair.", "chair", "couch").caption
    'A cat asleep on a couch.'
    """

    def __init__(self, lexicon: Lexicon, recipe: Recipe, context: "LearnedContext | None" = None) -> None:
        self.lexicon = lexicon
        self.recipe = recipe
        self.context = context
        self._names: dict[str, Names] = {}
        self._swaps: dict[tuple[str, str], Swap] = {}

    @classmethod
    def for_workspace(cls, workspace: Workspace, recipe: Recipe) -> Self:
        """Also use what the workspace's paired captions teach. Recipe `paper` uses that for its signals only."""
        from synth.rewriting.learned import LearnedContext

        context = LearnedContext.cached(workspace.catalog.captions("paired"), workspace.root / "cache")
        return cls(workspace.lexicon, recipe, context)

    def rewrite(self, caption: str, candidate: str, novel: str) -> Rewrite:
        swap = self._swap(candidate, novel)
        if len(caption) > MAX_CAPTION_CHARACTERS:
            return Rewrite(None, f"the caption is over {MAX_CAPTION_CHARACTERS:,} characters long", "too-long")
        try:
            return (rewrite_cleanly if self.recipe == "clean" else rewrite_simply)(Sentence(caption), swap)
        except Refusal as refusal:
            return Rewrite(None, refusal.reason, refusal.code)

    def mentions(self, caption: str, name: str) -> bool:
        """Whether the caption names the object, by any synonym. A "hot dog" does not name a dog."""
        names = self._names_of(name)
        if not names.all.may_occur(caption):
            return False
        return any(mention.role is not Role.OTHER_SENSE for mention in find_mentions(Sentence(caption), names))

    def signals(self, source: str, rewritten: str, candidate: str, novel: str) -> list[Signal]:
        """Reasons to think that a rewritten caption is noisy, the strongest first."""
        return caption_signals(Sentence(source), Sentence(rewritten), self._swap(candidate, novel))

    def _names_of(self, name: str) -> Names:
        if name not in self._names:
            entry = self.lexicon.entry(name)
            if not entry.name:
                raise UserError(f"'{name}' cannot name an object. Give a name with a letter or a digit.")
            self._names[name] = Names(self.lexicon, name)
        return self._names[name]

    def _swap(self, candidate: str, novel: str) -> Swap:
        if (candidate, novel) not in self._swaps:
            old, new = self._names_of(candidate), self._names_of(novel)
            if old.entry.name == new.entry.name:
                raise UserError(f"'{candidate}' and '{novel}' are the same object. Choose another candidate.")
            peers = [self.lexicon.entry(name) for name in (*new.entry.candidates, *old.entry.candidates)]
            others = [peer for peer in peers if peer.name != old.entry.name]
            learned = self.context.belonging_to(old.entry, others) if self.context else ()
            self._swaps[candidate, novel] = Swap(old, new, learned)
        return self._swaps[candidate, novel]
