"""What the judge is shown, and what follows from its answers. The real model is in `test_agreement.py`."""

import shutil
import sqlite3
import zlib
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
from PIL import Image

from synth.data.records import Rect
from synth.generation.donors import find_donors
from synth.generation.generate import generate, repaint
from synth.generation.records import Refusals
from synth.generation.screening import MOST_LOOKS, Screen
from synth.pairs.records import PairCaption, Signal
from synth.quality.claims import ClaimChecker
from synth.quality.judge import MISMATCH, Judge, Opinion, donor_noise
from synth.settings import JUDGE_MODEL
from synth.vision.matching import Matcher
from synth.workspace import Workspace

pytestmark = pytest.mark.slow
GOOD, BAD = 5.0, -20.0


def judged(workspace, **generate):
    return workspace.overridden({"generate": {"judge_model": JUDGE_MODEL, **generate}})


@pytest.fixture
def by_pixels(monkeypatch):
    """A stand-in model that knows every paste, and sees only the old object in the pictures that `fails`."""

    def install(fails):
        scenes = []

        def answer(picture, texts):
            if len(texts) == 1:
                return [GOOD]
            scenes.append(picture.tobytes())
            return [BAD, GOOD, *[BAD] * (len(texts) - 2)] if fails(scenes) else [GOOD, BAD, *[GOOD] * (len(texts) - 2)]

        monkeypatch.setattr(Matcher, "_compute", lambda _, questions: [answer(*each) for each in questions])
        return scenes

    return install


@pytest.fixture
def by_source(monkeypatch):
    """A stand-in judge whose log-odds depend on the host and the donor alone. Counts its looks at each."""

    def install(host=lambda key: GOOD, donor=lambda key: GOOD):
        looks, look, shown = SimpleNamespace(hosts=Counter(), donors=Counter()), Screen._look, []

        def answer(self, picture, pastes, novel, candidate, captions):
            plan, slots = shown[-1]
            donors = [plan.donors[slot].key for slot in slots]
            looks.donors.update(donors)
            looks.hosts[plan.host.key] += bool(captions)
            return [host(plan.host.key)] * (1 + len(captions)), [*map(donor, donors)]

        monkeypatch.setattr(Screen, "_look", lambda *args: shown.append((args[1], args[3])) or look(*args))
        for name in ("donors", "from_afar"):
            monkeypatch.setattr(Judge, name, lambda self, donors, novel: donors)
        monkeypatch.setattr(Judge, "look", answer)
        return looks

    return install


def test_the_judge_leaves_out_a_pair_and_a_second_run_changes_nothing(workspace, contents, by_pixels):
    scenes, workspace = by_pixels(lambda scenes: len(scenes) == 1), judged(workspace)
    report = generate(workspace, "zebra", 3, workers=1)["zebra"]
    before = contents(workspace)
    assert (report["pairs"], report["refusals"]["pastes"]["judged-noisy"], len(scenes)) == (3, 1, 4)
    assert all(MISMATCH in [signal.kind for signal in pair.signals] for pair, _ in before)
    assert [Image.open(workspace.root / pair.image).tobytes() for pair, _ in before] == scenes[1:]
    assert len([*(workspace.root / "pairs/clean-0").iterdir()]) == 3

    assert generate(workspace, "zebra", 3, workers=2)["zebra"] == report
    (workspace.root / before[2][0].image).unlink()
    assert repaint(workspace) == 1
    assert contents(workspace) == before and len(scenes) == 4


def test_a_host_that_fails_twice_is_not_judged_again(workspace, by_source):
    looks = by_source(host=lambda _: BAD)
    report = generate(judged(workspace), "zebra", workers=1)["zebra"]
    assert (report["pairs"], max(looks.hosts.values())) == (0, 2)
    assert report["refusals"]["pastes"]["judged-noisy"] > looks.hosts.total()


@pytest.mark.parametrize(("fits", "kept"), [([1, 6, 3], "bc"), ([-9, 0, -3], "b")])
def test_the_judge_drops_doubtful_captions_but_never_the_best(fits, kept):
    captions, opinion = Opinion([10, *fits], 0).pruned([PairCaption(text, text) for text in "abc"])
    assert "".join(caption.text for caption in captions) == kept
    assert opinion.scene == [10, *(fits["abc".index(text)] for text in kept)]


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
    matcher = SimpleNamespace(log_odds_of=lambda questions: [answers[picture.size] for picture, _ in questions])
    seen = Judge(matcher, workspace.lexicon, workspace.catalog.renaming).pair(pair, Image.new("RGB", (100, 80)))
    expected = {"donor-small": 0.1} if known else {"donor-small": 0.5, "unrecognised": 0.9}
    strengths = {signal.kind: signal.strength for signal in seen.signals}
    assert strengths == pytest.approx({**expected, "donor-slab": 0.5, MISMATCH: 0})


