"""Everything that is wrong with a workspace's data, or with one annotation file."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from synth.data.boxes import Owner, boxes_in
from synth.data.coco import read_coco
from synth.data.dataset import refuse_climbing
from synth.data.layout import climbs_out
from synth.data.photos import read_photo
from synth.data.problems import Problems
from synth.data.sources import Sources
from synth.data.survey import survey
from synth.errors import UserError
from synth.workspace import Workspace


@dataclass(frozen=True)
class CheckReport:
    images: int
    annotations: int
    categories: int
    problems: Problems
    splits: dict[str, int] | None = None


def check_file(path: Path) -> CheckReport:
    """Look at one COCO file alone, and at none of its photos."""
    problems = Problems()
    try:
        file = read_coco(path, problems)
    except UserError as error:
        problems.error("unreadable-file", str(error))
        return CheckReport(0, 0, 0, problems)
    names = [image.file_name for image in file.images.values() if image.file_name]
    refuse_climbing(file, [name for name in names if climbs_out(name)], problems)
    owners = {one.image_id: Owner(one.image_id, math.inf, math.inf) for one in file.objects}
    owners |= {key: Owner(key, one.width or math.inf, one.height or math.inf) for key, one in file.images.items()}
    boxes_in(file, owners, file.categories, problems)
    return CheckReport(file.counts["images"], file.counts["annotations"], file.counts["categories"], problems)


def check_workspace(workspace: Workspace) -> CheckReport:
    """Read the user's data afresh, every photo in full, and change nothing."""
    table = workspace.user_settings.get("data", {})
    sources = Sources.of(workspace.root, table, workspace.lexicon, workspace.settings_source)
    found = survey(sources, workspace.lexicon, decode=True)
    dataset, problems = found.dataset, found.problems
    counts = Counter(found.parts.values())
    splits = {part: counts[part] for part in ("paired", "partial", "val", "test")}
    for part in ("val", "test"):
        splits[f"{part}_out_of_domain"] = sum(found.parts[key] == part for key in found.out_of_domain)
    if not problems.errors:
        with problems.catching("workspace"):
            _count_additions(
                workspace, splits, {key for key, part in found.parts.items() if part != "unlabelled"}, problems
            )
    images = len(dataset.photos) + len(dataset.left_out)
    return CheckReport(images, dataset.annotation_count, len(dataset.categories), problems, splits)


def _count_additions(workspace: Workspace, splits: dict[str, int], usable: set[int | str], problems: Problems) -> None:
    """Opening the catalog and the settings also checks them."""
    catalog = workspace.catalog
    _ = workspace.settings
    if any(catalog.part_of(key) is None for key in usable):
        problems.warning("new-photos", "Some photos that were left out can now be read. Run `synth init` to use them.")
    detected = {photo.id for photo in catalog.unlabelled_photos() if catalog.part_of(photo.id)}
    added = [photo for photo in catalog.photos("partial") if photo.path.is_relative_to(workspace.root / "objects")]
    splits["partial"] += len(added) + len(detected)
    for photo in added + catalog.photos("kept"):
        try:
            read_photo(photo)
        except UserError:
            problems.warning("unreadable-photo", f"{photo.path} is missing or damaged. Run its `synth add` again.")
    if catalog.added():
        splits["kept"] = catalog.count("kept")
        splits["val_out_of_domain"] = len(catalog.out_of_domain("val") & usable)
        splits["test_out_of_domain"] = len(catalog.out_of_domain("test") & usable)
