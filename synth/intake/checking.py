"""Everything that is wrong with a workspace's data, or with one annotation file."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from synth.core.errors import UserError
from synth.data.boxes import Owner, boxes_in
from synth.data.catalog import Catalog
from synth.data.coco import read_coco
from synth.data.dataset import refuse_climbing
from synth.data.layout import climbs_out
from synth.data.photos import read_photo
from synth.data.problems import Problems, counted, listed
from synth.data.readers.table import FORMATS
from synth.data.splits import in_order
from synth.data.survey import Survey, survey
from synth.review.card_states import stale_cards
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
    try:
        formats = workspace.catalog.formats
    except UserError:  # it is reported below
        formats = list(FORMATS)
    found = survey(workspace.sources, workspace.lexicon, decode=True, formats=formats)
    dataset, problems = found.dataset, found.problems
    counts = Counter(found.parts.values())
    splits = {part: counts[part] for part in ("paired", "partial", "val", "test")}
    for part in ("val", "test"):
        splits[f"{part}_out_of_domain"] = sum(found.parts[key] == part for key in found.out_of_domain)
    if not problems.errors:
        with problems.catching("workspace"):
            catalog, _ = workspace.catalog, workspace.settings  # opening them checks them
            _compare_splits(catalog, found)
            for message in stale_cards(workspace.pairs):
                problems.warning("stale-card", message)
            _count_additions(
                catalog, splits, {key for key, part in found.parts.items() if part != "unlabelled"}, problems
            )
    images = len(dataset.photos) + len(dataset.left_out)
    return CheckReport(images, dataset.annotation_count, len(dataset.categories), problems, splits)


def _compare_splits(catalog: Catalog, found: Survey) -> None:
    stored = catalog.stored_split()
    today = {key: (part, key in found.out_of_domain) for key, part in found.parts.items()}
    if moved := in_order(key for key in stored.keys() & found.dataset.photos.keys() if stored[key] != today.get(key)):
        message = (
            f"`synth init` would now place {counted(len(moved), 'photo')} differently: "
            f"{listed(moved)}. The stored split stays in use. To split anew, run `synth init`; trained steps may "
            "then be stale."
        )
        found.problems.warning("older-split", message, moved)


def _count_additions(catalog: Catalog, splits: dict[str, int], usable: set[int | str], problems: Problems) -> None:
    if any(catalog.part_of(key) is None for key in usable):
        problems.warning("new-photos", "Some photos that were left out can now be read. Run `synth init` to use them.")
    detected = {photo.id for photo in catalog.unlabelled_photos() if catalog.part_of(photo.id)}
    added = [photo for photo in catalog.photos("partial") if photo.path.is_relative_to(catalog.root / "objects")]
    splits["partial"] += len(added) + len(detected)
    library = catalog.library()
    for key in library:
        splits[str(catalog.part_of(key))] += 1
    for photo in [*added, *catalog.photos("kept"), *map(catalog.photo, library)]:
        try:
            read_photo(photo)
        except UserError:
            problems.warning("unreadable-photo", f"{photo.path} is missing or damaged. Run its `synth add` again.")
    if catalog.added():
        splits["kept"] = catalog.count("kept")
        splits["val_out_of_domain"] = len(catalog.out_of_domain("val") & usable)
        splits["test_out_of_domain"] = len(catalog.out_of_domain("test") & usable)
