"""Making a set of synthetic pairs."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from synth.core import events
from synth.core.disk import require_room
from synth.core.errors import Remedy, UserError
from synth.core.layering import validated
from synth.data.catalog import Catalog
from synth.data.problems import listed
from synth.generation.added_objects import AddedObjectGenerator
from synth.generation.filling import Filling
from synth.generation.heap_painter import HeapPainter
from synth.generation.host_captions import CaptionWriter
from synth.generation.painter import Unreadable
from synth.generation.pair_generator import PairGenerator
from synth.generation.scales import Scales
from synth.generation.sets import ChosenSet, choose_set, refuse_unpaintable
from synth.generation.workers import Workers, default_workers
from synth.pairs.records import Pair
from synth.quality.claims import ClaimChecker
from synth.rewriting.rewriter import Rewriter
from synth.settings import GenerateSettings, Licenses, Recipe
from synth.vision.predicted import predict_missing_boxes
from synth.workspace import Workspace

MOST_WORKERS = 256
K_WITHOUT_DATA = 16  # a library is small, and so is the training that suits it
BYTES_PER_PIXEL = 0.25  # of a pair's JPEG, with its row in the store
END_OF_JPEG = b"\xff\xd9"


def generate(
    workspace: Workspace,
    novel: str | Sequence[str] | None = None,
    k: int | None = None,
    recipe: Recipe | None = None,
    seed: int | None = None,
    workers: int | None = None,
    top_up: bool = False,
    set_name: str | None = None,
    licenses: Licenses | None = None,
    make_current: bool = True,
) -> dict[str, dict[str, Any]]:
    """Make the first K pairs of each novel object, and return a report for each.

    What is not given comes from the set if it exists, and otherwise from the workspace's settings.
    With `top_up`, flagged pairs do not count towards K.
    """
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise UserError(f"--workers must be between 1 and {MOST_WORKERS}, not {workers}.")
    flags = {"k": k, "recipe": recipe, "seed": seed, "licenses": licenses}
    flags = {key: value for key, value in flags.items() if value is not None}
    store, defaults = workspace.pairs, workspace.settings.generate.model_dump()
    in_file, typed = workspace.user_settings.get("generate", {}), workspace.overrides.get("generate", {}) | flags
    if not workspace.sources.coco:
        defaults["k"] = K_WITHOUT_DATA
        if not workspace.catalog.count("paired"):
            raise UserError(
                "There is no library to paste into yet.",
                Remedy("Give one with `synth add NAME --library DIR`.", "library"),
            )
    chosen = choose_set(store, defaults, in_file, typed, top_up, set_name)
    if (old := chosen.stored) and not old.paintable and not top_up:
        successor = f"{old.name}-new"
        if (set_name or not store.find_set(successor)) and (done := _already_made(workspace, chosen, novel)):
            store.open_set(old.name, old.recipe, old.seed, old.settings, make_current)
            events.note(f"Set '{old.name}' stays as it is. For today's recipe, run `synth generate --pairs NEW_NAME`.")
            return done
        if not set_name:
            events.note(f"Set '{old.name}' is of a recipe that is gone, and stays as it is. Making '{successor}'.")
            chosen = choose_set(store, defaults, in_file, typed, top_up, successor)
    refuse_unpaintable(chosen.stored)
    set_name, settings = chosen.name, chosen.settings
    objects = _objects(workspace.catalog, settings.in_domain)
    names = _chosen_objects(workspace.catalog, objects, novel)
    _refuse_too_many(workspace, set_name, names, settings.k)
    lazy = workspace.catalog.added() if settings.recipe == "clean" else ()  # heaps may leave no need for the detector
    predict_missing_boxes(workspace.catalog, workspace.settings.detector, [name for name in names if name not in lazy])
    folder, reports = f"pairs/{set_name}", {}
    with _only_writer(workspace.root / folder, set_name):
        details = settings.model_dump(exclude={"k", "recipe", "seed"})
        store.open_set(set_name, settings.recipe, settings.seed, details, make_current)
        earlier = store.reports(set_name)
        for former in earlier.keys() - set(objects):
            _still_usable(workspace.catalog, store.approved(set_name, former), objects)
            store.select(set_name, former, [])
        if top_up and earlier and not novel:
            names = [name for name in names if name in earlier]
        generator_for = _generators(workspace, settings)
        with Workers(HeapPainter(workspace.root, folder, settings.seed), workers or default_workers()) as pool:
            for name in names:
                before = earlier.get(name, {})
                wanted, is_given = _wanted(settings.k, chosen.k_given, top_up, before)
                approved = _still_usable(workspace.catalog, store.approved(set_name, name), objects)
                replaced = before.get("replaced", 0)
                generator = generator_for(name)
                reports[name] = generator.generate(
                    Filling(
                        store, set_name, name, wanted, top_up, pool, generator.refusals, is_given, replaced, approved
                    )
                )
                store.save_report(set_name, name, reports[name])
                store.save_settings(set_name, details)
    return reports


def repaint(workspace: Workspace, set_name: str | None = None) -> int:
    """Paint the set's missing and cut-off pictures again. Returns how many there were."""
    store, name = workspace.pairs, workspace.pairs.resolve(set_name)
    lost = [entry.pair for entry in store.pairs(set_name) if not _is_whole(workspace.root / entry.pair.image)]
    if not (lost and (stored := store.find_set(name))):
        return 0
    refuse_unpaintable(stored)
    settings = validated(GenerateSettings, workspace.settings.generate.model_dump() | stored.values, f"set '{name}'")
    generator_for, folder = _generators(workspace, settings), f"pairs/{name}"
    with (
        _only_writer(workspace.root / folder, name),
        Workers(HeapPainter(workspace.root, folder, stored.seed), 1) as pool,
    ):
        for novel, pairs in groupby(lost, key=lambda pair: pair.novel):
            plans = list(generator_for(novel).plans_of(list(pairs)))
            for _, result in events.track(pool.paint(plans), "Painting", len(plans)):
                if isinstance(result, Unreadable):
                    events.warn(result.message)
    if left := sorted(pair.id for pair in lost if not _is_whole(workspace.root / pair.image)):
        raise UserError(
            f"The photos or settings have changed, so these pairs cannot be painted again: {listed(left)}.",
            Remedy("Flag them, and run `synth generate --top-up`.", "flag-and-top-up"),
        )
    return len(lost)


