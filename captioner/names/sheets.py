"""The sheet that shows what a name was learnt from."""

from collections.abc import Mapping
from pathlib import Path

from PIL import Image

from captioner.names.store import Name, crop_path, sheet_path
from synth.core.atomic import atomic_path
from synth.data.crop_sheet import write_crop_sheet
from synth.data.photos import read_photo

NOTES = {"photo": "this is it", "not": "NOT it", "look-alike": "NOT it: from the library"}


def write_sheet(folder: Path, name: Name, new_crops: Mapping[str, Image.Image]) -> Path:
    for example in name.examples:
        if example.key in new_crops:
            with atomic_path(crop_path(folder, example)) as unfinished:
                new_crops[example.key].save(unfinished, "JPEG", quality=90)
    ordered = [*name.having("photo"), *name.having("not"), *name.having("look-alike")]
    shown = [example for example in ordered if crop_path(folder, example).is_file()]
    crops = ((Image.fromarray(read_photo(crop_path(folder, each))), each.file, NOTES[each.role]) for each in shown)
    if shown:
        write_crop_sheet(sheet_path(folder, name), crops, len(shown))
    return sheet_path(folder, name)
