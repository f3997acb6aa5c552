"""A host's captions, rewritten and judged."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from synth.generation.records import Refusals
from synth.pairs.records import PairCaption, Signal
from synth.quality.claims import ClaimChecker, Relations
from synth.rewriting.rewriter import Rewriter
from synth.words.renaming import Renaming


@dataclass(frozen=True, slots=True)
class HostCaption:
    pair: PairCaption
    count: tuple[int, int] | None  # the least and most novel objects that it allows
    named: frozenset[str]  # the other classes in the photo that it names
    relations: Relations
    signals: tuple[Signal, ...]

    def allows(self, number: int) -> bool:
        return self.count is None or self.count[0] <= number <= self.count[1]


@dataclass(frozen=True)
class CaptionWriter:
    rewriter: Rewriter
    claims: ClaimChecker
    renaming: Renaming  # applied last, since the judging needs the real name

    def rewritten(
        self, sources: Sequence[str], candidate: str, novel: str, classes: Collection[str], refusals: Refusals
    ) -> list[HostCaption]:
        captions: dict[str, HostCaption] = {}
        for source in sources:
            rewrite = self.rewriter.rewrite(source, candidate, novel)
            if (text := rewrite.caption) is None:
                refusals.captions[rewrite.code or "other"] += 1
                continue
            pair = PairCaption(source, self.renaming.caption(text))
            captions[pair.key] = HostCaption(
                pair,
                rewrite.count,
                frozenset(name for name in classes if name != novel and self.rewriter.mentions(text, name)),
                self.claims.relations(text, novel),
                (*self.rewriter.signals(source, text, candidate, novel), *self.claims.signals(text, novel)),
            )
        return list(captions.values())
