"""Which donors and hosts one object has, and the plans that they make, by the set's recipe."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from PIL import Image

from synth.data.additions import Additions
from synth.data.catalog import Catalog
from synth.data.photos import read_photo
from synth.data.records import Photo, PhotoId
from synth.generation.clean_donors import best_few, outlined
from synth.generation.clean_placement import CleanPlacer
from synth.generation.donors import MOST_SHORTLISTED, as_rectangle, find_donors, shortlisted, trusted
from synth.generation.filling import Filling
from synth.generation.gripping import gripped
from synth.generation.host_captions import CaptionWriter
from synth.generation.hosts import HostFinder
from synth.generation.licenses import forbids_derivatives
from synth.generation.outlining import Outliner
from synth.generation.placement import PaperPlacer, Placer
from synth.generation.planner import Planner
from synth.generation.records import PaintOptions, Plan, Refusals, Round
from synth.generation.reports import Member, Supply, build_report
from synth.generation.scales import Scales
from synth.generation.scenes import bearer_of
from synth.pairs.records import Pair
from synth.pairs.rows import PairRow, row_of
from synth.pairs.standing import PAIR_JSON
from synth.quality.claims import ClaimChecker
from synth.quality.donor_classifier import DonorClassifier, score_cutouts, score_rectangles
from synth.quality.judge import Judge, expected_noise
from synth.quality.noise import noise_of
from synth.quality.records import Donor
from synth.rewriting.rewriter import Rewriter
from synth.settings import GenerateSettings
from synth.vision.matching import Matcher

LEEWAY_FOR_ADDED = 0.15  # on the noise limit
# Judging is slow, so a host or donor is given up once the judge has refused this many of its pairs.
MOST_FAILURES_FIRST_ROUND, MOST_FAILURES_SECOND_ROUND = 2, 8


@dataclass
class Supplier:
    catalog: Catalog
    rewriter: Rewriter
    settings: GenerateSettings
    device: str | None
    _failures: Counter[Hashable] = field(default_factory=Counter, init=False)

    def supply(self, filling: Filling) -> dict[str, Any]:
        """Bring the object to its K, and return its report."""
        return self._for_object(filling.novel)._supply(filling)

    def plans_of(self, novel: str, pairs: Sequence[Pair]) -> Iterator[Plan]:
        """The plans that these stored pairs were painted from, as far as the data still gives them."""
        own, refusals = self._for_object(novel), Refusals()
        donors = own._donors(novel, refusals, {}, only_best=True)
        finder = HostFinder(self.catalog, own._writer, self.settings.recipe, novel, self._licensed, donors, refusals)
        if not {key for pair in pairs for key in Member.of(pair).donors} <= {donor.key for donor in donors}:
            donors = own._with_other_donors(donors, novel, refusals, {})
        planner = own._planner(novel, donors, Round(1.0), refusals)
        indexes = {donor.key: index for index, donor in enumerate(donors)}
        for pair in pairs:
            chosen = [indexes[key] for key in Member.of(pair).donors if key in indexes]
            if self.catalog.part_of(pair.host_id) != "paired" or len(chosen) < len(pair.pastes):
                continue
            host = finder.host(self.catalog.photo(pair.host_id), pair.candidate)
            if isinstance(host, str) or [slot.rect for slot in host.slots] != [each.replaced for each in pair.pastes]:
                continue
            plan, placed = own._prepared(planner.plan(host, chosen)), tuple(each.placed for each in pair.pastes)
            # Sizes are learned from the data, which may have grown. A turn suits only the size that it was found for.
            if plan.placed == placed or not (plan.options and plan.options.turn):
                yield replace(plan, placed=placed)

    def _for_object(self, novel: str) -> "Supplier":
        if self.settings.recipe == "paper" or novel not in self.catalog.added():
            return self
        # The user has few donors, and the judge may not know their word.
        changes = {"judge_model": "none", "max_noise": round(self.settings.max_noise + LEEWAY_FOR_ADDED, 2)}
        return replace(self, settings=self.settings.model_copy(update=changes))

    def _supply(self, filling: Filling) -> dict[str, Any]:
        catalog, settings, novel, refusals = self.catalog, self.settings, filling.novel, filling.refusals
        entry, clean = catalog.lexicon.entry(novel), settings.recipe == "clean"
        more = entry.more_candidates if clean and settings.more_candidates else ()
        candidates = [name for name in dict.fromkeys((*entry.candidates, *more)) if name != novel]
        candidates = candidates or catalog.hierarchy.relatives(novel, self._paired_classes)
        donors = self._donors(novel, refusals, filling.unreadable, only_best=True)
        finder = HostFinder(catalog, self._writer, settings.recipe, novel, self._licensed, donors, refusals)
        planner = self._planner(novel, donors, Round(settings.max_noise if clean else 1.0), refusals)
        hosts = finder.find(candidates, show_progress=True)

        def first_round() -> Iterator[Plan]:
            yield from planner.plans(hosts)
            if clean and settings.more_candidates and novel in catalog.sources.novel:
                reserve = [name for name in self._reserve_candidates(novel) if name not in candidates]
                hosts.extend(more_hosts := finder.find(reserve, show_progress=False))
                yield from planner.plans(more_hosts)

        def plans() -> Iterator[Plan]:
            offered = set()
            for plan in first_round():
                offered.add(plan.id)
                yield plan
            if clean and filling.must_reach_k:
                refusals.donors.clear()  # the second round counts these two again
                del refusals.hosts["no-good-paste"]
                donors[:] = self._with_other_donors(donors, novel, refusals, filling.unreadable)
                limit = round(settings.max_noise + settings.extra_noise, 4)
                second = Round(limit, expected_noise if self._judge else noise_of, is_first=False)
                for plan in self._planner(novel, donors, second, refusals).plans(hosts):
                    if plan.id not in offered:
                        yield replace(plan, rank=len(offered) + plan.rank)

        filling.fill(self._not_given_up(plans(), refusals), self._prepared, self._judged)
        report = build_report(
            novel,
            filling.k,
            [*filling.members.values(), *filling.kept.values()],
            filling.flagged,
            max(0, filling.missing),
            Supply(candidates, len(hosts) - refusals.hosts["no-good-paste"], len(donors)),
            refusals,
            list(filling.unreadable.values()),
        )
        return report | {"k_given": filling.must_reach_k, "replaced": filling.replaced}

    def _donors(self, novel: str, refusals: Refusals, unreadable: dict[PhotoId, str], only_best: bool) -> list[Donor]:
        catalog, settings = self.catalog, self.settings
        donors = find_donors(catalog, novel, self._licensed, refusals)
        if settings.recipe == "paper":
            donors = list(map(as_rectangle, donors))
            if settings.donor_model != "none":
                # The classifier changes only the scores here, so an unreadable donor stays until a pair needs it.
                seen = self._viewer.classify(donors[:MOST_SHORTLISTED], novel, {}, rectangles=True)
                donors = score_rectangles(donors, seen, novel)
        else:
            donors = shortlisted(donors, refusals)
            if only_best and (self._outliner.has_model or self._judge):
                donors = best_few(donors, refusals)
            donors = outlined(catalog, novel, donors, self._outliner)
            if settings.donor_model != "none":
                donors = score_cutouts(self._viewer.classify(donors, novel, unreadable), novel)
        if self._judge:
            donors = self._judge.donors(donors, novel)
        if novel in catalog.added():
            own = Additions(catalog.root).scores(novel)
            donors = [trusted(donor) if donor.photo.id in own else donor for donor in donors]
        return donors

    def _with_other_donors(
        self, best: list[Donor], novel: str, refusals: Refusals, unreadable: dict[PhotoId, str]
    ) -> list[Donor]:
        """Donors are scored against one another, so the best keep the scores that they had among themselves."""
        known, every = {donor.key for donor in best}, self._donors(novel, refusals, unreadable, only_best=False)
        return [*best, *(donor for donor in every if donor.key not in known)]

    def _planner(self, novel: str, donors: list[Donor], round_: Round, refusals: Refusals) -> Planner:
        placer: Placer = PaperPlacer(donors)
        if self.settings.recipe == "clean":
            swung = "swung" in self.catalog.lexicon.entry(novel).groups
            placer = CleanPlacer(novel, donors, round_, self._scales, swung)
        return Planner(self.settings, novel, donors, placer, round_, refusals)

    def _not_given_up(self, plans: Iterator[Plan], refusals: Refusals) -> Iterator[Plan]:
        """Skip the plans of hosts and donors that have been given up, before any time goes into painting them."""
        for plan in plans:
            if not self._given_up(plan):
                yield plan
            else:
                refusals.pastes["judged-noisy"] += 1

    def _prepared(self, plan: Plan) -> Plan:
        """The slow part of planning, which only a plan that is to be painted needs."""
        if plan.recipe == "paper":
            return plan
        new, old = (self.catalog.lexicon.entry(name).groups for name in (plan.novel, plan.host.candidate))
        host, bearers = self._outliner.host(plan.host), [bearer_of(plan.host, slot.rect) for slot in plan.host.slots]
        # Anything but an animal may carry writing.
        options = PaintOptions(may_mirror="animal" in new, on_ground=tuple(bearer is None for bearer in bearers))
        if "swung" in new and (bearer := bearers[0]):
            held = self._outliner.outlined(host.photo, host.slots[0])
            if grip := gripped(plan.donors[0], plan.placed[0], held, "swung" in old, bearer, host.photo):
                plan = replace(plan, placed=(grip.rect, *plan.placed[1:]))
                options = replace(options, turn=grip.turn)
        return replace(plan, host=host, options=options)

    def _judged(self, plan: Plan, row: PairRow) -> PairRow | None:
        """None if the finished pair proves too noisy."""
        if not self._judge:
            return row
        if self._given_up(plan):
            return None
        pair = PAIR_JSON.validate_json(row.record)
        picture = Image.fromarray(read_photo(self.catalog.root / pair.image))
        pair = self._judge.pair(pair, picture, prune=True)
        if pair.noise <= plan.round.noise_limit:
            return row_of(pair)
        self._failures.update(_blamed(plan))
        return None

    def _given_up(self, plan: Plan) -> bool:
        most = MOST_FAILURES_FIRST_ROUND if plan.round.is_first else MOST_FAILURES_SECOND_ROUND
        return any(self._failures[source] >= most for source in _blamed(plan))

    def _licensed(self, photo: Photo) -> bool:
        return self.settings.licenses == "any" or not forbids_derivatives(photo)

    def _reserve_candidates(self, novel: str) -> list[str]:
        """Classes whose own candidates hold both the novel object and one of its candidates: a bowl, for a pizza."""
        lexicon = self.catalog.lexicon
        own = set(lexicon.entry(novel).candidates)
        others = [lexicon.entry(name) for name in lexicon.names() if name not in {*own, *self.catalog.novel()}]
        return [entry.name for entry in others if novel in entry.candidates and own.intersection(entry.candidates)]

    @cached_property
    def _paired_classes(self) -> list[str]:
        known = set(self.catalog.annotated_classes()) - set(self.catalog.novel())
        return [name for name in known if self.catalog.shapes_of(name, "paired")]

    @cached_property
    def _writer(self) -> CaptionWriter:
        claims = ClaimChecker(self.catalog, strict=self.settings.recipe == "clean")
        return CaptionWriter(self.rewriter, claims, self.catalog.renaming)

    @cached_property
    def _viewer(self) -> DonorClassifier:
        return DonorClassifier(self.settings.donor_model, self.catalog.root)

    @cached_property
    def _outliner(self) -> Outliner:
        return Outliner(self.settings.mask_model, self.device, self.catalog.root)

    @cached_property
    def _scales(self) -> Scales:
        return Scales.of(self.catalog)

    @cached_property
    def _judge(self) -> Judge | None:
        if self.settings.recipe == "paper" or self.settings.judge_model == "none":
            return None
        matcher = Matcher(self.settings.judge_model, self.device, self.catalog.root)
        return Judge(matcher, self.catalog.lexicon, self.catalog.renaming)


def _blamed(plan: Plan) -> list[Hashable]:
    """What a refused pair counts against. In the first round, whose donors are the best, only the host."""
    donors = [] if plan.round.is_first else [donor.key for donor in plan.donors]
    return [(plan.novel, source) for source in ((plan.host.photo.id, plan.host.candidate), *donors)]