def test_a_donor_that_is_known_only_close_up_is_faint(workspace):
    donors = find_donors(workspace.catalog, "zebra", lambda _: True, Refusals())[:4]
    donors[3] = replace(donors[3], obscurity=1.0)
    shown = []
    matcher = SimpleNamespace(log_odds_of=lambda questions: shown.extend(questions) or [[-2], [-2], [-9]])
    seen = Judge(matcher, workspace.lexicon, workspace.catalog.renaming).from_afar(donors, "zebra")
    assert [donor.faintness for donor in seen] == [0, 0, 1, 1] and len(shown) == 3
    assert donor_noise(seen[2], GOOD) > donor_noise(donors[2], GOOD) + 0.2
    picture = shown[0][0]
    assert picture.crop((0, 0, picture.width, picture.height // 3)).getcolors()[0][1] == (128, 128, 128)


def test_a_large_k_draws_on_more_donors_after_the_pairs_of_the_default(
    altered, pairs_of, contents, by_pixels, monkeypatch
):
    by_pixels(lambda scenes: zlib.crc32(scenes[-1]) % 8 == 0)
    monkeypatch.setattr("synth.generation.donors.FEWEST_LOOKED_AT", 1)
    one, two = (judged(altered(name=name), judge_each=10) for name in ("one", "two"))
    default = generate(one, "zebra", workers=1)["zebra"]
    best, k = pairs_of(one), default["pairs"] + 60
    assert default["shortfall"] and best

    report = generate(one, "zebra", k, workers=1)["zebra"]
    pairs = contents(one)
    assert len({picture for _, picture in pairs}) == k and pairs_of(one)[: len(best)] == best
    assert len({(pair.host_id, frozenset(pair.donor_keys)) for pair, _ in pairs}) == k
    assert report["donors_used"] > default["donors_used"] and report["shortfall"] is None
    for _ in range(2):
        assert (generate(two, "zebra", k, workers=2)["zebra"], contents(two)) == (report, pairs)
    generate(two, "zebra", len(best), workers=1)
    assert pairs_of(two) == best
    shutil.rmtree(one.root / "pairs/clean-0")
    assert (repaint(one), contents(one)) == (k, pairs)

    one.pairs.flag([best[0].id], "other")
    assert generate(one, top_up=True, workers=1)["zebra"]["pairs"] == k + 1
    assert contents(one)[:k] == pairs


@pytest.mark.parametrize(("fit", "host_looks"), [(GOOD, 1), (-1.5, MOST_LOOKS)])
def test_the_judge_sees_each_host_and_donor_and_more_only_in_doubt(workspace, pairs_of, by_source, fit, host_looks):
    looks = by_source(host=lambda _: fit)
    generate(judged(workspace, judge_each=0), "zebra", 150, workers=1)
    pairs = pairs_of(workspace)
    assert len(pairs) == 150 > looks.hosts.total()
    assert all(looks.hosts[pair.host_id, pair.candidate] for pair in pairs)
    assert all(looks.donors[key] for pair in pairs for key in pair.donor_keys)
    assert max(looks.hosts.values()) == host_looks and max(looks.donors.values()) <= MOST_LOOKS
    estimated = sum("other pictures of this host" in signal.reason for pair in pairs for signal in pair.signals)
    assert estimated >= 150 - looks.hosts.total()


def test_a_bad_host_or_donor_is_left_out_by_its_rating(workspace, pairs_of, by_source):
    by_source()
    generate(judged(workspace, judge_each=0), "zebra", 100, workers=1, set_name="before")
    before = pairs_of(workspace)
    host = Counter((pair.host_id, pair.candidate) for pair in before).most_common(1)[0][0]
    donor = Counter(key for pair in before for key in pair.donor_keys).most_common(1)[0][0]

    looks = by_source(lambda key: BAD if key == host else GOOD, lambda key: BAD if key == donor else GOOD)
    assert generate(judged(workspace, judge_each=0), "zebra", 100, workers=1)["zebra"]["pairs"] == 100
    assert not [
        pair for pair in pairs_of(workspace) if (pair.host_id, pair.candidate) == host or donor in pair.donor_keys
    ]
    assert (looks.hosts[host], looks.donors[donor]) == (1, 1)


def test_a_donor_goes_past_its_share_only_when_nothing_else_is_left(workspace, by_source, monkeypatch):
    closes = {}  # the judge likes the first donor that it sees far better than the others
    by_source(donor=lambda key: closes.setdefault(key, -3.5 if closes else GOOD))
    monkeypatch.setattr(ClaimChecker, "signals", lambda *_: [Signal("claim", "too noisy for the first round", 0.46)])

    def most_uses(share):
        monkeypatch.setattr("synth.generation.planner.MANY_USES", share)
        report = generate(judged(workspace, judge_each=0), "zebra", 30, workers=1, set_name=f"share-{share}")["zebra"]
        assert report["pairs"] == 30
        return report["most_donor_uses"]

    assert most_uses(120) > 8 >= most_uses(8)
    assert most_uses(1) > 1


def test_a_stored_pair_stays_when_the_judge_changes_its_mind(workspace, contents, by_source):
    by_source()
    generate(judged(workspace), "zebra", 5, workers=1)
    before = contents(workspace)
    by_source(host=lambda _: BAD)
    generate(judged(workspace), "zebra", 5, workers=1)
    assert contents(workspace) == before


def test_a_set_from_when_the_judge_saw_every_pair_keeps_them_in_a_top_up(workspace, contents, by_pixels):
    by_pixels(lambda scenes: zlib.crc32(scenes[-1]) % 8 == 0)
    generate(judged(workspace, judge_each=10**6), "zebra", 90, workers=1)
    before = contents(workspace)
    with sqlite3.connect(workspace.pairs.database.path) as connection:
        connection.execute("UPDATE sets SET settings = json_remove(settings, '$.judge_each')")
        connection.execute("PRAGMA user_version = 3")

    opened = Workspace.open(workspace.root)
    opened.pairs.flag([before[0][0].id], "other")
    assert generate(opened, top_up=True, workers=1)["zebra"]["pairs"] == 91
    assert contents(opened)[:90] == before and opened.pairs.find_set("clean-0").settings["judge_each"] > 90
