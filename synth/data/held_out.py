"""The captions that the held-out split hides. Only all-captions baselines may read them."""

from synth.data.catalog import Catalog
from synth.data.dataset import read_dataset
from synth.data.layout import annotation_files
from synth.data.problems import Problems
from synth.data.records import Photo


def held_out_captions(catalog: Catalog) -> list[tuple[Photo, list[str]]]:
    """They come from the user's files, because the catalog does not keep them."""
    root, problems = catalog.sources.coco, Problems()
    captions = read_dataset(root, annotation_files(root), catalog.lexicon.canonical, problems).captions
    problems.raise_errors()
    photos = {photo.id: photo for photo in (*catalog.photos("partial"), *catalog.unlabelled_photos())}
    renamed = catalog.renaming.caption
    return [(photo, [*map(renamed, captions[key])]) for key, photo in photos.items() if captions.get(key)]
