"""Boxes from a detector, for the classes that the user's annotations have no boxes of."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from synth.core import events
from synth.core.errors import UserError
from synth.data.additions import Additions
from synth.data.boxes import StoredBox
from synth.data.catalog import Catalog
from synth.data.photos import read_photo
from synth.data.problems import counted, listed
from synth.data.records import Photo, PhotoId, shuffled
from synth.settings import DetectorSettings
from synth.words.lexicon import Entry


def predict_missing_boxes(
    catalog: Catalog, settings: DetectorSettings, novel: Iterable[str], passed_over: Collection[PhotoId] = ()
) -> int:
    """Find hosts, and donors too, for the novel objects. Return the number of new boxes.

    A candidate is looked for only where a paired caption names it. Each photo's result is saved at once, and no search
    is repeated. When the annotations cover every class that is needed, nothing is loaded.
    """
    wanted = _searches_left(catalog, settings.photos_per_class, list(novel))
    wanted = {photo: names for photo, names in wanted.items() if photo.id not in passed_over}
    if not wanted:
        return 0
    from synth.vision.detector import load_detector

    classes = sorted({name for names in wanted.values() for name in names})
    events.note(f"The annotations have no boxes of {', '.join(classes)}: looking in {counted(len(wanted), 'photo')}.")
    additions = Additions(catalog.root)
    detector = load_detector(settings, catalog.root)
    count, unreadable = 0, []
    for photo, names in events.track(wanted.items(), "Predicting boxes"):
        try:
            pixels = read_photo(photo)
        except UserError as error:
            unreadable.append(str(error))
            continue
        phrases = {name: search_phrases(catalog.lexicon.entry(name)) for name in names}
        found = {
            name: [StoredBox(photo.id, name, *each.rect, False, each.score, b"null") for each in detections]
            for name, detections in detector.find(pixels, phrases, settings.threshold).items()
        }
        additions.save_search(photo.id, found)
        count += sum(map(len, found.values()))
    if unreadable:
        events.warn(f"Left out {counted(len(unreadable), 'photo')}:\n  " + listed(unreadable, "\n  "))
    return count


def search_phrases(entry: Entry) -> list[str]:
    """The name, and its longer spellings: "bat" alone would also find the animal, and "baseball bat" does better."""
    return [entry.singular, *(other for other in entry.forms + entry.synonyms if other.endswith(f" {entry.singular}"))]


def _searches_left(catalog: Catalog, most: int, novel: list[str]) -> dict[Photo, list[str]]:
    lexicon, annotated = catalog.lexicon, set(catalog.annotated_classes())
    places: dict[str, list[Photo]] = {}

    candidates = sorted({candidate for name in novel for candidate in lexicon.entry(name).candidates})
    captions = catalog.captions("paired") if set(candidates) - annotated else {}
    library = {key: catalog.captions_of(key) for key in catalog.library() if catalog.part_of(key) == "paired"}
    for name in candidates:
        naming = lexicon.matcher_of(name, synonyms=True).photos_naming(library if name in annotated else captions)
        places[name] = [catalog.photo(key) for key in sorted(naming, key=shuffled)[:most]]

    # A held-out photo's captions may not say which object it shows, so each is searched for all of them.
    held_out = [name for name in catalog.sources.novel if name not in annotated]
    if set(held_out) & set(novel):
        unlabelled = sorted(catalog.unlabelled_photos(), key=lambda photo: shuffled(photo.id))
        places.update(dict.fromkeys(held_out, unlabelled[: most * len(held_out)]))

    wanted = defaultdict(list)
    for name, photos in places.items():
        done = Additions(catalog.root).searched(name)
        for photo in photos:
            if photo.id not in done:
                wanted[photo].append(name)
    return wanted
