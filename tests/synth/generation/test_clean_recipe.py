"""Recipe `clean`: its donors, captions, sizes and light."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from synth.core.errors import UserError
from synth.data.catalog import Catalog
from synth.data.geometry import window
from synth.data.masks import encode_mask, mask_of
from synth.data.records import Box, Photo, Rect
from synth.generation.donors import find_donors, with_masks
from synth.generation.generate import generate
from synth.generation.gripping import gripped, rotated
from synth.generation.inpainting import fill_smoothly, fill_with_patches
from synth.generation.masking import MaskPredictor
from synth.generation.painter import Painter
from synth.generation.records import Refusals
from synth.generation.scales import Scales
from synth.pairs.records import Signal
from synth.quality.claims import ClaimChecker
from synth.quality.cutouts import Cutout
from synth.quality.lighting import light_of, lit_by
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
    monkeypatch.setattr(Matcher, "log_odds_of", lambda *_: pytest.fail("the judge was asked"))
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
    assert np.ptp(lit_by(red, light_of(grey.repeat(3, axis=2).astype(np.uint8)))) == 0
    assert np.ptp(lit_by(red, light_of(colourful.astype(np.uint8)))) > 150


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
