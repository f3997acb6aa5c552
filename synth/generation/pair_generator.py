"""Finds the donors and hosts of one novel object, and plans and judges its pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from synth.core import events
from synth.data.additions import Additions
from synth.data.catalog import Catalog
from synth.data.records import Photo, PhotoId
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
from synth.generation.screening import Screen
from synth.pairs.records import Pair
from synth.quality.donor_classifier import DonorClassifier, score_cutouts, score_rectangles
from synth.quality.judge import Judge, expected_noise
from synth.quality.records import Donor, Host
from synth.settings import GenerateSettings
from synth.vision.matching import Matcher

LEEWAY_FOR_ADDED = 0.15  # on the noise limit
PLANNED_SHARE = 0.9  # of `extra_noise` that a plan may use before it is judged, since the judge adds noise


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
        self._masked_hosts: dict[tuple[PhotoId, str], Host] = {}
        if self.clean and novel in catalog.added():  # the user has few donors, and the judge may not know their word
            self._noise_limit = round(settings.max_noise + LEEWAY_FOR_ADDED, 2)
        elif self.clean and settings.judge_model != "none":
            self._judge = Judge(Matcher(settings.judge_model, device, catalog.root), catalog.lexicon, catalog.renaming)

    def generate(self, filling: Filling) -> dict[str, Any]:
        """Bring the object to its K, and return its report."""
        candidates, donors = self._candidates(), self._donors(only_best=True)
        finder = self._host_finder(donors)
        hosts, painter = finder.find(candidates), filling.workers.painter
        screen = Screen(self._judge, painter, self._prepared, self.settings.judge_each) if self._judge else None

        def judged(planner: Planner, hosts: Sequence[Host]) -> Iterator[Plan]:
            for plan in planner.plans(hosts):
                if verdict := screen.judged(plan, planner.round) if screen else plan:
                    yield verdict
                    continue
                planner.withdraw()
                if filling.has(plan):  # it stays, whatever the judge says now
                    yield plan
                else:
                    self.refusals.pastes["judged-noisy"] += 1

        def plans() -> Iterator[Plan]:
            first = self._planner(donors, Round(self._noise_limit, self._noise_limit))
            yield from judged(first, hosts)
            if self.clean and self.settings.more_candidates and self.novel in self.catalog.sources.novel:
                with events.without_progress():
                    more_hosts = finder.find([name for name in self._related_classes() if name not in candidates])
                hosts.extend(more_hosts)
                yield from judged(first, more_hosts)
            if self.clean and filling.must_reach_k:
                self.refusals.donors.clear()  # the second round counts these two again
                del self.refusals.hosts["no-good-paste"]
                donors.extend(self._other_donors(donors))
                seen = self._judge.from_afar(donors, self.novel) if self._judge else donors
                second = self._planner(seen, self._second_round(screen))
                second.follow(first)
                yield from judged(second, hosts)

        filling.fill(plans(), self._prepared)
        return build_report(filling, candidates, len(hosts) - self.refusals.hosts["no-good-paste"], len(donors))

    def plans_of(self, pairs: Sequence[Pair]) -> Iterator[Plan]:
        """The plans that these stored pairs were painted from, as far as the data still gives them."""
        donors = self._donors(only_best=True)
        finder = self._host_finder(donors)
        if not {key for pair in pairs for key in pair.donor_keys} <= {donor.key for donor in donors}:
            donors = [*donors, *self._other_donors(donors)]
        planner = self._planner(donors, Round(1.0, 1.0))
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

    def _second_round(self, screen: Screen | None) -> Round:
        limit, extra = self._noise_limit, self.settings.extra_noise
        second = Round(round(limit + PLANNED_SHARE * extra, 2), limit + extra, is_first=False)
        return replace(second, estimate=expected_noise, donor_noise=screen.donor_noise) if screen else second

    def _prepared(self, plan: Plan) -> Plan:
        """The slow part of planning, which only a plan that is to be painted needs."""
        if not self.clean:
            return plan
        new, old = (self.catalog.lexicon.entry(name).groups for name in (plan.novel, plan.host.candidate))
        if plan.host.key not in self._masked_hosts:
            self._masked_hosts[plan.host.key] = self._mask_predictor.with_host_masks(plan.host)
        host, bearers = self._masked_hosts[plan.host.key], [bearer_of(plan.host, slot.rect) for slot in plan.host.slots]
        # Anything but an animal may carry writing.
        options = PaintOptions(may_mirror="animal" in new, on_ground=tuple(bearer is None for bearer in bearers))
        if "swung" in new and (bearer := bearers[0]):
            held = self._mask_predictor.with_mask(host.photo, host.slots[0])
            if grip := gripped(plan.donors[0], plan.placed[0], held, "swung" in old, bearer, host.photo):
                plan = replace(plan, placed=(grip.rect, *plan.placed[1:]))
                options = replace(options, angle=grip.angle)
        return replace(plan, host=host, options=options)

    def _licensed(self, photo: Photo) -> bool:
        return self.settings.licenses == "any" or not forbids_derivatives(photo)
