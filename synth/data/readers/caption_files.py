"""A .txt or .caption beside each photo, with one caption on each line."""

from synth.core.text_files import read_text
from synth.data.readers import yolo
from synth.data.readers.folder import CocoBuilder, Folder, without_suffix


def find(folder: Folder) -> list[str]:
    beside = [
        file
        for file in folder.files
        if file.lower().endswith((".txt", ".caption")) and folder.photos_of(without_suffix(file))
    ]
    # Where a photo has both, the .txt holds tags or boxes.
    named = [file for file in beside if file.lower().endswith(".caption")]
    taken = set(map(without_suffix, named))
    texts = [file for file in beside if without_suffix(file) not in taken]
    return named + ([] if yolo.are_labels(folder, texts) else texts)


def read(files: list[str], found: CocoBuilder) -> None:
    for file in files:
        if photo := found.owner_of(file, without_suffix(file)):
            for line in [*filter(str.strip, read_text(found.folder.root / file).splitlines())] or [""]:
                found.caption(photo, line)
