"""The captions that the held-out split hides. Only all-captions baselines may read them."""

from synth.data.catalog import Catalog
from synth.data.dataset import read_dataset
from synth.data.problems import Problems
from synth.data.readers.table import read_annotations
from synth.data.records import Photo
from synth.data.schema import read_assignments


def held_out_captions(catalog: Catalog) -> list[tuple[Photo, list[str]]]:
    """They come from the user's files, because the catalog does not keep them."""
    root, problems = catalog.sources.coco, Problems()
    if not root:
        return []
    files = read_annotations(root, problems, catalog.formats).files
    dataset = read_dataset(root, files, catalog.lexicon.canonical, problems, read_assignments(catalog.root))
    problems.raise_errors()
    photos = {photo.id: photo for photo in (*catalog.photos("partial"), *catalog.unlabelled_photos())}
    captions, renamed = dataset.captions, catalog.renaming.caption
    return [(photo, [*map(renamed, captions[key])]) for key, photo in photos.items() if captions.get(key)]
