"""Making a set of synthetic pairs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from synth.core import events
from synth.core.disk import require_room
from synth.core.errors import UserError
from synth.core.layering import validated
from synth.data.catalog import Catalog
from synth.data.problems import listed
from synth.generation.filling import Filling
from synth.generation.painter import Painter
from synth.generation.records import Refusals
from synth.generation.repainting import Repainting, is_whole
from synth.generation.supplying import Supplier
from synth.generation.workers import Workers, default_workers
from synth.pairs.records import Pair
from synth.pairs.store import PairStore, SetInfo
from synth.rewriting.rewriter import Rewriter
from synth.settings import GenerateSettings, Licenses, Recipe
from synth.vision.predicted import predict_missing_boxes
from synth.workspace import Workspace

MOST_WORKERS = 256
KEPT_BY_A_SET = {"version": 1, "filters": True}  # with the values of a set that does not record them
BYTES_PER_PIXEL = 0.25  # of a pair's JPEG, with its row in the store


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

    What is not given comes from the set if it is named or topped up, and otherwise from the workspace's settings.
    With `top_up`, flagged pairs do not count towards K.
    """
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise UserError(f"--workers must be between 1 and {MOST_WORKERS}, not {workers}.")
    given = {"k": k, "recipe": recipe, "seed": seed, "licenses": licenses}
    given = {key: value for key, value in given.items() if value is not None}
    given = workspace.overrides.get("generate", {}) | given
    k_given = "k" in given or (not top_up and "k" in workspace.user_settings.get("generate", {}))
    set_name, settings = _choose_set(workspace.pairs, workspace.settings.generate, given, set_name, top_up)
    if settings.recipe == "clean" and settings.version != workspace.settings.edition:
        presets = workspace.overridden({"edition": settings.version}).settings.generate  # K and the limit go with it
        set_name, settings = _choose_set(workspace.pairs, presets, given, set_name, top_up)
    objects = _objects(workspace.catalog, settings.in_domain)
    names = _chosen_objects(workspace.catalog, objects, novel)
    _refuse_too_many(workspace, set_name, names, settings.k)
    predict_missing_boxes(workspace.catalog, workspace.settings.detector, names)
    store, folder = workspace.pairs, f"pairs/{set_name}"
    reports = {}
    with _only_writer(workspace.root / folder, set_name):
        details = {key: value for key, value in settings.recorded().items() if key not in ("k", "recipe", "seed")}
        store.open_set(set_name, settings.recipe, settings.seed, details, make_current)
        earlier = store.reports(set_name)
        for former in earlier.keys() - set(objects):
            _still_usable(workspace.catalog, store.vouched_for(set_name, former), objects)
            store.select(set_name, former, [])
        if top_up and earlier and not novel:
            names = [name for name in names if name in earlier]
        supplier = _supplier(workspace, settings)
        with Workers(Painter(workspace.root, folder, settings.seed), workers or default_workers()) as pool:
            for name in names:
                before = earlier.get(name, {})
                wanted, is_given = _wanted(settings.k, k_given, top_up, before)
                vouched = _still_usable(workspace.catalog, store.vouched_for(set_name, name), objects)
                replaced = before.get("replaced", 0)
                filling = Filling(store, set_name, name, wanted, top_up, pool, Refusals(), is_given, replaced, vouched)
                reports[name] = supplier.supply(filling)
                store.save_report(set_name, name, reports[name])
    return reports


def repaint(workspace: Workspace, set_name: str | None = None) -> int:
    """Paint the set's missing and cut-off pictures again. Returns how many there were."""
    store, name = workspace.pairs, workspace.pairs.resolve(set_name)
    lost: dict[str, set[str]] = {}
    for entry in store.pairs(set_name):
        if not is_whole(workspace.root / entry.pair.image):
            lost.setdefault(entry.pair.novel, set()).add(entry.pair.id)
    if not (count := sum(map(len, lost.values()))):
        return 0
    [info] = (each for each in store.sets() if each.name == name)
    made_with = workspace.settings.generate.model_dump() | info.settings | _fixed_by(info)
    settings, folder = validated(GenerateSettings, made_with, f"set '{name}'"), f"pairs/{name}"
    supplier = _supplier(workspace, settings)
    with _only_writer(workspace.root / folder, name), Workers(Painter(workspace.root, folder, info.seed), 1) as pool:
        for novel, ids in lost.items():
            repainting = Repainting(store, name, novel, len(ids), False, pool, Refusals(), True, lost=ids)
            supplier.supply(repainting)
    if left := sorted(pair_id for ids in lost.values() for pair_id in ids):
        raise UserError(
            f"The photos or settings have changed, so these pairs cannot be painted again: {listed(left)}. "
            "Flag them, and run `synth generate --top-up`."
        )
    return count


