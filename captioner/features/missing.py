"""What to do about images that have no imported features. psnoc cannot compute them, and never mixes extractors."""

import json
from collections.abc import Sequence
from pathlib import Path

from synth.core.atomic import write_bytes
from synth.core.errors import Remedy, UserError
from synth.data.records import Photo

LIST_NAME = "missing.jsonl"
# Published feature files lack a few photos. More than this share means that a file was forgotten.
SHARE_LEFT_OUT = 0.02


def explain_missing(missing: Sequence[Photo | Path], wanted: Sequence[Photo | Path], folder: Path) -> list[str]:
    """Refuse if a synthetic photo or many real ones are missing; else return a line for each real one left out."""
    real = [source for source in missing if isinstance(source, Photo)]
    if len(real) < len(missing) or len(real) > SHARE_LEFT_OUT * sum(isinstance(each, Photo) for each in wanted):
        raise UserError(*list_missing(missing, folder))
    return [f"Photo {photo.id} ({photo.path}) has no imported features." for photo in real]


def list_missing(missing: Sequence[Photo | Path], folder: Path) -> tuple[str, Remedy]:
    """Write the list of the missing images, and say what to do with it."""
    rows = [(each.id, each.path) if isinstance(each, Photo) else (each.stem, each) for each in missing]
    lines = (json.dumps({"image_id": key, "file": str(path)}) + "\n" for key, path in rows)
    write_bytes(folder / LIST_NAME, "".join(lines).encode())
    real = sum(isinstance(source, Photo) for source in missing)
    cause = f"{real:,} real and {len(missing) - real:,} synthetic photos have no imported features"
    return f"{cause}, such as {rows[0][1]}.", Remedy(
        f"Extractors are never mixed: run yours on the images listed in {folder / LIST_NAME}, then "
        "`captioner features --import PATH`. Or set features.extractor in psnoc.toml to one of psnoc's own, "
        "and `captioner features` extracts real and synthetic photos alike.",
        "own-features",
    )