def _already_made(
    workspace: Workspace, chosen: ChosenSet, novel: str | Sequence[str] | None
) -> dict[str, dict[str, Any]]:
    """The set's reports if it holds all that is asked for, so that nothing needs painting. Otherwise empty."""
    catalog, reports = workspace.catalog, workspace.pairs.reports(chosen.name)
    objects = _objects(catalog, chosen.settings.in_domain)
    names = _chosen_objects(catalog, objects, novel)
    if any(name not in reports or (chosen.k_given and reports[name]["k"] != chosen.settings.k) for name in names):
        return {}
    pairs = (entry.pair for entry in workspace.pairs.pairs(chosen.name))
    is_intact = all(_is_usable(catalog, pair, objects) and _is_whole(workspace.root / pair.image) for pair in pairs)
    return {name: reports[name] for name in names} if is_intact else {}


def _wanted(k: int, k_given: bool, top_up: bool, before: Mapping[str, Any]) -> tuple[int, bool]:
    """An object's K, and whether the user gave it. `before` is its last report. Only a given K shrinks a set."""
    if k_given or not before or (k > before["k"] and not top_up):
        return k, k_given
    return before["k"], before.get("k_given", False)


def _is_whole(picture: Path) -> bool:
    try:
        with picture.open("rb") as file:
            file.seek(-len(END_OF_JPEG), os.SEEK_END)
            return file.read() == END_OF_JPEG
    except OSError:
        return False


