"""Recipe `clean`: its donors, judge, captions, sizes and light."""

import shutil
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image

from synth.core.errors import UserError
from synth.data.catalog import Catalog
from synth.data.geometry import window
from synth.data.masks import encode_mask, mask_of
from synth.data.records import Box, Photo, Rect
from synth.generation.donors import find_donors, with_masks
from synth.generation.generate import generate, repaint
from synth.generation.gripping import gripped, rotated
from synth.generation.inpainting import fill_smoothly, fill_with_patches
from synth.generation.masking import MaskPredictor
from synth.generation.painter import Painter
from synth.generation.records import Refusals
from synth.generation.scales import Scales
from synth.pairs.records import PairCaption, Signal
from synth.quality.claims import ClaimChecker
from synth.quality.cutouts import Cutout
from synth.quality.judge import MISMATCH, Judge
from synth.quality.lighting import lit_like
from synth.quality.noise import noise_of
from synth.quality.wording import Articles
from synth.settings import JUDGE_MODEL, GenerateSettings
from synth.vision.matching import Matcher
from synth.workspace import Workspace

pytestmark = pytest.mark.slow


def with_settings(workspace, **generate):
    return workspace.overridden({"generate": generate})


def test_an_added_object_has_a_higher_limit_and_no_judge(workspace, monkeypatch):
    monkeypatch.setattr(Catalog, "added", lambda _: ("zebra",))
    monkeypatch.setattr(Matcher, "log_odds", lambda *_: pytest.fail("the judge was asked"))
    monkeypatch.setattr(ClaimChecker, "signals", lambda *_: [Signal("claim", "a doubt", 0.3)])
    report = generate(with_settings(workspace, judge_model=JUDGE_MODEL, max_noise=0.29), "zebra", 2, workers=1)
    assert report["zebra"]["pairs"] == 2


def test_a_score_in_the_data_does_not_make_a_box_predicted(altered):
    catalog = altered(lambda instances: [each.update(score=0.9) for each in instances["annotations"]]).catalog
    assert {box.predicted for box in catalog.boxes_of("cow", "paired")} == {False}


def test_only_animals_are_mirrored(workspace, monkeypatch):
    real, seen = Painter.paint, set()
    monkeypatch.setattr(
        Painter, "paint", lambda self, plan: seen.add((plan.novel, plan.options.may_mirror)) or real(self, plan)
    )
    generate(workspace, k=1, workers=1)
    assert seen == {("pizza", False), ("zebra", True)}


def test_the_segmenter_finds_an_outline_once(workspace):
    catalog, model = workspace.catalog, GenerateSettings(k=1).mask_model
    box = max(catalog.boxes_of("cow", "paired"), key=lambda each: each.rect.area)
    photo, bare = catalog.photo(box.photo_id), replace(box, segmentation=None)
    found = MaskPredictor(model, "cpu", workspace.root).with_mask(photo, bare)
    true, mask = (mask_of(each, photo.width, photo.height) for each in (box, found))
    assert (true & mask).sum() / (true | mask).sum() > 0.85 > true.sum() / box.rect.area
    assert MaskPredictor(model, "no such device", workspace.root).with_mask(photo, bare) == found


def test_the_judge_leaves_out_a_pair_and_a_second_run_changes_nothing(workspace, contents, monkeypatch):
    """The real model is in `test_agreement.py`. Here it knows every donor, and no zebra in the first picture."""
    pictures = []

    def log_odds(self, picture, texts):
        if len(texts) > 1:
            pictures.append(picture.tobytes())
        return [-20.0] * len(texts) if pictures[:1] == [picture.tobytes()] else [5.0] * len(texts)

    monkeypatch.setattr(Matcher, "_compute", log_odds)
    judged = with_settings(workspace, judge_model=JUDGE_MODEL)
    report = generate(judged, "zebra", 3, workers=1)["zebra"]
    before = contents(workspace)
    assert (report["pairs"], report["refusals"]["pastes"]["judged-noisy"], len(pictures)) == (3, 1, 4)
    assert all(MISMATCH in [signal.kind for signal in pair.signals] for pair, _ in before)
    assert len([*(workspace.root / "pairs/clean-0").iterdir()]) == 3

    assert generate(judged, "zebra", 3, workers=2)["zebra"] == report
    (workspace.root / before[2][0].image).unlink()
    assert repaint(judged) == 1
    assert contents(workspace) == before and len(pictures) == 4


def test_a_host_that_fails_twice_is_not_judged_again(workspace, monkeypatch):
    hosts = Counter()

    def refuse(self, pair, picture, prune):
        hosts[pair.host_id, pair.candidate] += 1
        return replace(pair, noise=1.0)

    monkeypatch.setattr(Judge, "donors", lambda self, donors, novel: donors[:3])
    monkeypatch.setattr(Judge, "pair", refuse)
    report = generate(with_settings(workspace, judge_model=JUDGE_MODEL), "zebra", workers=1)["zebra"]
    assert (report["pairs"], max(hosts.values())) == (0, 2)
    assert report["refusals"]["pastes"]["judged-noisy"] > hosts.total()


