"""Which donors and hosts one object has, and the plans that they make, by the set's recipe."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from PIL import Image

from synth.data.additions import Additions
from synth.data.catalog import Catalog
from synth.data.photos import read_photo
from synth.data.records import Photo
from synth.generation.donors import MOST_SHORTLISTED, as_rectangle, find_donors, shortlisted, trusted
from synth.generation.filling import Filling
from synth.generation.gripping import gripped
from synth.generation.host_captions import CaptionWriter
from synth.generation.hosts import HostFinder
from synth.generation.licenses import forbids_derivatives
from synth.generation.natural_donors import outlined, worth_a_look
from synth.generation.outlining import Outliner
from synth.generation.painter import augmentation
from synth.generation.placement import CleanPlacer, PaperPlacer, Placer
from synth.generation.planner import Planner
from synth.generation.records import Finish, Plan, Refusals, Round
from synth.generation.reports import Supply, build_report
from synth.generation.scaled_placement import ScaledPlacer
from synth.generation.scales import Scales
from synth.generation.scenes import bearer_of
from synth.pairs.rows import PairRow, row_of
from synth.pairs.standing import PAIR_JSON
from synth.quality.claims import ClaimChecker
from synth.quality.donor_looks import DonorViewer
from synth.quality.judge import Judge, expected_noise
from synth.quality.noise import noise_of
from synth.quality.records import Donor
from synth.quality.rectangle_looks import with_looks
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
        """Fill it, and return its report."""
        if self.settings.natural and filling.novel in self.catalog.added():
            # The user has few donors, and the judge may not know their word.
            changes = {"judge_model": "none", "max_noise": round(self.settings.max_noise + LEEWAY_FOR_ADDED, 2)}
            return replace(self, settings=self.settings.model_copy(update=changes))._supply(filling)
        return self._supply(filling)

    def _supply(self, filling: Filling) -> dict[str, Any]:
        catalog, settings, novel, refusals = self.catalog, self.settings, filling.novel, filling.refusals
        entry, clean = catalog.lexicon.entry(novel), settings.recipe == "clean"
        more = entry.more_candidates if clean and settings.more_candidates else ()
        candidates = [name for name in dict.fromkeys((*entry.candidates, *more)) if name != novel]
        candidates = candidates or catalog.hierarchy.relatives(novel, self._paired_classes)
        donors, first = self._donors(filling, only_best=True), Round(settings.noise_limit)
        finder = HostFinder(catalog, self._writer, settings.recipe, novel, self._licensed, donors, refusals)
        planner = Planner(settings, novel, donors, self._placer(novel, donors, first), first, refusals)
        hosts = finder.find(candidates, show_progress=True)
        if clean and not settings.natural and hosts and not filling.store.stored(filling.set_name, novel):
            augmentation()  # a slow import that would spoil the progress bar's estimate

        def first_round() -> Iterator[Plan]:
            yield from planner.plans(hosts)
            if clean and settings.reserve_candidates and novel in catalog.sources.novel:
                reserve = [name for name in self._reserve_candidates(novel) if name not in candidates]
                hosts.extend(more_hosts := finder.find(reserve, show_progress=False))
                yield from planner.plans(more_hosts)

        def plans() -> Iterator[Plan]:
            offered = set()
            for plan in first_round():
                offered.add(plan.id)
                yield plan
            if settings.natural and filling.must_reach_k:
                refusals.donors.clear()  # both are counted again
                del refusals.hosts["no-good-paste"]
                known = {donor.key for donor in donors}
                donors.extend(each for each in self._donors(filling, only_best=False) if each.key not in known)
                limit = round(settings.noise_limit + settings.extra_noise, 4)
                second = Round(limit, expected_noise if self._judge else noise_of, is_first=False)
                wider = Planner(settings, novel, donors, self._placer(novel, donors, second), second, refusals)
                for plan in wider.plans(hosts):
                    if plan.id not in offered:
                        yield replace(plan, rank=len(offered) + plan.rank)

        filling.fill(self._hopeful(plans(), refusals), self._readied, self._judged)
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

    def _donors(self, filling: Filling, only_best: bool) -> list[Donor]:
        catalog, settings, novel, refusals = self.catalog, self.settings, filling.novel, filling.refusals
        donors = find_donors(catalog, novel, self._licensed, refusals)
        if settings.natural:
            donors = shortlisted(donors, refusals)
            if only_best and (self._outliner.has_model or self._judge):
                donors = worth_a_look(donors, refusals)
            donors = outlined(catalog, novel, donors, self._outliner)
        if settings.recipe == "paper":
            donors = list(map(as_rectangle, donors))
            if settings.donor_model != "none":
                # Looks change only the scores here, so an unreadable donor stays until a pair needs it.
                seen = self._viewer.seen(donors[:MOST_SHORTLISTED], novel, {}, rectangles=True)
                donors = with_looks(donors, seen, novel)
        elif settings.donor_model != "none":
            hopeful = donors if settings.natural else shortlisted(donors, refusals)
            donors = self._viewer.judged(hopeful, novel, filling.unreadable)
        if self._judge:
            donors = self._judge.donors(donors, novel)
        if novel in catalog.added():
            own = Additions(catalog.root).scores(novel)
            donors = [trusted(donor) if donor.photo.id in own else donor for donor in donors]
        return donors

    def _placer(self, novel: str, donors: list[Donor], round_: Round) -> Placer:
        if self.settings.natural:
            swung = "swung" in self.catalog.lexicon.entry(novel).groups
            return ScaledPlacer(novel, donors, round_, self._scales, swung)
        return CleanPlacer(donors, round_) if self.settings.recipe == "clean" else PaperPlacer(donors)

    def _hopeful(self, plans: Iterator[Plan], refusals: Refusals) -> Iterator[Plan]:
        """Skip the plans of hosts and donors that have been given up, before any time goes into painting them."""
        for plan in plans:
            if not self._given_up(plan):
                yield plan
            else:
                refusals.pastes["judged-noisy"] += 1

    def _readied(self, plan: Plan) -> Plan:
        """The slow part of planning, which only a plan that is to be painted needs."""
        if not self.settings.natural:
            return plan
        new, old = (self.catalog.lexicon.entry(name).groups for name in (plan.novel, plan.host.candidate))
        host, bearers = self._outliner.host(plan.host), [bearer_of(plan.host, slot.rect) for slot in plan.host.slots]
        # Anything but an animal may carry writing.
        finish = Finish(may_mirror="animal" in new, on_ground=tuple(bearer is None for bearer in bearers))
        if "swung" in new and (bearer := bearers[0]):
            held = self._outliner.outlined(host.photo, host.slots[0])
            if grip := gripped(plan.donors[0], plan.placed[0], held, "swung" in old, bearer, host.photo):
                plan, finish = replace(plan, placed=(grip.rect, *plan.placed[1:])), replace(finish, turn=grip.turn)
        return replace(plan, host=host, finish=finish)

    def _judged(self, plan: Plan, row: PairRow) -> PairRow | None:
        """None if the finished pair proves too noisy."""
        if not self._judge:
            return row
        if self._given_up(plan):
            return None
        pair = PAIR_JSON.validate_json(row.record)
        picture = Image.fromarray(read_photo(self.catalog.root / pair.image))
        pair = self._judge.pair(pair, picture, prune=self.settings.choosy)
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
        return CaptionWriter(self.rewriter, ClaimChecker(self.catalog, self.settings.natural), self.catalog.renaming)

    @cached_property
    def _viewer(self) -> DonorViewer:
        return DonorViewer(self.settings.donor_model, self.catalog.root)

    @cached_property
    def _outliner(self) -> Outliner:
        return Outliner(self.settings.mask_model, self.device, self.catalog.root)

    @cached_property
    def _scales(self) -> Scales:
        return Scales.of(self.catalog)

    @cached_property
    def _judge(self) -> Judge | None:
        if not self.settings.natural or self.settings.judge_model == "none":
            return None
        matcher = Matcher(self.settings.judge_model, self.device, self.catalog.root)
        return Judge(matcher, self.catalog.lexicon, self.catalog.renaming)


def _blamed(plan: Plan) -> list[Hashable]:
    """The sources that a refused pair counts against. The first round's donors are beyond suspicion."""
    donors = [] if plan.round.is_first else [donor.key for donor in plan.donors]
    return [(plan.novel, source) for source in ((plan.host.photo.id, plan.host.candidate), *donors)]