def _is_usable(catalog: Catalog, pair: Pair, objects: Sequence[str]) -> bool:
    donor_parts = {catalog.part_of(paste.donor_id) for paste in pair.pastes}
    return pair.novel in objects and catalog.part_of(pair.host_id) == "paired" and donor_parts <= {"paired", "partial"}


def _still_usable(catalog: Catalog, approved: Sequence[Pair], objects: Sequence[str]) -> list[Pair]:
    """No verdict can keep a pair whose photos have left the training split."""
    usable = [pair for pair in approved if _is_usable(catalog, pair, objects)]
    if gone := sorted({pair.id for pair in approved} - {pair.id for pair in usable}):
        events.warn(
            "These accepted or edited pairs leave the set, since their object or one of their photos is no longer "
            f"trained on: {listed(gone)}. Their verdicts are kept."
        )
    return usable


def _refuse_too_many(workspace: Workspace, set_name: str, names: Sequence[str], k: int) -> None:
    """Refuse a K that the disk has no room for. A picture is about as large as its host."""
    store, exists = workspace.pairs, workspace.pairs.find_set(set_name)
    new = sum(max(0, k - (len(store.stored(set_name, name)) if exists else 0)) for name in names)
    size = int(new * BYTES_PER_PIXEL * workspace.catalog.mean_pixels("paired"))
    require_room(
        workspace.root,
        size,
        f"Making {new:,} pairs",
        Remedy("Lower --k, or make room; `synth space` shows what takes it.", "fewer-pairs"),
    )


def _generators(
    workspace: Workspace, settings: GenerateSettings
) -> Callable[[str], PairGenerator | AddedObjectGenerator]:
    """Makes the generator of each object. They share what is learned from the training data."""
    catalog, clean = workspace.catalog, settings.recipe == "clean"
    rewriter = Rewriter.for_workspace(workspace, settings.recipe)
    writer = CaptionWriter(rewriter, ClaimChecker(catalog, strict=clean), catalog.renaming)
    scales = Scales.of(catalog) if clean else None
    detector = workspace.settings.detector

    def generator_for(name: str) -> PairGenerator | AddedObjectGenerator:
        pieces = PairGenerator(catalog, settings, detector.device, writer, scales, name)
        return AddedObjectGenerator(pieces, detector) if clean and name in catalog.added() else pieces

    return generator_for


def _objects(catalog: Catalog, in_domain: Sequence[str]) -> list[str]:
    """All that the set is to have pairs of."""
    others = [catalog.lexicon.canonical(name) for name in in_domain]
    for name in others:
        if name not in catalog.novel() and not catalog.shapes_of(name, "paired"):
            raise UserError(f"generate.in_domain names '{name}', and no paired photo has a box of one. Leave it out.")
    return list(dict.fromkeys([*catalog.novel(), *others]))


def _chosen_objects(catalog: Catalog, known: Sequence[str], asked: str | Sequence[str] | None) -> list[str]:
    texts = [asked] if isinstance(asked, str) else asked or ()
    names = [catalog.lexicon.canonical(name) for text in texts for name in text.split(",") if name.strip()]
    for name in names:
        if name not in known:
            raise UserError(
                f"'{name}' is not a novel object of this workspace. Choose from {', '.join(known)}, "
                "or add it with `synth add`."
            )
    return list(dict.fromkeys(names or known))


@contextmanager
def _only_writer(folder: Path, set_name: str) -> Iterator[None]:
    """Keep a second run out of the set, and clear away the half-written files of a killed one."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        # The wait covers the moment that a killed run's workers need to end.
        lock = FileLock(folder.with_name(f".{set_name}.lock")).acquire(timeout=3)
    except Timeout:
        raise UserError(f"Another process is writing set '{set_name}'. Wait for it to end.") from None
    with lock:
        for unfinished in folder.glob(".*.jpg"):
            unfinished.unlink()
        yield
