import re
from dataclasses import replace

import pytest
from huggingface_hub import DatasetCard
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from synth.data.catalog import Catalog
from synth.generation.generate import generate
from synth.publishing.card import write_card
from synth.publishing.curated_set import source_ids
from synth.publishing.markdown import table
from synth.review.audit import Audit

MARKUP = "<b>x</b> ![](x) $a$ ${header} :red[x] =1+1 a|b `c` \\| *d* &amp;"

pytestmark = pytest.mark.slow


def rows_of(markdown):
    """The text of each table row as a reader sees it. Anything in a cell but text and code is an error."""
    rows, inside = [], False
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
        if token.type == "tr_open":
            rows.append([])
        if token.type == "inline" and inside:
            assert {child.type for child in token.children} <= {"text", "code_inline"}
            rows[-1].append("".join(child.content for child in token.children))
        inside = token.type in ("td_open", "th_open")
    return rows


def section(page, title):
    return page.read_text(encoding="utf-8").split(f"\n## {title}\n")[1].split("\n## ")[0]


@given(st.text("ab1 \n\t`|\\*_~<>[]()!&#;:$-."))
@example(MARKUP)
def test_any_text_stays_text_in_its_cell(text):
    assert rows_of(table(("a", "b"), [(text, "next")]))[1] == [" ".join(text.split()), "next"]


def test_the_card_has_a_hub_header_and_its_pictures(synth, workspace, pairs):
    assert synth("card").exit_code == 0
    page = workspace.root / "data_cards/paper-0.md"
    card = DatasetCard.load(page)
    assert card.data.pretty_name == "Synthetic pairs: paper-0"
    assert card.data.size_categories == ["n<1K"] and "image-to-text" in card.data.task_categories
    pictures = re.findall(r"!\[.*\]\((.*)\)", card.text)
    assert len(pictures) == 3
    for picture in pictures:
        assert Image.open(page.parent / picture).convert("L").getextrema()[0] < 100
    assert str(workspace.root.parent.parent) not in card.content
    assert "Nobody has reviewed" in section(page, "Review")
    assert ["generate.recipe", "paper"] in rows_of(section(page, "Settings"))
    assert "67 paired photos" in section(page, "Sources")


def test_counts_reuse_and_review_follow_the_verdicts(workspace, pairs):
    write_card(workspace)
    workspace.pairs.flag([pairs[0].id], "bad-paste")
    workspace.pairs.accept([pairs[1].id, pairs[4].id])
    workspace.pairs.verdicts.edit_caption(pairs[1].id, pairs[1].captions[0].key, MARKUP)
    page = write_card(workspace)
    kept = pairs[1:4]
    assert rows_of(section(page, "Counts"))[1][:5] == ["pizza", "4", "4", "3", str(sum(len(p.captions) for p in kept))]
    donors = [(paste.donor_id, paste.donor_box) for pair in kept for paste in pair.pastes]
    reuse = ["pizza", "3", "1", str(len(set(donors))), str(max(map(donors.count, donors)))]
    assert rows_of(section(page, "Reuse"))[1][:5] == reuse
    assert "2 accepted, 1 flagged and 5 unreviewed. Captions: 1 edited" in section(page, "Review")
    assert rows_of(section(page, "Review"))[1:] == [["bad-paste", "1"]]
    examples = [row[2] for row in rows_of(section(page, "Examples"))[1:]]
    assert MARKUP in examples


def test_an_audit_is_reported_with_its_interval(workspace, pairs):
    audit = Audit(workspace.pairs)
    audit.start()
    number = audit.estimate().audit
    for reason in (None, None, None, "other"):
        workspace.pairs.verdicts.judge([audit.draw(number, "script")], reason, "script", audit=number)
    review = section(write_card(workspace), "Review")
    assert "4 pairs, drawn at random from 8, found 1 noisy: 25.0%, with a 95% interval of 4.6% to 69.9%." in review
    assert "has changed since" not in review
    workspace.pairs.flag([pair.id for pair in pairs], "other")
    page = write_card(workspace)
    assert "has changed since" in section(page, "Review")
    assert "No pair is curated" in section(page, "Examples")
    assert not (page.parent / "paper-0/sheet.jpg").exists()


def test_no_derivatives_sources_are_counted_and_can_be_left_out(workspace):
    generate(workspace, k=25, recipe="paper", workers=1)
    used = {
        key for kept in workspace.pairs.pairs() for key in (kept.pair.host_id, *(p.donor_id for p in kept.pair.pastes))
    }
    forbidding = sum("NoDerivs" in workspace.catalog.photo(key).license for key in used)
    assert forbidding > 0
    licenses = section(write_card(workspace), "Licences")
    assert f"No-derivatives sources: {forbidding} of {len(used)} photos" in licenses
    assert sum(int(row[2]) + int(row[3]) for row in rows_of(licenses)[1:]) == len(used)

    reports = generate(workspace, k=25, recipe="paper", workers=1, licenses="derivatives")
    page = write_card(workspace)
    assert "No-derivatives sources: 0 of" in section(page, "Licences")
    refused = sum(report["refusals"]["hosts"].get("license", 0) for report in reports.values())
    assert ["hosts", "license", str(refused)] in [row[:3] for row in rows_of(section(page, "Refusals"))]
    assert sorted(path.name for path in page.parent.glob("*.md")) == ["paper-0-derivatives.md", "paper-0.md"]


@pytest.mark.parametrize("part", ["paired", "partial"])
@pytest.mark.parametrize("every", [2, 1])
def test_no_pair_from_a_no_derivatives_photo_is_shown(workspace, pairs, monkeypatch, tmp_path, part, every):
    forbidding = {photo.id for photo in workspace.catalog.photos(part)[::every]}
    real, shown = Catalog.photo, []

    def photo(self, key):
        return replace(real(self, key), license="CC BY-ND" if key in forbidding else "CC BY", license_url=None)

    monkeypatch.setattr(Catalog, "photo", photo)
    monkeypatch.setattr("synth.publishing.card.draw_sheet", lambda cells, _: shown.extend(path for path, _ in cells))
    page = write_card(workspace)
    free = {workspace.root / pair.image for pair in pairs if forbidding.isdisjoint(source_ids(pair))}
    assert set(shown) == free and len(free) < len(pairs) and bool(free) == (every == 2)
    assert ("Every pair has a source that forbids" in section(page, "Examples")) == (every == 1)


def test_a_shortfall_is_stated_and_unreadable_photos_keep_their_paths_private(workspace, pairs, tmp_path):
    report = workspace.pairs.reports()["pizza"]
    report |= {"k": 9, "shortfall": "5 short of 9: add more.", "unreadable": [f"{tmp_path}/a.jpg is missing."]}
    workspace.pairs.save_report(None, "pizza", report)
    page = write_card(workspace, tmp_path / "cards")
    assert "pizza is 5 short of 9" in section(page, "Counts")
    assert "1 source photo could not be read" in section(page, "Refusals")
    assert str(tmp_path) not in page.read_text(encoding="utf-8")


@pytest.mark.parametrize("command", [("card",), ("export", "out")])
def test_without_pairs_the_remedy_is_named(synth, command):
    result = synth(*command)
    assert result.exit_code == 1 and "Run `synth generate` first" in result.stderr
