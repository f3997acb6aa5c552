"""The data card: a Markdown page with a Hugging Face header, and its pictures."""

from collections import defaultdict
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

import yaml

from synth.pairs.standing import Status
from synth.publishing import sections
from synth.publishing.contact_sheet import draw_sheet, sample_of
from synth.publishing.curated_set import CuratedSet
from synth.publishing.destination import replacing
from synth.publishing.markdown import literal
from synth.publishing.plots import plot_counts, plot_noise
from synth.review.card_states import note_card
from synth.review.summary import summarise
from synth.workspace import Workspace

SIZE_CATEGORIES = {"n<1K": 10**3, "1K<n<10K": 10**4, "10K<n<100K": 10**5, "100K<n<1M": 10**6, "1M<n<10M": 10**7}


def write_card(workspace: Workspace, out: Path | str | None = None, set_name: str | None = None) -> Path:
    """Write `SET.md` and its pictures in `SET/` to the folder `out` (default: `data_cards/` in the workspace)."""
    folder = workspace.root / "data_cards" if out is None else Path(out).expanduser()
    curated = CuratedSet.load(workspace.catalog, workspace.pairs, workspace.settings.preset, set_name)
    name = curated.info.name
    with replacing(workspace.root, folder, f".{name}.psnoc-card", shared=True) as unfinished:
        render_card(curated, unfinished / f"{name}.md", name)
    note_card(workspace.pairs, name, folder / f"{name}.md")
    return folder / f"{name}.md"


def render_card(curated: CuratedSet, page: Path, pictures: str, data_files: str | None = None) -> None:
    """`pictures` names a folder beside `page`. `data_files` is the pattern by which `datasets` finds the pairs."""
    store, name = curated.store, curated.info.name
    review, reports = summarise(store, name), store.reports(name)
    scores: defaultdict[Status, list[float]] = defaultdict(list)
    for reviewed in store.pairs(name):
        scores[reviewed.status].append(reviewed.pair.noise)

    folder = page.parent / pictures
    folder.mkdir()
    plot_counts(review.by_novel, folder / "counts.png")
    plot_noise(scores, folder / "noise.png")
    examples = "Every pair has a source that forbids derivatives." if curated.pairs else "No pair is curated."
    if sample := sample_of(
        list(filter(curated.may_be_shared, group)) for group in sections.by_object(curated).values()
    ):
        draw_sheet([(curated.picture_of(kept.pair), kept.captions[0].text) for kept in sample], folder / "sheet.jpg")
        examples = f"![Contact sheet of curated pairs]({quote(pictures)}/sheet.jpg)\n\n{sections.examples(sample)}"

    template = Template(resources.files("synth.publishing").joinpath("card_template.md").read_text(encoding="utf-8"))
    text = template.substitute(
        header=yaml.safe_dump(_header(curated, data_files), sort_keys=False).strip(),
        name=literal(name),
        pictures=quote(pictures),
        summary=sections.summary(curated),
        examples=examples,
        sources=sections.sources(curated),
        settings=sections.settings(curated),
        counts=sections.counts(curated, review, reports),
        refusals=sections.refusals(reports),
        reuse=sections.reuse(curated),
        noise=sections.noise(curated),
        review=sections.review(review),
        licenses=sections.licenses(curated),
    )
    page.write_text(text, encoding="utf-8", newline="\n")


def _header(curated: CuratedSet, data_files: str | None) -> dict[str, Any]:
    header: dict[str, Any] = {
        "pretty_name": f"Synthetic pairs: {curated.info.name}",
        "language": ["en"],
        "license": "other",
        "license_name": "source-photo-licenses",
        "annotations_creators": ["machine-generated"],
        "task_categories": ["image-to-text", "object-detection"],
        "task_ids": ["image-captioning"],
        "size_categories": [name for name, limit in SIZE_CATEGORIES.items() if len(curated.pairs) < limit][:1],
        "tags": ["synthetic", "novel-object-captioning", "psnoc"],
    }
    if data_files:
        header["configs"] = [{"config_name": "default", "data_files": [{"split": "train", "path": data_files}]}]
    return header
