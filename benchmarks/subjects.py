"""Teaches the subjects of a folder that is laid out like `shared/subjects`, and counts the names found in photos.

No caption is written: one has each sure name and no other, and writing it takes three times as long as finding them.
"""

import argparse
import json
import shutil
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import captioner
import synth
from captioner.index.store import Index
from captioner.names.findings import Finder
from captioner.names.store import FOLDER, Taught
from captioner.settings import NameSettings

SHARED = Path(__file__).resolve().parents[2] / "shared"


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--subjects", type=Path, default=SHARED / "subjects")
    made.add_argument("--groups", default="ab", help="each is taught alone")
    made.add_argument("--keep", type=Path, help="a folder for the index, so that another run computes less")
    made.add_argument("--show", action="store_true", help="list the mistakes")
    return made


def read_subjects(folder):
    subjects = json.loads((folder / "subjects.json").read_text(encoding="utf-8"))
    return [
        each | {part: sorted((folder.resolve() / part / each["folder"]).iterdir()) for part in ("teach", "test")}
        for each in subjects
    ]


def strangers():
    ids = (SHARED / "subjects/strangers.txt").read_text().split()
    return [SHARED / f"coco-sample/images/{int(each):012}.jpg" for each in ids]


@contextmanager
def taught(subjects, keep, left_out=None):
    """A workspace that knows only these subjects, each without its teaching photo at the place `left_out`."""
    with TemporaryDirectory() as temporary, synth.listening(lambda _: None):
        (root := keep or Path(temporary)).mkdir(parents=True, exist_ok=True)
        shutil.rmtree(root / FOLDER, ignore_errors=True)
        for each in subjects:
            photos = [photo for place, photo in enumerate(each["teach"]) if place != left_out]
            captioner.teach(each["name"], photos, kind=each["kind"], workspace=root)
        yield synth.Workspace.open(root)


def findings(workspace, photos):
    with Index.opened(workspace.root) as index:
        finder = Finder(index, Taught.read(workspace.root / FOLDER), NameSettings().threshold, None)
        return {photo: finder.find(finder.scene(index.photo(str(photo)))) for photo in photos}


def counted(workspace, truth, untaught=(), show=False):
    """`truth` has each photo's name, or None."""
    counts = Counter(positives=sum(map(bool, truth.values())), untaught=len(untaught))
    for photo, found in findings(workspace, truth).items():
        said = [each.name.name for each in found if each.sure]
        right = truth[photo] in said
        counts.update(right=right, wrong=len(said) - right, named=photo in untaught and bool(said))
        counts.update(unsure=not right and any(each.name.name == truth[photo] for each in found))
        if show and said != [*filter(None, [truth[photo]])]:
            print(
                " ", *photo.parts[-3:], truth[photo], [(each.name.name, each.confidence, each.sure) for each in found]
            )
    return counts


def summary(counts):
    right, wrong, positives = counts["right"], counts["wrong"], counts["positives"]
    untaught = f"; {counts['named']} of {counts['untaught']} untaught photos named" * bool(counts["untaught"])
    return (
        f"F1 {200 * right / (right + wrong + positives):.1f}; {right} of {positives} found, "
        f"and {counts['unsure']} more unsure; {wrong} false names{untaught}"
    )
