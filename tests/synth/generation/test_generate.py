import json
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from synth.cli import main
from synth.core.errors import UserError
from synth.data.records import Photo
from synth.generation.generate import generate
from synth.generation.licenses import forbids_derivatives
from synth.pairs.traits import source_keys
from synth.workspace import Workspace

pytestmark = pytest.mark.slow
both_recipes = pytest.mark.parametrize("recipe", ["paper", "clean"])


def donors_of(pair):
    return frozenset((paste.donor_id, paste.donor_box) for paste in pair.pastes)


@both_recipes
def test_hosts_are_paired_donors_are_partial_and_nothing_repeats(workspace, pairs_of, recipe):
    report = generate(workspace, "pizza", 90, recipe, workers=1)["pizza"]
    pairs, catalog = pairs_of(workspace), workspace.catalog
    assert len({(pair.host_id, donors_of(pair)) for pair in pairs}) == len(pairs) == 90
    assert {catalog.part_of(pair.host_id) for pair in pairs} == {"paired"}
    assert {catalog.part_of(paste.donor_id) for pair in pairs for paste in pair.pastes} == {"partial"}
    assert all("pizza" in caption.text.lower() for pair in pairs for caption in pair.captions)
    uses = Counter(pair.host_id for pair in pairs)
    assert (report["most_host_uses"], report["reused_host_pairs"]) == (max(uses.values()), 90 - len(uses))
    assert max(uses.values()) <= 2 * 90 / len(uses)
    assert report["shortfall"] is None


@both_recipes
def test_any_number_of_workers_gives_the_same_bytes(altered, contents, recipe):
    one, three = altered(name="one"), altered(name="three")
    generate(one, k=40, recipe=recipe, workers=1)
    generate(three, k=40, recipe=recipe, workers=3)
    assert len(contents(one)) == 80
    assert contents(one) == contents(three)


@both_recipes
def test_k_extends_and_selects_and_repeating_changes_nothing(workspace, contents, recipe):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in workspace.root.glob("pairs/*/*.jpg")}

    generate(workspace, "pizza", 10, recipe, workers=1)
    ten = contents(workspace)
    reports = generate(workspace, "pizza", 25, recipe, workers=1)
    more, written = contents(workspace), stamps()
    assert (len(more), more[:10]) == (25, ten)
    assert generate(workspace, "pizza", 25, recipe, workers=1) == reports
    assert contents(workspace) == more
    generate(workspace, "pizza", 4, recipe, workers=1)
    assert (contents(workspace), stamps()) == (ten[:4], written)


def test_another_seed_is_another_set_and_a_named_set_keeps_its_own(workspace, pairs_of):
    generate(workspace, "pizza", 8, "paper", workers=1)
    generate(workspace, "pizza", 8, "paper", seed=1, workers=1)
    assert workspace.pairs.current_set() == "paper-1"
    assert [pair.id for pair in pairs_of(workspace)] != [pair.id for pair in pairs_of(workspace, "paper-0")]
    generate(workspace, "pizza", 9, set_name="paper-0", workers=1)
    assert [pair.recipe for pair in pairs_of(workspace)] == ["paper"] * 9
    with pytest.raises(UserError, match="has seed 0, not 5"):
        generate(workspace, seed=5, set_name="paper-0")


def test_top_up_replaces_flagged_pairs_and_avoids_flagged_groups(workspace, pairs_of):
    generate(workspace, "pizza", 20, "paper", seed=3, workers=1)
    before = pairs_of(workspace)
    host, donor = before[0].host_id, before[1].pastes[0]
    for pair, kind in ((before[0], "host"), (before[1], "donor")):
        group = next(key for key in source_keys(pair) if key[0] == kind)
        workspace.pairs.verdicts.judge([pair.id], "other", None, group=group)
    workspace.pairs.flag([pair.id for pair in before[2:18]], "other")

    reports = generate(workspace, top_up=True, workers=1)
    assert (list(reports), workspace.pairs.current_set()) == (["pizza"], "paper-3")
    assert len(workspace.pairs.curated()) == 20
    added = pairs_of(workspace)[20:]
    assert len(added) == reports["pizza"]["flagged"] == 19  # the rules also cover one of the last two
    assert all(pair.host_id != host and (donor.donor_id, donor.donor_box) not in donors_of(pair) for pair in added)
    assert reports["pizza"]["refusals"]["pastes"]["flagged-source"] > 0


