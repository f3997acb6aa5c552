"""The user's photos of an object: finding them, boxing the object, and copying them into the workspace."""

import hashlib
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from synth.core import events
from synth.core.atomic import atomic_path
from synth.core.errors import Remedy, UserError
from synth.data.dataset import read_dataset
from synth.data.folders import photos_in, unread_message
from synth.data.masks import encode_mask, mask_of
from synth.data.photos import read_alpha, read_photo
from synth.data.problems import Problems, listed
from synth.data.readers.table import PER_PHOTO_BOXES, read_annotations, read_coco_files
from synth.data.records import Box, Photo, PhotoId, Rect

PHOTOS_FOLDER = "objects/photos"
MOST_PHOTOS = 5000
HELD_BACK_SHARE = 0.2
LONGEST_SIDE = 1280
# A cut-out that touched its photo's edge would look cut off, and would be passed over as a donor.
CUT_OUT_MARGIN = 0.1
LEAST_TRANSPARENT_SHARE = 0.02


@dataclass
class OwnPhoto:
    """`photo` is the workspace's copy of `source`, and the boxes are in that copy's pixels."""

    source: Path
    photo: Photo
    boxes: list[Box] = field(default_factory=list)
    score: float | None = None  # how sure the search was of the boxes; None if they were given, or there was none
    kept: bool = False


Annotated = dict[Path, tuple[Photo, list[Box]]]


def photo_files(folder: Path, workspace_root: Path) -> list[Path]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder.", Remedy("Give --photos the folder with photos of the object."))
    if len(files := files_below(folder, workspace_root, MOST_PHOTOS + 1)) > MOST_PHOTOS:
        raise UserError(f"{folder} holds more than {MOST_PHOTOS:,} photos, the limit. Choose a smaller folder.")
    if not files:
        raise UserError(f"{folder} holds no photos. Put JPEG, PNG or WebP files of the object there.")
    return files


def files_below(folder: Path, workspace_root: Path, most: int | None = None) -> list[Path]:
    """The photos in a folder and its subfolders, less the workspace's own copies."""
    unread = list[str]()
    found = photos_in([folder], lambda error: events.warn(f"{error}. That folder is left out."), unread=unread.append)
    outside = (path for path in map(Path, found) if not path.is_relative_to(workspace_root / "objects"))
    files = sorted(islice(outside, most))
    if unread:
        events.warn(unread_message(unread))
    return files


def content_key(source: Path) -> str:
    """The end of a copy's id. It comes from the file's content, so renaming it or adding it twice changes nothing."""
    try:
        with source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError as error:
        raise UserError(f"{source} cannot be read: {error.strerror}. Replace it with a whole copy.") from None


def storable(path: Path) -> str:
    """SQLite takes only Unicode, and a file's name may be any bytes."""
    return str(path).encode(errors="replace").decode()


def held_back(ids: Collection[PhotoId], before: Mapping[PhotoId, bool]) -> set[PhotoId]:
    """A fifth of the photos. `before` says which were held back: one that may have been trained on never is later."""
    held = {key for key in ids if before.get(key)}
    lacking = max(0, int(HELD_BACK_SHARE * len(ids)) - len(held))
    return held.union(sorted((key for key in ids if key not in before), key=str)[:lacking])  # hashes, so a shuffle


def read_annotated(
    file: Path | None, folder: Path, name: str, canonical: Callable[[str], str], problems: Problems
) -> Annotated:
    """The boxes of the object in a COCO file, or else in the folder's YOLO or VOC files, by photo.

    Where all boxes are of one class, that may be called anything.
    """
    files = read_coco_files([file], problems) if file else read_annotations(folder, problems, PER_PHOTO_BOXES).files
    dataset, file = read_dataset(folder, files, canonical, problems), file or folder
    problems.raise_errors()
    if not dataset.photos:
        raise UserError(f"{file} names none of the photos in {folder}. Give the COCO file of those photos.")
    classes = sorted({box.category for box in dataset.boxes})
    if name not in classes and len(classes) != 1:
        cause = f"Its classes are {listed(classes)}: use one of these names" if classes else "Give an instances file"
        raise UserError(f"{file} has no boxes of '{name}'. {cause}.")
    wanted = name if name in classes else classes[0]
    if wanted != name:
        problems.warning("other-name", f"{file} has boxes of '{wanted}' only. They are taken as '{name}'.")
    annotated: Annotated = {folder / entry.path: (entry.photo(folder), []) for entry in dataset.photos.values()}
    for box in dataset.boxes:
        if box.category == wanted and not box.crowd:
            annotated[folder / dataset.photos[box.photo].path][1].append(box.unpacked())
    return annotated


def load_own_photo(source: Path, name: str, root: Path, annotated: Annotated) -> tuple[OwnPhoto, Image.Image]:
    """The photo at the size of its copy, with the boxes that its annotations or its alpha channel give."""
    described, boxes = annotated.get(source, (None, []))
    pixels = read_photo(described or source)
    if not boxes and (alpha := read_alpha(source)) is not None and alpha.mean() <= 1 - LEAST_TRANSPARENT_SHARE:
        pixels, boxes = _framed_cut_out(read_photo(source), alpha, source)
    photo, image = scaled_copy(pixels, f"own-{content_key(source)}", root, described)
    return OwnPhoto(source, photo, [_fitted(box, name, pixels.shape, photo) for box in boxes]), image


def scaled_copy(pixels: NDArray[np.uint8], key: str, root: Path, described: Photo | None) -> tuple[Photo, Image.Image]:
    image = Image.fromarray(pixels)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    credit = (described.license, described.license_url, described.url) if described else ()
    return Photo(key, root / PHOTOS_FOLDER / f"{key}.jpg", image.width, image.height, *credit), image


def save_copy(image: Image.Image, photo: Photo) -> None:
    """The copy is upright, and has none of the original's metadata, such as where it was taken."""
    with atomic_path(photo.path) as unfinished:
        image.save(unfinished, "JPEG", quality=95, subsampling=0)


def _framed_cut_out(
    pixels: NDArray[np.uint8], alpha: NDArray[np.bool_], source: Path
) -> tuple[NDArray[np.uint8], list[Box]]:
    if (bounds := Image.fromarray(alpha).getbbox()) is None:
        raise UserError(f"{source} is wholly transparent. Export the cut-out again.")
    left, top, right, bottom = bounds
    margin = math.ceil(CUT_OUT_MARGIN * max(right - left, bottom - top))
    mask = np.pad(alpha[top:bottom, left:right], margin)
    framed = np.pad(pixels[top:bottom, left:right], ((margin, margin), (margin, margin), (0, 0)), constant_values=255)
    return framed, [Box(0, "", Rect(margin, margin, right - left, bottom - top), segmentation=encode_mask(mask))]


def _fitted(box: Box, name: str, shape: tuple[int, ...], photo: Photo) -> Box:
    across, down = photo.width / shape[1], photo.height / shape[0]
    x, y, width, height = box.rect
    segmentation = None
    if (mask := mask_of(box, shape[1], shape[0])) is not None:
        scaled = Image.fromarray(mask).resize((photo.width, photo.height), Image.Resampling.NEAREST)
        segmentation = encode_mask(np.asarray(scaled))
    rect = Rect(x * across, y * down, width * across, height * down)
    return replace(box, photo_id=photo.id, category=name, rect=rect, segmentation=segmentation)
