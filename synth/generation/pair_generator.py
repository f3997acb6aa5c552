"""Finds the donors and hosts of one novel object, and plans and judges its pairs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from PIL import Image

from synth.core import events
from synth.data.additions import Additions
from synth.data.catalog import Catalog
from synth.data.photos import read_photo
from synth.data.records import Photo
from synth.generation.clean_placement import CleanPlacer
from synth.generation.donors import (
    MOST_SHORTLISTED,
    as_rectangle,
    best_few,
    find_donors,
    shortlisted,
    trusted,
    with_masks,
)
from synth.generation.filling import Filling
from synth.generation.gripping import gripped
from synth.generation.host_captions import CaptionWriter
from synth.generation.hosts import HostFinder
from synth.generation.licenses import forbids_derivatives
from synth.generation.masking import MaskPredictor
from synth.generation.placement import PaperPlacer
from synth.generation.planner import Planner
from synth.generation.records import PaintOptions, Plan, Refusals, Round
from synth.generation.reports import build_report
from synth.generation.scales import Scales
from synth.generation.scenes import bearer_of
from synth.pairs.records import Pair
from synth.pairs.rows import PairRow, row_of
from synth.pairs.standing import PAIR_JSON
from synth.quality.donor_classifier import DonorClassifier, score_cutouts, score_rectangles
from synth.quality.judge import Judge, expected_noise
from synth.quality.noise import noise_of
from synth.quality.records import Donor
from synth.settings import GenerateSettings
from synth.vision.matching import Matcher

LEEWAY_FOR_ADDED = 0.15  # on the noise limit
PLANNED_SHARE = 0.72  # of `extra_noise` that a plan may use before it is judged, since the judge adds noise
# Judging is slow, so a host or donor is given up once the judge has refused this many of its pairs. In the second
# round, which tries each far more often, they must also be half of its plans so far.
MOST_FAILURES_FIRST_ROUND, MOST_FAILURES_SECOND_ROUND = 2, 4


class PairGenerator:
    def __init__(
        self,
        catalog: Catalog,
        settings: GenerateSettings,
        device: str | None,
        writer: CaptionWriter,
        scales: Scales | None,
        novel: str,
    ) -> None:
        """Only recipe `clean` has `scales`."""
        self.catalog, self.settings, self.novel = catalog, settings, novel
        self.writer, self.scales = writer, scales
        self.clean = settings.recipe == "clean"
        self.refusals = Refusals()
        self._mask_predictor = MaskPredictor(settings.mask_model, device, catalog.root)
        self._noise_limit = settings.max_noise if self.clean else 1.0
        self._judge: Judge | None = None
        self._failures: Counter[Hashable] = Counter()
        self._planned: defaultdict[Hashable, list[str]] = defaultdict(list)
        self._given_up: set[Hashable] = set()
        if self.clean and novel in catalog.added():  # the user has few donors, and the judge may not know their word
            self._noise_limit = round(settings.max_noise + LEEWAY_FOR_ADDED, 2)
        elif self.clean and settings.judge_model != "none":
            self._judge = Judge(Matcher(settings.judge_model, device, catalog.root), catalog.lexicon, catalog.renaming)

    def generate(self, filling: Filling) -> dict[str, Any]:
        """Bring the object to its K, and return its report."""
        candidates, donors = self._candidates(), self._donors(only_best=True)
        finder = self._host_finder(donors)
        hosts = finder.find(candidates)

        def first_round() -> Iterator[Plan]:
            planner = self._planner(donors, Round(self._noise_limit))
            yield from planner.plans(hosts)
            if self.clean and self.settings.more_candidates and self.novel in self.catalog.sources.novel:
                with events.without_progress():
                    more_hosts = finder.find([name for name in self._related_classes() if name not in candidates])
                hosts.extend(more_hosts)
                yield from planner.plans(more_hosts)

        def plans() -> Iterator[Plan]:
            offered = set()
            for plan in first_round():
                offered.add(_sources(plan))
                yield plan
            if self.clean and filling.must_reach_k:
                self.refusals.donors.clear()  # the second round counts these two again
                del self.refusals.hosts["no-good-paste"]
                donors.extend(self._other_donors(donors))
                limit = round(self._noise_limit + PLANNED_SHARE * self.settings.extra_noise, 2)
                second = Round(limit, expected_noise if self._judge else noise_of, is_first=False)
                for plan in self._planner(donors, second).plans(hosts):
                    if _sources(plan) not in offered:
                        yield replace(plan, rank=len(offered) + plan.rank)

        filling.fill(self._not_given_up(plans()), self._prepared, self._judged)
        return build_report(filling, candidates, len(hosts) - self.refusals.hosts["no-good-paste"], len(donors))

    def plans_of(self, pairs: Sequence[Pair]) -> Iterator[Plan]:
        """The plans that these stored pairs were painted from, as far as the data still gives them."""
        donors = self._donors(only_best=True)
        finder = self._host_finder(donors)
        if not {key for pair in pairs for key in pair.donor_keys} <= {donor.key for donor in donors}:
            donors = [*donors, *self._other_donors(donors)]
        planner = self._planner(donors, Round(1.0))
        indexes = {donor.key: index for index, donor in enumerate(donors)}
        for pair in pairs:
            chosen = [indexes[key] for key in pair.donor_keys if key in indexes]
            if self.catalog.part_of(pair.host_id) != "paired" or len(chosen) < len(pair.pastes):
                continue
            host = finder.host(self.catalog.photo(pair.host_id), pair.candidate)
            if isinstance(host, str) or [slot.rect for slot in host.slots] != [each.replaced for each in pair.pastes]:
                continue
            plan, placed = self._prepared(planner.plan(host, chosen)), tuple(each.placed for each in pair.pastes)
            # Sizes are learned from the data, which may have grown. An angle suits only the size that it was found for.
            if plan.placed == placed or not (plan.options and plan.options.angle):
                yield replace(plan, placed=placed)

    def _candidates(self) -> list[str]:
        """From the lexicon, or else from the data's class hierarchy."""
        catalog, entry = self.catalog, self.catalog.lexicon.entry(self.novel)
        more = entry.more_candidates if self.clean and self.settings.more_candidates else ()
        if listed := [name for name in dict.fromkeys((*entry.candidates, *more)) if name != self.novel]:
            return listed
        known = set(catalog.annotated_classes()) - set(catalog.novel())
        return catalog.hierarchy.relatives(self.novel, [name for name in known if catalog.shapes_of(name, "paired")])

    def _related_classes(self) -> list[str]:
        """Classes whose own candidates hold both the novel object and one of its candidates: a bowl, for a pizza."""
        lexicon = self.catalog.lexicon
        own = set(lexicon.entry(self.novel).candidates)
        others = [lexicon.entry(name) for name in lexicon.names() if name not in {*own, *self.catalog.novel()}]
        return [entry.name for entry in others if self.novel in entry.candidates and own.intersection(entry.candidates)]

    def _donors(self, only_best: bool) -> list[Donor]:
        catalog, novel, model = self.catalog, self.novel, self.settings.donor_model
        classifier = None if model == "none" else DonorClassifier(model, catalog.root)
        donors = find_donors(catalog, novel, self._licensed, self.refusals)
        if self.clean:
            donors = shortlisted(donors, self.refusals)
            if only_best and (self._mask_predictor.has_model or self._judge):
                donors = best_few(donors, self.refusals)
            donors = with_masks(catalog, novel, donors, self._mask_predictor)
            if classifier:
                donors = score_cutouts(classifier.classify(donors, novel, self.refusals.unreadable), novel)
        else:
            donors = list(map(as_rectangle, donors))
            if classifier:
                # The classifier changes only the scores here, so an unreadable donor stays until a pair needs it.
                classified = classifier.classify(donors[:MOST_SHORTLISTED], novel, {}, rectangles=True)
                donors = score_rectangles(donors, classified, novel)
        if self._judge:
            donors = self._judge.donors(donors, novel)
        if novel in catalog.added():
            own = Additions(catalog.root).scores(novel)
            donors = [trusted(donor) if donor.photo.id in own else donor for donor in donors]
        return donors

    def _other_donors(self, best: list[Donor]) -> list[Donor]:
        """Donors are scored against one another, so the best must keep the scores that they had among themselves."""
        known = {donor.key for donor in best}
        return [donor for donor in self._donors(only_best=False) if donor.key not in known]

    def _host_finder(self, donors: list[Donor]) -> HostFinder:
        recipe = self.settings.recipe
        return HostFinder(self.catalog, self.writer, recipe, self.novel, self._licensed, donors, self.refusals)

    def _planner(self, donors: list[Donor], round_: Round) -> Planner:
        entry = self.catalog.lexicon.entry(self.novel)
        placer = CleanPlacer(entry, donors, round_, self.scales) if self.scales else PaperPlacer(self.novel, donors)
        return Planner(self.settings, self.novel, donors, placer, round_, self.refusals)

    def _not_given_up(self, plans: Iterator[Plan]) -> Iterator[Plan]:
        """Skip the plans of hosts and donors that have been given up, before any time goes into painting them."""
        for plan in plans:
            for source in _blamed(plan):
                self._planned[source].append(plan.id)
            if self._given_up.isdisjoint(_blamed(plan)):
                yield plan
            else:
                self.refusals.pastes["judged-noisy"] += 1

    def _prepared(self, plan: Plan) -> Plan:
        """The slow part of planning, which only a plan that is to be painted needs."""
        if not self.clean:
            return plan
        new, old = (self.catalog.lexicon.entry(name).groups for name in (plan.novel, plan.host.candidate))
        host, bearers = (
            self._mask_predictor.with_host_masks(plan.host),
            [bearer_of(plan.host, slot.rect) for slot in plan.host.slots],
        )
        # Anything but an animal may carry writing.
        options = PaintOptions(may_mirror="animal" in new, on_ground=tuple(bearer is None for bearer in bearers))
        if "swung" in new and (bearer := bearers[0]):
            held = self._mask_predictor.with_mask(host.photo, host.slots[0])
            if grip := gripped(plan.donors[0], plan.placed[0], held, "swung" in old, bearer, host.photo):
                plan = replace(plan, placed=(grip.rect, *plan.placed[1:]))
                options = replace(options, angle=grip.angle)
        return replace(plan, host=host, options=options)

    def _judged(self, plan: Plan, row: PairRow) -> PairRow | None:
        """None if the finished pair proves too noisy."""
        if not self._judge:
            return row
        if not self._given_up.isdisjoint(_blamed(plan)):
            return None
        pair = PAIR_JSON.validate_json(row.record)
        picture = Image.fromarray(read_photo(self.catalog.root / pair.image))
        pair = self._judge.pair(pair, picture, prune=True)
        if pair.noise <= self._noise_limit + (0 if plan.round.is_first else self.settings.extra_noise):
            return row_of(pair)
        for source in _blamed(plan):
            self._failures[source] += 1
            # Counted up to this plan, since how far planning runs ahead depends on the number of workers.
            half = (self._planned[source].index(plan.id) + 1) / 2
            most = MOST_FAILURES_FIRST_ROUND if plan.round.is_first else max(MOST_FAILURES_SECOND_ROUND, half)
            if self._failures[source] >= most:
                self._given_up.add(source)
        return None

    def _licensed(self, photo: Photo) -> bool:
        return self.settings.licenses == "any" or not forbids_derivatives(photo)


def _sources(plan: Plan) -> Hashable:
    return plan.host.photo.id, frozenset(donor.key for donor in plan.donors)


def _blamed(plan: Plan) -> list[Hashable]:
    """What a refused pair counts against. In the first round, whose donors are the best, only the host."""
    donors = [] if plan.round.is_first else [donor.key for donor in plan.donors]
    return [(plan.round.is_first, source) for source in ((plan.host.photo.id, plan.host.candidate), *donors)]
