"""Make COCO data into the case that `synth add` is for: an object that no training caption names, and a photo folder.

    python benchmarks/own_object_data.py OUT [NAME...] [--coco DIR] [--photos 30]

For each NAME it writes OUT/NAME/splits, where every photo whose captions name it is off train.txt, and
OUT/NAME/photos, a seeded sample of those photos with no annotations. OUT/together/splits has them all taken off.
"""

import random
import shutil
from pathlib import Path

import click

from synth.data.dataset import read_dataset
from synth.data.problems import Problems
from synth.data.readers.table import read_annotations
from synth.data.records import PhotoId
from synth.data.splits import IdLists, in_order, read_id_lists
from synth.words.lexicon import Lexicon

SAMPLE = Path(__file__).resolve().parents[2] / "shared" / "coco-sample"


def write_splits(folder: Path, lists: IdLists, taken_off: set[PhotoId]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for split, ids in lists.items():
        (folder / f"{split}.txt").write_text("".join(f"{key}\n" for key in ids if key not in taken_off))


@click.command(help=__doc__)
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.argument("names", nargs=-1)
@click.option("--coco", type=click.Path(exists=True, path_type=Path), default=SAMPLE, help="With a splits/ folder.")
@click.option("--photos", "count", type=click.IntRange(1), default=30)
def main(out: Path, names: tuple[str, ...], coco: Path, count: int) -> None:
    lexicon, problems = Lexicon.load(), Problems()
    dataset = read_dataset(coco, read_annotations(coco, problems).files, lexicon.canonical, problems)
    lists = read_id_lists(coco / "splits", problems)
    training = {key: dataset.captions[key] for key in lists["train"] if key in dataset.captions}
    together: set[PhotoId] = set()
    for name in names or ("skateboard", "teddy bear"):
        folder = out / name.replace(" ", "-")
        naming = lexicon.matcher_of(name).photos_naming(training)
        together |= naming
        write_splits(folder / "splits", lists, naming)
        (folder / "photos").mkdir(exist_ok=True)
        chosen = random.Random(0).sample(in_order(naming), min(count, len(naming)))
        for key in chosen:
            path = coco / dataset.photos[key].path
            shutil.copyfile(path, folder / "photos" / path.name)
        print(f"{name}: {len(naming)} photos off {folder}/splits/train.txt, {len(chosen)} of them in {folder}/photos")
    write_splits(out / "together" / "splits", lists, together)


if __name__ == "__main__":
    main()