def _wanted(k: int, k_given: bool, top_up: bool, before: Mapping[str, Any]) -> tuple[int, bool]:
    """An object's K, and whether the user gave it. `before` is its last report. Only a given K shrinks a set."""
    if k_given or not before or (k > before["k"] and not top_up):
        return k, k_given
    return before["k"], before.get("k_given", False)


def _still_usable(catalog: Catalog, vouched_for: Sequence[Pair], objects: Sequence[str]) -> list[Pair]:
    """No verdict can keep a pair whose photos have left the training split."""
    usable = [
        pair
        for pair in vouched_for
        if pair.novel in objects
        and catalog.part_of(pair.host_id) == "paired"
        and all(catalog.part_of(paste.donor_id) in ("paired", "partial") for paste in pair.pastes)
    ]
    if gone := sorted({pair.id for pair in vouched_for} - {pair.id for pair in usable}):
        events.warn(
            "These accepted or edited pairs leave the set, since their object or one of their photos is no longer "
            f"trained on: {listed(gone)}. Their verdicts are kept."
        )
    return usable


def _refuse_too_many(workspace: Workspace, set_name: str, names: Sequence[str], k: int) -> None:
    """A picture is about as large as its host."""
    store = workspace.pairs
    exists = any(info.name == set_name for info in store.sets())
    new = sum(max(0, k - (len(store.stored(set_name, name)) if exists else 0)) for name in names)
    size = int(new * BYTES_PER_PIXEL * workspace.catalog.mean_pixels("paired"))
    require_room(
        workspace.root, size, f"Making {new:,} pairs", "Lower --k, or make room; `synth space` shows what takes it."
    )


def _supplier(workspace: Workspace, settings: GenerateSettings) -> Supplier:
    rewriter = Rewriter.for_workspace(workspace, settings.recipe)
    return Supplier(workspace.catalog, rewriter, settings, workspace.settings.detector.device)


def _choose_set(
    store: PairStore, defaults: GenerateSettings, given: dict[str, Any], name: str | None, top_up: bool
) -> tuple[str, GenerateSettings]:
    if name is None and top_up and not given.keys() & {"recipe", "seed", "licenses"}:
        name = store.current_set()
    fixed: dict[str, Any] = {}
    for known in store.sets():
        if known.name == name:
            fixed = _fixed_by(known)
            if top_up:
                given = known.settings | given
    values = defaults.model_dump() | fixed | given
    settings = validated(GenerateSettings, values, "the options of `synth generate`")
    if name is None:
        name = f"{settings.recipe}-{settings.seed}{'' if settings.licenses == 'any' else '-' + settings.licenses}"
        chosen = settings.model_dump(include={"k", "recipe", "seed", "licenses", *given})
        return _choose_set(store, defaults, chosen, name, top_up)
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise UserError(f"'{name}' cannot name a set. Use up to 64 letters, digits, dots, hyphens and underscores.")
    for key, value in fixed.items():
        if values[key] != value and (key != "version" or settings.recipe == "clean"):
            raise UserError(f"Set '{name}' has {key} {value}, not {values[key]}. Choose another name with --pairs.")
    return name, settings


def _fixed_by(info: SetInfo) -> dict[str, Any]:
    at_first = {"licenses": "any", **KEPT_BY_A_SET}
    return {"recipe": info.recipe, "seed": info.seed} | {key: info.settings.get(key, at_first[key]) for key in at_first}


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
        raise UserError(f"Another `synth generate` is writing set '{set_name}'. Wait for it to end.") from None
    with lock:
        for unfinished in folder.glob(".*.jpg"):
            unfinished.unlink()
        yield
