"""Which objects a workspace's data could hold out."""

from collections import Counter

from synth.data.catalog import Catalog
from synth.data.records import shuffled

PHOTOS_READ = 3000


def objects_held(catalog: Catalog) -> dict[str, float]:
    """Each with the share of the paired photos whose captions name it, commonest first.

    They are the classes that have boxes. In data with none, they are the lexicon's, which a detector then finds.
    """
    lexicon, captions = catalog.lexicon, catalog.captions("paired")
    names = {*(catalog.annotated_classes() or lexicon.names())} - {*catalog.novel()}
    matcher = lexicon.matcher({name: lexicon.forms(name) for name in sorted(names)})
    read = sorted(captions, key=shuffled)[:PHOTOS_READ]
    counts = Counter(name for photo in read for name in sorted(matcher.named(*captions[photo])))
    return {name: count / len(read) for name, count in counts.most_common()}
