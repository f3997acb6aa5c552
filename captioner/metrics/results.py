"""COCO results files: {"image_id", "caption"}, in a JSON list or one on each line."""

from collections import Counter
from pathlib import Path
from typing import Any

from captioner.metrics.report import listed_photos, score_captions, score_domains
from synth.core.errors import UserError
from synth.core.text_files import json_lines, read_text
from synth.data.coco import json_in, photo_id, read_captions_file
from synth.data.records import PhotoId

MOST_CHARACTERS = 5_000
SHAPE = 'A results file is a JSON list of {"image_id": ..., "caption": "..."}.'


def score_files(results: Path, references: Path, *, java: bool = True) -> dict[str, Any]:
    """Score a results file against a COCO captions file. As in COCO's own tool, only photos with a result count."""
    predictions = read_results(results)
    file = read_captions_file(references)
    captions = {photo: texts for photo, texts in file.captions.items() if any(map(str.strip, texts))}
    if unknown := [photo for photo in predictions if photo not in captions]:
        raise UserError(
            f"{references} has no caption for {listed_photos(unknown)} of {results}. "
            "Give the captions file of the same split, or remove these results."
        )
    _refuse_long_captions(references, {photo: max(captions[photo], key=len) for photo in predictions})
    report = score_captions(predictions, captions, java=java)
    domains = {photo: image.domain for photo, image in file.images.items()}
    if by_domain := score_domains(predictions, captions, domains, java=java):
        report["domains"] = by_domain
    if unscored := [photo for photo in captions if photo not in predictions]:
        report["warnings"].append(
            f"{results} has no result for {listed_photos(unscored)}. The scores are of the other {len(predictions):,}."
        )
    if blank := [photo for photo, caption in predictions.items() if not caption.strip()]:
        report["warnings"].append(f"{len(blank):,} of the results are blank, and score 0: {listed_photos(blank)}.")
    return report


def read_results(path: Path) -> dict[PhotoId, str]:
    text = read_text(path)
    lines = text.strip().splitlines()
    named_so = path.name.lower().removesuffix(".gz").endswith(".jsonl")
    in_lines = text.lstrip().startswith("{") and (named_so or (len(lines) > 1 and lines[0].rstrip().endswith("}")))
    rows: Any = list(json_lines(text, path)) if in_lines else json_in(text, path)
    if isinstance(rows, dict) and "annotations" in rows:
        raise UserError(f"{path} is an annotations file, not results. Give the results first, then the references.")
    if not isinstance(rows, list) or not rows:
        raise UserError(f"{path} holds no results. {SHAPE}")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict) or type(row.get("image_id")) not in (int, float, str):
            raise UserError(f"{path}: result {number} has no image_id. {SHAPE}")
        if isinstance(row.get("caption"), list) and len(row["caption"]) == 1:  # as `batch_decode` leaves it
            [row["caption"]] = row["caption"]
        if not isinstance(row.get("caption"), str):
            raise UserError(f"{path}: the result for photo {row['image_id']} has no caption text. {SHAPE}")
    ids = [photo_id(row["image_id"]) for row in rows]
    if repeated := [photo for photo, times in Counter(ids).items() if times > 1]:
        raise UserError(f"{path} has more than one result for {listed_photos(repeated)}. Keep one for each photo.")
    predictions = {photo: row["caption"] for photo, row in zip(ids, rows, strict=True)}
    _refuse_long_captions(path, predictions)
    return predictions


def _refuse_long_captions(path: Path, captions: dict[PhotoId, str]) -> None:
    if long := [photo for photo, caption in captions.items() if len(caption) > MOST_CHARACTERS]:
        raise UserError(
            f"{path}: a caption of {listed_photos(long)} is over {MOST_CHARACTERS:,} characters. Shorten it."
        )
