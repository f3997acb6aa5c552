"""Train, validation and test ids, and the held-out split within them."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from synth.core import events
from synth.core.errors import Remedy, UserError
from synth.core.text_files import read_text
from synth.data.coco import photo_id, read_captions_file
from synth.data.problems import Problems, listed
from synth.data.records import PhotoId
from synth.settings import ProtocolName
from synth.words.lexicon import Lexicon
from synth.words.naming import NameMatcher

LIST_NAMES = {
    "train": ("train.txt", "coco2014_cocoid.train.txt"),
    "val": ("val.txt", "valid.txt", "validation.txt", "coco2014_cocoid.val_val.txt"),
    "test": ("test.txt", "coco2014_cocoid.val_test.txt"),
}
SEEDED_SHARE = 0.1
SEEDED_MOST = 5000

IdLists = dict[str, list[PhotoId]]


@dataclass(frozen=True)
class HeldOutSplit:
    paired: list[PhotoId]
    partial: list[PhotoId]
    val_out_of_domain: list[PhotoId]
    test_out_of_domain: list[PhotoId]


def list_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise UserError(
            f"{folder} is not a folder.",
            Remedy("Give --splits a folder with train.txt, val.txt and test.txt.", "choose-data"),
        )
    files, present = {}, {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_file()}
    for split, names in LIST_NAMES.items():
        choices = (present.get(f"{name}{ending}") for name in names for ending in ("", ".gz"))
        if found := next(filter(None, choices), None):
            files[split] = found
    if absent := [names[0] for split, names in LIST_NAMES.items() if split not in files]:
        raise UserError(f"{folder} has no {' or '.join(absent)}. Add a list with one photo id on each line.")
    return files


def read_id_lists(folder: Path, problems: Problems) -> IdLists:
    files = list_files(folder)
    lists = {split: _read_ids(path) for split, path in files.items()}
    for first, second in combinations(lists, 2):
        if both := in_order(set(lists[first]) & set(lists[second])):
            message = f"{files[first]} and {files[second].name} both list {listed(both)}. Keep each photo in one split."
            problems.error("two-splits", message, both)
    return lists


def drawn_id_lists(
    scored: Collection[PhotoId],
    others: Iterable[PhotoId],
    stated: Mapping[PhotoId, str],
    earlier: Mapping[PhotoId, str],
    seed: int,
) -> IdLists:
    """The `stated` split, with the parts that it lacks drawn from the `scored` photos that it leaves to training.

    A photo stays in its `earlier` part. A new one is placed by its own hash, so that no other photo moves it.
    """
    lacking = [split for split in ("val", "test") if all(stated.get(key) != split for key in scored)]
    parts, new = {}, []
    for key in in_order([*scored, *others]):
        own, before = stated.get(key), earlier.get(key)
        if own in ("val", "test"):
            parts[key] = own
        elif before and (own is None or before in lacking):
            parts[key] = before
        else:
            parts[key] = "train"
            new += [key] * (before is None and key in scored)
    shares = {key: int.from_bytes(hashlib.sha256(f"{seed} {key}".encode()).digest()[:8]) / 2**64 for key in new}
    new.sort(key=shares.__getitem__)
    counts = Counter(parts[key] for key in scored)

    def move(keys: Iterable[PhotoId], split: str, most: int) -> None:
        for key in keys:
            if counts[split] < most and counts[parts[key]] > 1:
                counts.update({parts[key]: -1, split: 1})
                parts[key] = split

    for split in lacking:
        tenth = ("val", "test").index(split)
        move((key for key in new if shares[key] // SEEDED_SHARE == tenth), split, SEEDED_MOST)
    for split in lacking if len(scored) >= 3 else ():
        move(new, split, 1)
    return {split: [key for key, part in parts.items() if part == split] for split in LIST_NAMES}


def hold_out(lists: IdLists, captions: Mapping[PhotoId, Sequence[str]], novel: NameMatcher) -> HeldOutSplit:
    """Divide the listed photos that have captions by whether a caption names a novel object."""
    present = {split: in_order(key for key in ids if key in captions) for split, ids in lists.items()}
    naming = novel.photos_naming({key: captions[key] for ids in present.values() for key in ids})
    return HeldOutSplit(
        paired=[key for key in present["train"] if key not in naming],
        partial=[key for key in present["train"] if key in naming],
        val_out_of_domain=[key for key in present["val"] if key in naming],
        test_out_of_domain=[key for key in present["test"] if key in naming],
    )


def split_by_captions(
    caption_files: Iterable[Path], folder: Path, novel: Iterable[str], protocol: ProtocolName = "default"
) -> HeldOutSplit:
    """The held-out split of the ids listed in `folder`, from captions alone."""
    problems, lexicon = Problems(), Lexicon.load()
    lists = read_id_lists(folder, problems)
    problems.raise_errors()
    captions: dict[PhotoId, list[str]] = {}
    for file in caption_files:
        for key, texts in read_captions_file(file).captions.items():
            captions.setdefault(key, []).extend(texts)
    if not any(key in captions for ids in lists.values() for key in ids):
        raise UserError(f"No photo listed in {folder} has a caption. List ids such as {next(iter(captions), 1)}.")
    for split, ids in lists.items():
        if unknown := [key for key in ids if key not in captions]:
            events.warn(
                f"Left out {len(unknown):,} of the {len(ids):,} {split} ids with no caption: {listed(unknown)}."
            )
    return hold_out(lists, captions, lexicon.split_matcher(filter(str.strip, novel), protocol))


def in_order(ids: Iterable[PhotoId]) -> list[PhotoId]:
    """Numbers and then strings, as SQLite orders them."""
    return sorted(ids, key=lambda key: (isinstance(key, str), key))


def _read_ids(path: Path) -> list[PhotoId]:
    # A spreadsheet quotes cells and may leave a separator after them.
    lines = (re.sub(r'^[\s"]+|[\s",;]+$', "", line) for line in read_text(path).splitlines())
    return list(dict.fromkeys(photo_id(line) for line in lines if line and not line.startswith("#")))
