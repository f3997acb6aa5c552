"""Train, validation and test ids, and the held-out split within them."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from synth.core import events
from synth.core.errors import UserError
from synth.core.text_files import read_text
from synth.data.coco import photo_id, read_captions
from synth.data.problems import Problems, listed
from synth.data.records import PhotoId
from synth.settings import ProtocolName
from synth.words.lexicon import Lexicon
from synth.words.naming import NameMatcher

LIST_NAMES = {
    "train": ("train.txt", "coco2014_cocoid.train.txt"),
    "val": ("val.txt", "valid.txt", "coco2014_cocoid.val_val.txt"),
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
        raise UserError(f"{folder} is not a folder. Give --splits a folder with train.txt, val.txt and test.txt.")
    files = {}
    for split, names in LIST_NAMES.items():
        choices = (folder / f"{name}{ending}" for name in names for ending in ("", ".gz"))
        if found := next((path for path in choices if path.is_file()), None):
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


def seeded_id_lists(captioned: Collection[PhotoId], others: Iterable[PhotoId], seed: int) -> IdLists:
    """A tenth of the captioned photos each for validation and test, whatever the order of the files."""
    shuffled = sorted(captioned, key=lambda key: hashlib.sha256(f"{seed} {key}".encode()).digest())
    size = min(SEEDED_MOST, max(round(SEEDED_SHARE * len(shuffled)), int(len(shuffled) >= 3)))
    return {"train": [*shuffled[2 * size :], *others], "val": shuffled[:size], "test": shuffled[size : 2 * size]}


def own_id_lists(
    splits: Mapping[PhotoId, str], captioned: Collection[PhotoId], others: Iterable[PhotoId], seed: int
) -> IdLists | None:
    """The split that came with the data, if one did. A missing part is drawn from its training photos."""
    lists: IdLists = {split: [key for key in captioned if splits.get(key, "train") == split] for split in LIST_NAMES}
    if not lists["train"] or not (lists["val"] or lists["test"]):
        return None
    drawn = seeded_id_lists(lists["train"], (), seed)
    lists |= {split: drawn[split] for split in ("val", "test") if not lists[split]}
    held = {*lists["val"], *lists["test"]}
    lists["train"] = [key for key in lists["train"] if key not in held]
    for key in others:
        lists[splits.get(key, "train")].append(key)
    return lists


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
        for key, texts in read_captions(file).items():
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
