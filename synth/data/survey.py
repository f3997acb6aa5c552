"""Everything that `synth init` and `synth check` learn from the user's data."""

import difflib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.data.dataset import Dataset, Entry, read_dataset
from synth.data.photos import check_photo, read_photo
from synth.data.problems import Problems, counted, listed
from synth.data.readers.folder import split_named
from synth.data.readers.table import FORMATS, Annotations, read_annotations
from synth.data.records import Photo, PhotoId
from synth.data.schema import read_assignments
from synth.data.sources import Sources
from synth.data.splits import IdLists, drawn_id_lists, hold_out, in_order, read_id_lists
from synth.settings import PAPER_NOVEL_OBJECTS
from synth.words.lexicon import Lexicon

MOST_PHOTOS_OPENED_AT_INIT = 20_000


@dataclass
class Survey:
    dataset: Dataset
    problems: Problems
    # "unlabelled" is a partial photo with no box of a novel object. It is left out, unless a detector finds one.
    parts: dict[PhotoId, str] = field(default_factory=dict)
    annotations: Annotations = field(default_factory=lambda: Annotations([], {}, []))
    has_own_split: bool = False
    seed: int | None = None  # that drew the split
    out_of_domain: set[PhotoId] = field(default_factory=set)


def survey(sources: Sources, lexicon: Lexicon, *, decode: bool = False, formats: Iterable[str] = FORMATS) -> Survey:
    """Read and split the data, collecting problems instead of raising them. `decode` reads every photo in full."""
    problems = Problems()
    result = Survey(Dataset(sources.coco or sources.root), problems)
    if not sources.coco:
        return result
    lists, earlier = None, []
    with problems.catching("workspace"):
        earlier = read_assignments(sources.root)
    if sources.splits:
        with problems.catching("unreadable-splits"):
            lists = read_id_lists(sources.splits, problems)
    with problems.catching("no-annotations"):
        result.annotations = read_annotations(sources.coco, problems, formats)
        result.dataset = read_dataset(sources.coco, result.annotations.files, lexicon.canonical, problems, earlier)
        result.annotations.files.clear()  # they are large
    dataset = result.dataset

    # The split is drawn before photos are opened, so that a damaged photo changes no other photo's split.
    if not sources.splits:
        lists = _drawn(result, sources.seed)
    if decode or len(dataset.photos) <= MOST_PHOTOS_OPENED_AT_INIT:
        _open_photos(dataset, read_photo if decode else check_photo, problems)
    else:
        events.note(
            f"The {len(dataset.photos):,} photos were found but not opened.", Remedy("`synth check` reads each.")
        )

    if lists is not None and dataset.photos:
        if sources.splits:
            _warn_of_unmatched_ids(lists, dataset, sources.splits, problems)
        _divide(result, lists, sources, lexicon)
    if not problems.errors:
        _check_usable(result, sources, lexicon)
    return result


def _drawn(result: Survey, seed: int) -> IdLists:
    dataset = result.dataset
    photos, stated, benchmark = dataset.photos, dataset.splits, dataset.benchmark
    if benchmark:
        barred = [key for key, entry in photos.items() if key not in benchmark and _is_held_out(entry, stated)]
        if barred:
            message = f"Left out {counted(len(barred), 'photo')} of other validation or test sets, as nocaps' rules ask"
            result.problems.warning("against-rules", f"{message}: {listed(barred)}.", barred)
        stated = {key: stated[key] if key in benchmark else "train" for key in photos}
        photos = {key: photos[key] for key in in_order(photos.keys() - barred)}
    scored = {key for key in photos if key in dataset.captions or key in benchmark}  # nocaps hides its test captions
    parts = {stated.get(key, "train") for key in scored}
    result.has_own_split, result.seed = "train" in parts and len(parts) > 1, seed
    before = ((key, dataset.earlier.get(entry.path)) for key, entry in photos.items())
    earlier = {key: old.split for key, old in before if old and old.split and old.seed in (None, seed)}
    return drawn_id_lists(scored, photos.keys() - scored, stated if result.has_own_split else {}, earlier, seed)


def _is_held_out(entry: Entry, stated: dict[PhotoId, str]) -> bool:
    return {stated.get(entry.id), split_named(entry.subset, *entry.path.split("/")[:-1])} & {"val", "test"} != set()


def _open_photos(dataset: Dataset, read: Callable[[Photo], object], problems: Problems) -> None:
    faults = {}
    for entry in events.track(dataset.photos.values(), "Opening photos"):
        try:
            read(entry.photo(dataset.root))
        except UserError as error:
            faults[entry.id] = str(error)
    dataset.leave_out(faults, problems)


