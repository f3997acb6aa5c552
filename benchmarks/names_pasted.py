"""How many subjects are found when they are small: cut from their test photos, and pasted into COCO photos.

The longer side of each is a share of its host's width. With --leave-one-out they are cut from teaching photos.
"""

from collections import Counter
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks.subjects import SHARED, counted, parser, read_subjects, strangers, summary, taught
from captioner.index.store import Index
from captioner.names.locating import subject_boxes
from captioner.names.scenes import RecognitionModels, Scene
from captioner.names.store import FOLDER, Taught


def sprites(workspace, name, photos):
    """The subject of each photo, with its mask as alpha. It is located as `captioner teach` would."""
    known = Taught.read(workspace.root / FOLDER)
    entry, models = known.find(name), RecognitionModels(known, None)
    with Index.opened(workspace.root) as index:
        scenes = [Scene(index.photo(str(photo)), index, models) for photo in photos]
        for scene, boxes in zip(scenes, subject_boxes(scenes, entry.kind, entry.coarse_embeddings()), strict=True):
            pixels, mask = scene.cutout(boxes[0])
            yield Image.fromarray(np.dstack([pixels, mask.astype(np.uint8) * 255]))


def pasted(sprite, hosts, share, random):
    host = Image.open(random.choice(hosts)).convert("RGB")
    side = min(round(host.width * share), host.height)
    sprite.thumbnail((side, side), Image.Resampling.LANCZOS)
    host.paste(
        sprite, (random.randint(0, host.width - sprite.width), random.randint(0, host.height - sprite.height)), sprite
    )
    return host


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--share", type=float, default=1 / 6)
    arguments.add_argument("--leave-one-out", type=int, nargs="+", metavar="PLACE", help="0, 1 or 2")
    options = arguments.parse_args()
    subjects, counts = read_subjects(options.subjects), Counter()
    hosts = sorted({*(SHARED / "coco-sample/images").iterdir()} - {*strangers()})
    for group in options.groups:
        own = [each for each in subjects if each["group"] == group]
        for left_out in options.leave_one_out or [None]:
            with taught(own, options.keep, left_out) as workspace, TemporaryDirectory() as folder:
                truth = {}
                for each in own:
                    photos = each["test"] if left_out is None else [each["teach"][left_out]]
                    for photo, sprite in zip(photos, sprites(workspace, each["name"], photos), strict=True):
                        path = Path(options.keep or folder, f"{each['folder']}-{photo.stem}.jpg")
                        pasted(sprite, hosts, options.share, Random(path.name)).save(path, quality=90)
                        truth[path] = each["name"]
                counts += counted(workspace, truth, show=options.show)
    print(summary(counts))


if __name__ == "__main__":
    main()