@pytest.mark.parametrize(
    ("fits", "prune", "kept"), [([1, 6, 3], True, "bc"), ([-9, 0, -3], True, "b"), ([-9, 0, -3], False, "abc")]
)
def test_the_judge_drops_doubtful_captions_but_never_the_best(workspace, pairs_of, fits, prune, kept):
    generate(workspace, "zebra", 1, workers=1)
    pair = replace(pairs_of(workspace)[0], signals=(), captions=tuple(PairCaption(text, text) for text in "abc"))
    matcher = SimpleNamespace(log_odds=lambda picture, texts: np.array([0, -10, *fits]))
    judged = Judge(matcher, workspace.lexicon, workspace.catalog.renaming).pair(
        pair, Image.open(workspace.root / pair.image), prune
    )
    assert "".join(caption.text for caption in judged.captions) == kept
    assert judged.noise == (0 if prune else 0.5)


@pytest.mark.parametrize(
    ("recipe", "small", "large", "known"),
    [("clean", 1, 1, True), ("clean", -9, 1, False), ("paper", -9, 1, True), ("paper", 1, -9, False)],
)
def test_a_close_look_at_the_pastes_settles_guesses_about_donors(workspace, pairs_of, recipe, small, large, known):
    generate(workspace, "zebra", 1, workers=1)
    pair = pairs_of(workspace)[0]
    pastes = [replace(pair.pastes[0], placed=rect) for rect in (Rect(5, 5, 10, 10), Rect(60, 0, 40, 20))]
    signals = [Signal(kind, "", 0.5) for kind in ("donor-small", "donor-slab")]
    pair = replace(pair, recipe=recipe, pastes=pastes, signals=signals)
    # By the size of what is looked at. The larger paste's margin stops at the picture's edges.
    answers = {(100, 80): [0, -10, *[5] * len(pair.captions)], (14, 14): [small], (46, 23): [large]}
    matcher = SimpleNamespace(log_odds=lambda picture, texts: np.array(answers[picture.size]))
    judged = Judge(matcher, workspace.lexicon, workspace.catalog.renaming).pair(pair, Image.new("RGB", (100, 80)))
    expected = {"donor-small": 0.1} if known else {"donor-small": 0.5, "unrecognised": 0.9}
    strengths = {signal.kind: signal.strength for signal in judged.signals}
    assert strengths == pytest.approx({**expected, "donor-slab": 0.5, MISMATCH: 0})


@pytest.mark.parametrize(
    ("caption", "doubted"),
    [
        ("A man uses a bottle to call a friend.", "bottle to call"),
        ("A man hands a bottle to a friend.", None),
        ("A man with a bottle on his head.", "on his head"),
        ("A man with a bottle in his hand.", None),
        ("A bottle on a womans desk.", "womans desk"),
        ("A few kids near a bottle.", None),
        ("A bottle under a lamp.", "under"),
    ],
)
def test_strict_checking_doubts_what_a_paste_cannot_promise(workspace, caption, doubted):
    old, new = (
        {signal.word for signal in ClaimChecker(workspace.catalog, strict).signals(caption, "bottle")}
        for strict in (False, True)
    )
    assert new - old - {None} == ({doubted} if doubted else set())


def test_a_noun_needs_an_article_if_the_paired_captions_give_it_one():
    articles = Articles([["A cow in a field.", "A cow on grass near the trees."]] * 10)

    def lost(caption):
        return [signal.word for signal in articles.signals(caption.split())]

    assert lost("a bus in green field standing still") == ["field"]
    assert lost("a bus in the field on grass near trees by water") == []


def test_a_predicted_outline_is_doubted_where_two_of_a_kind_overlap(workspace):
    catalog = workspace.catalog
    donor = find_donors(catalog, "zebra", lambda _: True, Refusals())[0]
    bare, rect = replace(donor.box, segmentation=None), donor.box.rect
    predictor = SimpleNamespace(with_mask=lambda photo, box: donor.box, has_model=True)

    def doubted(box, shift):
        boxes = [box, replace(bare, rect=rect._replace(x=rect.x + shift * rect.width))]
        crowded = SimpleNamespace(boxes=lambda _: boxes, lexicon=catalog.lexicon, hierarchy=catalog.hierarchy)
        (found,) = with_masks(crowded, "zebra", [replace(donor, box=box)], predictor)
        return "donor-twin" in [signal.kind for signal in found.signals]

    assert (doubted(bare, 0.5), doubted(bare, 1), doubted(donor.box, 0.5)) == (True, False, False)


