"""Features for a whole workspace, ahead of training."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from captioner.families.presets import for_device, settings_of
from captioner.families.registry import family_named
from captioner.features.extraction import Source, features_of, open_store, warn_of
from captioner.features.importing import import_files
from captioner.features.missing import list_missing
from captioner.features.regions import RegionEncoder
from captioner.features.settings import FeatureSettings, extractor_key
from captioner.settings import PAPER_FAMILY, PhotoSettings, Settings
from captioner.training.choosing import captioned_photos, chosen_pairs, partial_photos, validation_photos
from captioner.training.runs import DEFAULT_RUN, family_of_run
from synth.core import events, processes
from synth.core.devices import choose_device
from synth.core.errors import Remedy, UserError
from synth.data.catalog import Catalog
from synth.data.photos import path_of
from synth.data.records import Part, Photo, PhotoId
from synth.pairs.store import PairStore
from synth.settings_file import editing
from synth.workspace import SETTINGS_FILE, Workspace


def extract_features(workspace: Workspace, set_name: str | None = None, device: str | None = None) -> dict[str, Any]:
    """Compute what the store lacks of the photos' and the curated pairs' features."""
    settings, hardware = settings_of(workspace, family_of_run(workspace, DEFAULT_RUN)), choose_device(device)
    settings = for_device(settings, hardware, workspace.user_settings)
    data = workspace.catalog, workspace.pairs, set_name
    encoder = family_named(settings.train.family).encoder_for(settings, workspace.root)
    encoder = encoder.at_precision(hardware, settings.train.precision)
    sources = _in_use(*data) if settings.photos == PhotoSettings() else _chosen(*data, settings)
    with processes.joined(hardware):
        table, rows = features_of(sources, workspace.root, encoder, hardware, photos_at_once=settings.batches.encode)
    if not len(table):
        raise UserError("None of the workspace's photos could be read.", Remedy("Run `synth check`.", "read-data"))
    missing = rows.count(None)
    return {"features": encoder.key, "width": table.width, "ready": len(rows) - missing, "missing": missing}


def import_features(workspace: Workspace, paths: Sequence[Path | str], set_name: str | None = None) -> dict[str, Any]:
    """Import features from files or folders, and make them the workspace's features in `psnoc.toml`."""
    workspace = workspace.overridden({"features": {"extractor": "imported"}})
    settings = settings_of(workspace, PAPER_FAMILY).features
    in_use = _in_use(workspace.catalog, workspace.pairs, set_name)
    store = open_store(workspace.root, RegionEncoder(settings))
    report = import_files(
        [Path(path).expanduser() for path in paths], _every_image(workspace.catalog, workspace.pairs), store
    )
    _choose(workspace.root / SETTINGS_FILE, settings)
    warn_of(report.problems, "Entries left out")

    stored = store.stored()
    digests = store.digests([path_of(source) for source in in_use])
    missing = [source for source, digest in zip(in_use, digests, strict=True) if digest not in stored]
    if missing:
        events.warn(*list_missing(missing, store.folder))
    counts = {"ready": len(in_use) - len(missing), "missing": len(missing)}
    return {"features": extractor_key(settings), **counts, **asdict(report)}


def _photos(catalog: Catalog) -> list[Photo]:
    """Includes the unlabelled photos, on which all-captions baselines train."""
    photos = [*(photo for part in get_args(Part) for photo in catalog.photos(part)), *catalog.unlabelled_photos()]
    return list({photo.id: photo for photo in photos}.values())


def _in_use(catalog: Catalog, store: PairStore, set_name: str | None) -> list[Source]:
    return [*_photos(catalog), *(pair.image for pair in store.curated(set_name))]


def _chosen(catalog: Catalog, store: PairStore, set_name: str | None, settings: Settings) -> list[Source]:
    """What the three steps and a test would use, by the [photos] settings."""
    most = settings.photos
    return [
        *captioned_photos(catalog, settings)[0],
        *partial_photos(catalog, most.partial),
        *validation_photos(catalog, most.val),
        *catalog.photos("test"),
        *catalog.photos("kept"),
        *(pair.image for pair in chosen_pairs(catalog, store, set_name, settings)),
    ]


def _every_image(catalog: Catalog, store: PairStore) -> dict[PhotoId, Path]:
    """Includes flagged pairs and the other sets, so that a change of mind needs no second import."""
    pairs = (each.pair for info in store.sets() for each in store.pairs(info.name))
    photos = {photo.id: photo.path for photo in _photos(catalog)}
    return {**{pair.id: store.root / pair.image for pair in pairs}, **photos}


def _choose(path: Path, settings: FeatureSettings) -> None:
    chosen = {"extractor": settings.extractor, "name": settings.name}
    with editing(path) as document:
        table = document.setdefault("features", {})
        if changed := any(table.get(key) != value for key, value in chosen.items()):
            table.update(chosen)
    if changed:
        events.note(f"{path} now has features.extractor = 'imported' and features.name = '{settings.name}'.")
