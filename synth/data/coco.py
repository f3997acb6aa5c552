"""One COCO JSON file, as any labelling tool writes it."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from synth.core.errors import UserError
from synth.core.text_files import read_text
from synth.data.problems import Problems, counted, listed
from synth.data.records import PhotoId

T = TypeVar("T")
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,40}(\.0*)?")


class Image(msgspec.Struct, gc=False):
    id: Any = None
    file_name: Any = None
    width: Any = None
    height: Any = None
    license: Any = None
    flickr_url: Any = None
    coco_url: Any = None
    url: Any = None
    domain: Any = None  # in nocaps


class Annotation(msgspec.Struct, gc=False):
    id: Any = None
    image_id: Any = None
    category_id: Any = None
    bbox: Any = None
    area: Any = None
    iscrowd: Any = None
    score: Any = None  # a detector's confidence
    caption: Any = msgspec.UNSET
    # Polygons are nine tenths of a file, and few are ever used: they stay text until a box is asked for.
    segmentation: msgspec.Raw = msgspec.Raw(b"null")


class _Document(msgspec.Struct):
    images: list[Image] | None = None
    annotations: list[Annotation] | None = None
    categories: list[dict[str, Any]] | None = None
    licenses: Any = None


@dataclass
class CocoFile:
    """Ids are normalised, sizes are whole numbers or None, and every annotation kept has its photo."""

    path: Path
    counts: dict[str, int]  # of the entries as they stand in the file
    images: dict[PhotoId, Image] = field(default_factory=dict)
    categories: dict[PhotoId, str] = field(default_factory=dict)
    licenses: dict[PhotoId, tuple[str | None, str | None]] = field(default_factory=dict)
    captions: dict[PhotoId, list[str]] = field(default_factory=dict)
    objects: list[Annotation] = field(default_factory=list)
    splits: dict[str, str] = field(default_factory=dict)  # by a photo's path, where another format has its own
    broader: list[tuple[str, str]] = field(default_factory=list)  # a class, and one that it is a kind of
    located: bool = False  # each file_name is known to be a path from the data's folder


class NotCoco(UserError):
    """Valid JSON that holds something else."""


def photo_id(value: object) -> PhotoId:
    """42, 42.0 and "42" are one id. A number past 64 bits stays text, which is all that SQLite can hold."""
    if type(value) is int:
        return value if -(2**63) <= value < 2**63 else str(value)
    if isinstance(value, float) and value.is_integer():
        return photo_id(int(value))
    if isinstance(value, str) and (text := value.strip()):
        return photo_id(int(text.partition(".")[0])) if _WHOLE_NUMBER.fullmatch(text) else text
    raise UserError(f"{value!r:.60} is not an id. Use a whole number or a string.")


def read_json(path: Path) -> Any:
    return json_in(read_text(path), path)


def json_in(text: str, path: Path) -> Any:
    return _decode(text, path, object)


def read_captions_file(path: Path) -> CocoFile:
    """Runs of white space in a caption become one space, and blank captions are left out."""
    problems = Problems()
    file = read_coco(path, problems)
    problems.raise_errors()
    if not file.captions:
        cause = "holds boxes, not captions" if file.objects else "holds no captions"
        raise UserError(f"{path} {cause}. Give a COCO captions file.")
    return file


def read_coco(path: Path, problems: Problems) -> CocoFile:
    """Raise if the file cannot be parsed; add every other fault to `problems`."""
    document = _decode(read_text(path), path, _Document)
    if document.images is None and document.annotations is None:
        raise NotCoco(f"{path} has neither 'images' nor 'annotations'. Export it in COCO's format.")
    images, annotations, categories = document.images or [], document.annotations or [], document.categories or []
    file = CocoFile(path, {"images": len(images), "annotations": len(annotations), "categories": len(categories)})
    _take_images(file, images, problems)
    _take_categories(file, categories, problems)
    _take_annotations(file, annotations, problems)
    for entry in document.licenses if isinstance(document.licenses, list) else []:
        if isinstance(entry, dict) and (key := id_or_none(entry.get("id"))) is not None:
            file.licenses[key] = text_or_none(entry.get("name")), text_or_none(entry.get("url"))
    _check_name_fits(file, problems)
    return file


def id_or_none(value: object) -> PhotoId | None:
    try:
        return photo_id(value)
    except UserError:
        return None


def text_or_none(value: object) -> str | None:
    return value.strip() or None if isinstance(value, str) else None


def _decode(text: str, path: Path, schema: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=schema)
    except msgspec.ValidationError as error:
        raise NotCoco(f"{path} is not a COCO file: {error}. Export it in COCO's format.") from None
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be a COCO file. Export it again.") from None
    except msgspec.DecodeError as error:
        if (place := re.search(r"\(byte (\d+)\)", str(error))) is None:
            cause = "is truncated: its JSON stops before the end" if text.strip() else "is empty"
            raise UserError(f"{path} {cause}. Export or download it again.") from None
        near = text.encode()[max(0, int(place[1]) - 30) : int(place[1]) + 20].decode(errors="replace")
        raise UserError(f"{path}: {error}, near {near!r}. Correct it, or export it again.") from None


def _side(value: Any) -> int | None:
    try:
        side = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return round(side) if math.isfinite(side) and 1 <= side < 2**31 else None


def _take_images(file: CocoFile, images: list[Image], problems: Problems) -> None:
    nameless, repeated = [], []
    for place, image in enumerate(images, 1):
        image.id, image.file_name = id_or_none(image.id), text_or_none(image.file_name)
        image.width, image.height = _side(image.width), _side(image.height)
        image.domain = text_or_none(image.domain)
        if image.id is None:
            nameless.append(place)
        elif file.images.setdefault(image.id, image).file_name != image.file_name:
            repeated.append(image.id)
    if nameless:
        message = f"{file.path}: these entries of 'images' have no id: number {listed(nameless)}. Give each an id."
        problems.error("no-id", message, nameless)
    if repeated:
        message = f"{file.path}: two photos share each of these ids: {listed(repeated)}. Give each photo its own id."
        problems.error("repeated-id", message, repeated)


def _take_categories(file: CocoFile, categories: list[dict[str, Any]], problems: Problems) -> None:
    repeated = []
    for category in categories:
        key, name = id_or_none(category.get("id")), category.get("name")
        named = name is not None and str(name).strip()
        if key is not None and named and file.categories.setdefault(key, str(name)) != str(name):
            repeated.append(key)
    if repeated:
        message = f"{file.path}: two classes share each of these ids: {listed(repeated)}. Give each class its own id."
        problems.error("repeated-class-id", message, repeated)


def _take_annotations(file: CocoFile, annotations: list[Annotation], problems: Problems) -> None:
    orphans: list[PhotoId] = []
    classless: list[PhotoId] = []
    blank: list[PhotoId] = []
    for annotation in annotations:
        owner = annotation.image_id = id_or_none(annotation.image_id)
        # A file with no list of photos uses the ids of the files beside it.
        if owner is None or (file.images and owner not in file.images):
            orphans.append("(none)" if owner is None else owner)
            continue
        has_caption = annotation.caption is not msgspec.UNSET
        if has_caption and (words := (text_or_none(annotation.caption) or "").split()):
            file.captions.setdefault(owner, []).append(unicodedata.normalize("NFC", " ".join(words)))
        elif has_caption and not annotation.bbox:
            blank.append(owner)
        if annotation.bbox or not has_caption:
            category = annotation.category_id = id_or_none(annotation.category_id)
            if category in file.categories:
                file.objects.append(annotation)
            else:
                classless.append("(none)" if category is None else category)
    for code, ids, noun, cause in (
        ("unknown-photo", orphans, "annotation", "whose photo is missing from 'images'; image_id"),
        ("unknown-class", classless, "annotation", "with no 'caption' and no class in 'categories'; category_id"),
        ("blank-caption", blank, "blank caption", "of photo"),
    ):
        if distinct := list(dict.fromkeys(ids)):
            message = f"{file.path}: left out {counted(len(ids), noun)} {cause} {listed(distinct)}."
            problems.warning(code, message, distinct)


def _check_name_fits(file: CocoFile, problems: Problems) -> None:
    name = file.path.name.lower()
    if name.startswith("captions") and file.objects and not file.captions:
        holds = "boxes, not captions"
    elif name.startswith("instances") and file.captions and not file.objects:
        holds = "captions, not boxes"
    else:
        return
    problems.error(
        "swapped", f"{file.path} holds {holds}. If the captions and instances files are swapped, rename them."
    )