def test_a_caption_about_one_person_needs_a_person_when_strict(workspace):
    old, new = (ClaimChecker(workspace.catalog, strict) for strict in (False, True))
    assert new.relations("A bottle next to a young man.", "bottle").peopled
    assert not old.relations("A bottle next to a young man.", "bottle").peopled
    assert not new.relations("A bottle in a man's kitchen.", "bottle").peopled


@pytest.mark.parametrize(
    ("doubt", "k", "settings", "pairs"),
    [
        (0.5, None, {}, 0),
        (0.5, 3, {}, 3),
        (0.5, None, {"k": 3}, 3),
        (0.5, 3, {"max_noise": 0.45}, 0),
        (0.5, 3, {"max_noise": 0.45, "extra_noise": 0.2}, 3),
        (0.9, 3, {}, 0),
    ],
)
def test_the_noise_limit_rises_only_for_a_k_that_the_user_gave(workspace, monkeypatch, doubt, k, settings, pairs):
    monkeypatch.setattr(ClaimChecker, "signals", lambda *_: [Signal("claim", "a doubt", doubt)])
    assert generate(with_settings(workspace, **settings), "zebra", k, workers=1)["zebra"]["pairs"] == pairs


def test_a_large_k_draws_on_more_donors_after_the_pairs_of_the_default(altered, pairs_of, contents, monkeypatch):
    """The stand-in judge refuses about one picture in eight, by its bytes."""

    def log_odds(self, picture, texts):
        return [-20.0 if len(texts) > 1 and zlib.crc32(picture.tobytes()) % 8 == 0 else 5.0] + [5.0] * (len(texts) - 1)

    monkeypatch.setattr(Matcher, "_compute", log_odds)
    monkeypatch.setattr("synth.generation.donors.FEWEST_LOOKED_AT", 1)
    one, two = (with_settings(altered(name=name), judge_model=JUDGE_MODEL) for name in ("one", "two"))
    default = generate(one, "zebra", workers=1)["zebra"]
    best, k = pairs_of(one), default["pairs"] + 60
    assert default["shortfall"] and best

    report = generate(one, "zebra", k, workers=1)["zebra"]
    pairs = contents(one)
    assert len({picture for _, picture in pairs}) == k and pairs_of(one)[: len(best)] == best
    sources = {(pair.host_id, frozenset((each.donor_id, each.donor_box) for each in pair.pastes)) for pair, _ in pairs}
    assert len(sources) == k
    assert report["donors_used"] > default["donors_used"] and report["shortfall"] is None
    for _ in range(2):
        assert (generate(two, "zebra", k, workers=2)["zebra"], contents(two)) == (report, pairs)
    shutil.rmtree(one.root / "pairs/clean-0")
    assert (repaint(one), contents(one)) == (k, pairs)

    one.pairs.flag([best[0].id], "other")
    assert generate(one, top_up=True, workers=1)["zebra"]["pairs"] == k + 1


def test_the_second_round_gives_up_a_donor_that_mostly_fails_and_no_other(workspace, monkeypatch):
    judged, refused = Counter(), Counter()

    def judge(self, pair, picture, prune):
        if len(pair.pastes) > 1:
            return pair
        judged[donor := (pair.pastes[0].donor_id, pair.pastes[0].donor_box)] += 1
        fails = donor == next(iter(judged)) or judged[donor] % 3 == 0
        refused[donor] += fails
        return replace(pair, noise=float(fails))

    monkeypatch.setattr(ClaimChecker, "signals", lambda *_: [Signal("claim", "too noisy for the first round", 0.5)])
    monkeypatch.setattr(Judge, "donors", lambda self, donors, novel: donors[:3])
    monkeypatch.setattr(Judge, "pair", judge)
    generate(with_settings(workspace, judge_model=JUDGE_MODEL), "zebra", 200, workers=1)
    bad, *good = judged
    assert judged[bad] <= 8 and min(refused[donor] for donor in good) > 4


def test_a_fitted_thing_may_not_be_wholly_erased(workspace, pairs_of):
    (workspace.root / "lexicon.toml").write_text(
        '[zebra]\ncandidates = ["cow"]\n[cow]\ngroups = ["animal", "fitted"]\n'
    )
    generate(Workspace.open(workspace.root), "zebra", 2, workers=1)
    assert ["old-object" in [each.kind for each in pair.signals] for pair in pairs_of(workspace)] == [True] * 2