def _warn_of_unmatched_ids(lists: IdLists, dataset: Dataset, folder: Path, problems: Problems) -> None:
    for split, ids in lists.items():
        if unknown := [key for key in ids if key not in dataset.photos and key not in dataset.left_out]:
            message = f"{folder}: {len(unknown):,} of the {len(ids):,} {split} ids are in no annotation file"
            problems.warning("unknown-id", f"{message}: {listed(unknown)}.", unknown)
    if unlisted := in_order(dataset.photos.keys() - {key for ids in lists.values() for key in ids}):
        message = f"{folder}: left out {counted(len(unlisted), 'photo')} that no list has: {listed(unlisted)}."
        problems.warning("unlisted-photo", message, unlisted)


def _divide(result: Survey, lists: IdLists, sources: Sources, lexicon: Lexicon) -> None:
    dataset, parts = result.dataset, result.parts
    lists = {split: [key for key in ids if key in dataset.photos] for split, ids in lists.items()}
    split = hold_out(lists, dataset.captions, lexicon.split_matcher(sources.novel, sources.protocol))
    labelled = {box.photo for box in dataset.boxes if box.category in sources.novel}
    if benchmark := dataset.benchmark:  # nocaps holds out no training caption
        split = replace(split, paired=[*split.paired, *split.partial], partial=[])
    parts.update(dict.fromkeys(split.paired, "paired"))
    parts.update({key: "partial" if key in labelled else "unlabelled" for key in split.partial})
    parts.update({key: "partial" for key in lists["train"] if key not in dataset.captions and key in labelled})
    parts.update(
        {key: part for part in ("val", "test") for key in lists[part] if key in dataset.captions or key in benchmark}
    )
    result.out_of_domain = {*split.val_out_of_domain, *split.test_out_of_domain}

    if unlabelled := [key for key in split.partial if key not in labelled]:
        outcome = "Left out" if dataset.categories.issuperset(sources.novel) else "Set aside for the detector"
        message = f"{outcome} {counted(len(unlabelled), 'training photo')} with a novel object in a caption"
        result.problems.warning("no-label", f"{message} but no box of one: {listed(unlabelled)}.", unlabelled)
    if bare := in_order(key for ids in lists.values() for key in ids if key not in parts):
        result.problems.warning(
            "no-caption", f"Left out {counted(len(bare), 'photo')} with no caption: {listed(bare)}.", bare
        )


def _check_usable(result: Survey, sources: Sources, lexicon: Lexicon) -> None:
    dataset, problems = result.dataset, result.problems
    counts = Counter(result.parts.values())
    if not counts["paired"]:
        remedy = None
        if not dataset.photos:
            cause = "none of the annotated photos can be used. It must hold the photos too, for example in images/"
        elif not dataset.captions:
            cause = "no file holds captions. Add a captions file, or a .txt for each photo"
            remedy = Remedy("For boxes only, see `synth add`.", "add-kind")
        elif not counts["partial"] + counts["unlabelled"]:
            cause = f"no captioned photo is in the training list. List ids such as {next(iter(dataset.captions))}"
        else:
            cause = "every training photo has a caption that names a novel object"
            remedy = Remedy("Choose other --novel objects.", "choose-novel")
        problems.error("no-paired-photos", f"{sources.coco} gives no paired photos: {cause}.", remedy=remedy)
        return
    for part in ("val", "test"):
        if not counts[part]:
            problems.warning("empty-split", f"The {part} split has no captioned photo, so nothing can be scored on it.")

    known = {*lexicon.names(), *dataset.categories}
    donated = {
        box.category
        for box in dataset.boxes
        if box.category in sources.novel and result.parts.get(box.photo) == "partial"
    }
    for name in sources.novel:
        near = [] if name in known else difflib.get_close_matches(name, sorted(known), n=1, cutoff=0.8)
        if near and not lexicon.matcher_of(name).photos_naming(dataset.captions):
            message = f"No caption or class in {sources.coco} has the novel object '{name}'."
            problems.error("unknown-novel", f"{message} Did you mean '{near[0]}'?")
    if dataset.boxes and (lacking := [name for name in sources.novel if name not in donated]):
        advice = "Choose objects with --novel" if sources.novel == PAPER_NOVEL_OBJECTS else "Check the names"
        remedy = Remedy(f"{advice}, or bring photos with `synth add`.", "choose-novel")
        problems.warning("no-donors", f"No partial photo has a box of {', '.join(lacking)}.", lacking, remedy)
