"""The sheet that shows what a name was learnt from."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from PIL import Image

from captioner.names.store import Name, Role, crop_path, sheet_path
from synth.core.atomic import atomic_path
from synth.data.crop_sheet import write_crop_sheet
from synth.data.photos import read_photo

NOTES: dict[Role, str] = {"photo": "this is it", "not": "NOT it", "look-alike": "NOT it: from the library"}


def write_sheet(
    folder: Path, name: Name, new_crops: Mapping[str, Image.Image], choices: Sequence[tuple[Image.Image, str, str]] = ()
) -> Path:
    """`choices` are crops that may show the subject, each with its file and its box."""
    for exemplar in name.exemplars:
        if exemplar.id in new_crops:
            with atomic_path(crop_path(folder, exemplar.source)) as unfinished:
                new_crops[exemplar.id].save(unfinished, "JPEG", quality=90)
    ordered = [(crop_path(folder, each.source), each) for role in NOTES for each in name.having(role)]
    shown = [(path, each) for path, each in ordered if path.is_file()]
    crops = ((Image.fromarray(read_photo(path)), each.source.file, NOTES[each.role]) for path, each in shown)
    if shown:
        write_crop_sheet(sheet_path(folder, name), chain(crops, choices), len(shown) + len(choices))
    return sheet_path(folder, name)