def test_objects_that_captions_name_can_be_pasted_too(workspace, pairs_of):
    generate(with_settings(workspace, in_domain=["Cows"]), k=3, workers=1)
    cows = [pair for pair in pairs_of(workspace) if pair.novel == "cow"]
    assert len(cows) == 3 and all("cow" in pair.captions[0].text for pair in cows)
    assert {workspace.catalog.part_of(paste.donor_id) for pair in cows for paste in pair.pastes} == {"paired"}
    generate(workspace, top_up=True, workers=1)
    assert {pair.novel for pair in pairs_of(workspace)} == {"cow", "pizza", "zebra"}
    generate(with_settings(workspace, in_domain=[]), k=3, workers=1)
    assert {pair.novel for pair in pairs_of(workspace)} == {"pizza", "zebra"}
    with pytest.raises(UserError, match="no paired photo has a box"):
        generate(with_settings(workspace, in_domain=["unicorn"]), k=3, workers=1)


def test_sizes_are_learned_through_what_two_classes_both_meet():
    def box(name, length):
        return Box(1, name, Rect(200, 400 - length, length / 2, length))

    meetings = [
        (box(name, share * tall), box("person", tall))
        for tall in (100, 200, 300)
        for name, share in (("cup", 0.1), ("bottle", 0.2))
    ]
    scales, photo = Scales(meetings), Photo(1, Path("a.jpg"), 500, 500)
    assert scales.length_at("bottle", box("cup", 30), [], photo) == pytest.approx(60)
    assert scales.length_at("bottle", box("unknown", 30), [box("person", 250)], photo) == pytest.approx(50)
    assert scales.length_at("unknown", box("cup", 30), [], photo) is None


@pytest.mark.parametrize("tip", [(300, 120), (90, 150), (200, 330)])
def test_a_handle_is_turned_into_the_hand(tip):
    def club(name, butt, head):
        mask = cv2.circle(cv2.line(np.zeros((400, 400), np.uint8), butt, head, 1, 4), head, 20, 1, -1)
        return Box(1, name, Rect(*cv2.boundingRect(mask)), segmentation=encode_mask(mask)), mask

    photo, hand = Photo(1, Path("a.jpg"), 400, 400), (200, 200)
    (old, _), (new, mask) = club("bat", hand, tip), club("racket", (50, 50), (170, 70))
    donor = SimpleNamespace(box=new, photo=photo)
    rect, turn = gripped(donor, new.rect, old, True, Box(1, "person", Rect(0, 300, 40, 90)), photo)
    own = mask[window(new.rect, photo)] * 255
    shown = rotated(Cutout(np.dstack([own] * 3), own, True), turn).mask
    painted = np.zeros((400, 400), np.uint8)
    painted[window(rect, photo)] = cv2.resize(shown, (rect.width, rect.height))
    centre = np.argwhere(painted).mean(axis=0)[::-1]
    assert painted[194:207, 194:207].any()
    assert np.linalg.norm(centre - tip) < np.linalg.norm(centre - hand) / 2


def test_an_erased_place_gets_the_texture_around_it_and_nothing_of_the_objects():
    stripes = np.repeat(np.tile(np.repeat(np.uint8([60, 180]), 8), 14)[:, None], 223 * 3).reshape(224, 223, 3)
    hole, objects = np.zeros((2, 224, 223), np.uint8)
    hole[90:130, 90:130] = objects[90:130, 134:170] = 1
    image = stripes.copy()
    image[(hole | objects) > 0] = 255, 0, 0
    fill_smoothly(image, hole, objects)
    smooth = np.abs(image[hole > 0] - stripes[hole > 0].astype(int)).mean()
    fill_with_patches(image, hole, objects)
    assert np.abs(image[hole > 0] - stripes[hole > 0].astype(int)).mean() < smooth / 2
    assert np.ptp(image[hole > 0], axis=1).max() < 10


def test_a_paste_loses_its_colour_in_a_grey_photo_alone():
    red, grey = np.full((4, 4, 3), (200, 30, 30), np.uint8), np.random.default_rng(0).integers(0, 255, (60, 60, 1))
    colourful = np.random.default_rng(0).integers(0, 255, (60, 60, 3))
    assert np.ptp(lit_like(red, grey.repeat(3, axis=2).astype(np.uint8))) == 0
    assert np.ptp(lit_like(red, colourful.astype(np.uint8))) > 150


@pytest.mark.parametrize(
    ("caption", "refused"),
    [
        ("A bottle of flowers on a table.", True),
        ("A bottle sitting in a cup.", True),
        ("Bottle sitting in painted cup.", True),
        ("A desk with a laptop and a second bottle.", True),
        ("A lady hold a bottle.", True),
        ("A bottle sitting in a kitchen.", False),
        ("A woman holding a bottle.", False),
    ],
)
def test_captions_that_a_paste_cannot_bear_out(workspace, caption, refused):
    noise = noise_of(ClaimChecker(workspace.catalog, strict=True).signals(caption, "bottle"))
    assert (noise > workspace.settings.generate.max_noise) == refused
