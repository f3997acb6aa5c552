"""The data on which teaching is measured. It leaves out the subjects' test photos and strangers."""

import argparse
import json
import sqlite3
from pathlib import Path

from captioner.index.migrations import migrate
from captioner.index.store import Index
from captioner.names.lesson import Lesson, scenes_of
from captioner.names.store import Name
from synth.core.errors import UserError

LOOK_ALIKES = {
    "dog": 40,
    "cat": 40,
    "teddy bear": 18,
    "vase": 12,
    "clock": 8,
    "bowl": 8,
    "backpack": 8,
    "cup": 4,
    "bottle": 4,
}


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--workspace", required=True, help="a workspace on the COCO sample")
    made.add_argument("--subjects", type=Path, default=Path(__file__).resolve().parents[2] / "shared" / "subjects")
    return made


def temporary_index():
    migrate(database := sqlite3.connect(""), path := Path("temporary/index.sqlite"))
    return Index({path: database})


def read_subjects(folder, index, models, groups="ab"):
    """Each subject's entry, with `scenes` of its three photos."""
    subjects = json.loads((folder / "subjects.json").read_text(encoding="utf-8"))
    subjects = [each for each in subjects if each["group"] in groups]
    for each in subjects:
        each["scenes"] = list(
            scenes_of(sorted((folder / "teach" / each["folder"]).iterdir()), index, models, each["name"])
        )
    return subjects


def look_alikes(catalog, folder):
    """Training photos with the largest boxes of the subjects' kinds, in two halves: a library, and those to judge."""
    strangers, chosen = {int(each) for each in (folder / "strangers.txt").read_text().split()}, {}
    for kind, count in LOOK_ALIKES.items():
        boxes = sorted(catalog.boxes_of(kind, "paired"), key=lambda box: -box.rect.area)
        ids = dict.fromkeys(box.photo_id for box in boxes if not box.crowd and box.photo_id not in strangers)
        chosen.update((key, catalog.photo(key).path) for key in list(ids)[:count])
    paths = list(chosen.values())
    return paths[::2], paths[1::2]


def lesson_without(subject, left_out, models, threshold):
    lesson = Lesson(Name(name=subject["name"], kind=subject["kind"]), [], models, threshold)
    scenes = [scene for number, scene in enumerate(subject["scenes"]) if number != left_out]
    try:
        lesson.add(scenes)
    except UserError:  # the two disagree, and the user insists
        lesson.add(scenes[:1])
        lesson.add(scenes[1:], [scene.photo.file for scene in scenes])
    return lesson


def f1_line(title, right, wrong, positives):
    f1 = 200 * right / (right + wrong + positives)
    return f"{title}: F1 {f1:.1f}, found {right} of {positives}, {wrong} false names"
