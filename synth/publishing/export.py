"""The curated set as a folder that other tools read."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from synth.core import events
from synth.core.errors import UserError
from synth.data.layout import EXPORT_MANIFEST
from synth.generation.licenses import forbids_derivatives
from synth.publishing.card import render_card
from synth.publishing.curated_set import CuratedSet
from synth.publishing.destination import replacing
from synth.publishing.layouts import picture_name, write_coco, write_imagefolder
from synth.publishing.provenance import provenance, write_lines
from synth.workspace import Workspace

# The folder of the pictures, and what writes their index.
LAYOUTS = {"coco": ("images", write_coco), "imagefolder": ("train", write_imagefolder)}


@dataclass(frozen=True, slots=True)
class Exported:
    set_name: str
    pairs: int
    captions: int
    no_derivatives_sources: int


def export_pairs(workspace: Workspace, out: Path | str, format: str = "coco", set_name: str | None = None) -> Exported:
    """Write the curated pairs, their provenance and their card to `out`: a new or empty folder, or an older export."""
    if format not in LAYOUTS:
        raise UserError(f"'{format}' is not an export format. Choose {' or '.join(LAYOUTS)}.")
    out = Path(out).expanduser()
    data = workspace.catalog.sources.coco
    if data and format == "coco" and out.resolve().parent == data.resolve() and not (data / "annotations").is_dir():
        raise UserError(f"{out} would be read as part of the data in {data}. Name a folder outside it.")
    curated = CuratedSet.load(workspace.catalog, workspace.pairs, workspace.settings.preset, set_name)
    if not curated.pairs:
        raise UserError(
            f"No pair of set '{curated.info.name}' passes curation.policy '{workspace.settings.curation.policy}'. "
            "Accept some in `synth review`, make more with `synth generate --top-up`, or choose another policy."
        )

    pictures, write_index = LAYOUTS[format]
    with replacing(workspace.root, out, EXPORT_MANIFEST, shared=False) as folder:
        (folder / pictures).mkdir()
        for kept in events.track(curated.pairs, "Copying pictures"):
            shutil.copyfile(curated.picture_of(kept.pair), folder / pictures / picture_name(kept.pair))
        write_index(curated, folder)
        records = (provenance(curated, kept, f"{pictures}/{picture_name(kept.pair)}") for kept in curated.pairs)
        write_lines(folder / "provenance.jsonl", records)
        render_card(curated, folder / "README.md", "card", f"{pictures}/*" if format == "imagefolder" else None)
    return Exported(
        curated.info.name,
        len(curated.pairs),
        sum(len(kept.captions) for kept in curated.pairs),
        sum(map(forbids_derivatives, curated.sources.values())),
    )
