"""Lay out one COCO object as bare photos of a new kind, under the invented word of protocol `renamed`.

    python -m benchmarks.kinds_data OUT [NAME] [--coco DIR]

It writes teach/WORD and library/ from the training photos, and test/WORD and others/ from the test photos. Half of the
library and of the others show things that are like the object.
"""

import random
import shutil
from pathlib import Path

import click

from synth.data.dataset import read_dataset
from synth.data.problems import Problems
from synth.data.readers.table import read_annotations
from synth.data.records import PhotoId
from synth.data.splits import in_order, read_id_lists
from synth.words.lexicon import Lexicon
from synth.words.renaming import Renaming

SAMPLE = Path(__file__).resolve().parents[2] / "shared" / "coco-sample"


@click.command(help=__doc__)
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.argument("name", default="pizza")
@click.option("--coco", type=click.Path(exists=True, path_type=Path), default=SAMPLE, help="With a splits/ folder.")
def main(out: Path, name: str, coco: Path) -> None:
    lexicon, problems = Lexicon.load(), Problems()
    dataset = read_dataset(coco, read_annotations(coco, problems).files, lexicon.canonical, problems)
    lists, word = read_id_lists(coco / "splits", problems), Renaming(lexicon, [name]).words[name]
    boxed = {box.photo for box in dataset.boxes if box.category == name}

    def copy(keys: set[PhotoId], count: int, folder: str) -> None:
        (out / folder).mkdir(parents=True, exist_ok=True)
        for key in random.Random(0).sample(in_order(keys), min(count, len(keys))):
            shutil.copy(coco / dataset.photos[key].path, out / folder)

    for split, own, rest, count in (("train", "teach", "library", 40), ("test", "test", "others/all", 20)):
        captions = {key: dataset.captions[key] for key in lists[split] if key in dataset.captions}
        naming = lexicon.matcher_of(name).photos_naming(captions)
        without = captions.keys() - naming - boxed
        similar = (lexicon.matcher_of(each).photos_naming(captions) for each in lexicon.entry(name).candidates)
        alike = without & set().union(*similar)
        copy(naming, 20, f"{own}/{word}")
        copy(alike, count // 2, rest)
        copy(without - alike, count // 2, rest)
    print(f"synth add {word} --photos {out / 'teach' / word} --library {out / 'library'}")


if __name__ == "__main__":
    main()