def test_a_shortfall_is_explained(altered):
    def one_zebra_and_no_pizza(instances):
        ids = {category["name"]: category["id"] for category in instances["categories"]}
        first = next(box for box in instances["annotations"] if box["category_id"] == ids["zebra"])
        for box in instances["annotations"]:
            box["iscrowd"] = int(box["category_id"] in (ids["zebra"], ids["pizza"]) and box is not first)

    reports = generate(altered(one_zebra_and_no_pizza), k=500, recipe="paper", workers=1)
    assert 0 < reports["zebra"]["pairs"] == reports["zebra"]["hosts"]
    assert "and 1 donors" in reports["zebra"]["shortfall"]
    assert reports["pizza"]["shortfall"].startswith("500 short of 500: no partial photo has a usable pizza")
    assert "crowd" in reports["pizza"]["shortfall"]


def test_no_derivatives_sources_can_be_left_out(altered, pairs_of):
    def every_third_forbids(instances):
        for photo in instances["images"]:
            photo["license"] = 1 if photo["id"] % 3 else 3

    workspace = altered(every_third_forbids)
    for licenses, remainders in (("any", {0, 1, 2}), ("derivatives", {1, 2})):
        generate(workspace, k=30, recipe="paper", workers=1, licenses=licenses)
        assert {pair.host_id % 3 for pair in pairs_of(workspace)} == remainders
        assert {paste.donor_id % 3 for pair in pairs_of(workspace) for paste in pair.pastes} == remainders


@pytest.mark.parametrize(
    ("name", "url", "forbids"),
    [
        ("Attribution-NonCommercial-NoDerivs License", None, True),
        ("CC BY-ND 4.0", None, True),
        ("No Derivative Works", None, True),
        (None, "http://creativecommons.org/licenses/by-nc-nd/2.0/", True),
        ("Attribution-NonCommercial-ShareAlike License", "http://creativecommons.org/licenses/by-nc-sa/2.0/", False),
        ("Photos by NDTV", None, False),
        (None, None, False),
    ],
)
def test_licences(name, url, forbids):
    assert forbids_derivatives(Photo(1, Path("a.jpg"), 1, 1, name, url)) is forbids


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--novel", "unicorn"], "Choose from pizza, zebra"),
        (["--pairs", "../up"], "cannot name a set"),
        (["--k", "0"], "--k"),
        (["--workers", "100000"], "between 1 and"),
    ],
)
def test_mistakes_get_a_message_and_make_no_set(workspace, arguments, message):
    result = CliRunner().invoke(main, ["generate", "--workspace", str(workspace.root), *arguments])
    assert result.exit_code != 0
    assert message in result.stderr
    assert workspace.pairs.sets() == []


def test_the_command_prints_only_json(workspace):
    arguments = ["--novel", " Pizza,zebra", "--k", "3", "--recipe", "paper", "--workers", "1", "--json"]
    result = CliRunner().invoke(main, ["generate", "--workspace", str(workspace.root), *arguments])
    assert {name: report["pairs"] for name, report in json.loads(result.stdout).items()} == {"pizza": 3, "zebra": 3}


@pytest.mark.parametrize("recipe", ["clean", "paper"])
@pytest.mark.parametrize("more", [True, False])
def test_clean_turns_to_related_classes_only_after_the_listed_candidates(workspace, pairs_of, recipe, more):
    (workspace.root / "lexicon.toml").write_text(
        '[zebra]\ncandidates = ["cow"]\nmore_candidates = ["giraffe"]\n[elephant]\ncandidates = ["zebra", "cow"]\n'
    )
    workspace = Workspace.open(workspace.root, {"generate": {"more_candidates": more, "extra_noise": 0}})
    generate(workspace, "zebra", 250, recipe, workers=1)
    replaced = [pair.candidate for pair in pairs_of(workspace)]
    assert set(replaced) == ({"cow", "giraffe", "elephant"} if more and recipe == "clean" else {"cow"})
    assert "elephant" not in replaced[: replaced.count("cow")]
