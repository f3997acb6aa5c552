"""Features for a whole workspace, ahead of training."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import tomlkit

from captioner import processes
from captioner.features.extraction import Source, features_of, open_store, path_of, warn_of
from captioner.features.extractor import FeatureSettings, extractor_key, pinned
from captioner.features.importing import import_files
from captioner.features.missing import remedy_for
from captioner.settings import settings_of
from synth import console
from synth.atomic import write_bytes
from synth.data.records import Part, Photo, PhotoId
from synth.devices import choose_device
from synth.errors import UserError
from synth.layering import merged
from synth.workspace import SETTINGS_FILE, Workspace


def extract_features(workspace: Workspace, set_name: str | None = None, device: str | None = None) -> dict[str, Any]:
    """Compute what the store lacks of the photos' and the curated pairs' features."""
    settings = pinned(settings_of(workspace).features, workspace.root)
    hardware = choose_device(device)
    with processes.joined(hardware):
        table, rows = features_of(_in_use(workspace, set_name), workspace.root, settings, hardware)
    if not len(table):
        raise UserError("None of the workspace's photos could be read. Run `synth check`.")
    missing = rows.count(None)
    return {"features": extractor_key(settings), "width": table.width, "ready": len(rows) - missing, "missing": missing}


def import_features(workspace: Workspace, paths: Sequence[Path | str], set_name: str | None = None) -> dict[str, Any]:
    """Import features from files or folders, and make them the workspace's features in `psnoc.toml`."""
    workspace = Workspace(workspace.root, merged(workspace.overrides, {"features": {"extractor": "imported"}}))
    settings = settings_of(workspace).features
    in_use = _in_use(workspace, set_name)
    store = open_store(workspace.root, settings)
    report = import_files([Path(path).expanduser() for path in paths], _every_image(workspace), store)
    _choose(workspace.root / SETTINGS_FILE, settings)
    warn_of(report.problems, "Entries left out")

    stored = store.stored()
    digests = store.digests([path_of(source) for source in in_use])
    missing = [source for source, digest in zip(in_use, digests, strict=True) if digest not in stored]
    if missing:
        console.warn(remedy_for(missing, store.folder))
    counts = {"ready": len(in_use) - len(missing), "missing": len(missing)}
    return {"features": extractor_key(settings), **counts, **asdict(report)}


def _photos(workspace: Workspace) -> list[Photo]:
    """With the unlabelled ones, on which all-captions baselines train."""
    catalog = workspace.catalog
    photos = [*(photo for part in get_args(Part) for photo in catalog.photos(part)), *catalog.unlabelled_photos()]
    return list({photo.id: photo for photo in photos}.values())


def _in_use(workspace: Workspace, set_name: str | None) -> list[Source]:
    return [*_photos(workspace), *(pair.image for pair in workspace.pairs.curated(set_name))]


def _every_image(workspace: Workspace) -> dict[PhotoId, Path]:
    """With the flagged pairs and the other sets, so that a change of mind needs no second import."""
    pairs = (each.pair for info in workspace.pairs.sets() for each in workspace.pairs.pairs(info.name))
    photos = {photo.id: photo.path for photo in _photos(workspace)}
    return {**{pair.id: workspace.root / pair.image for pair in pairs}, **photos}


def _choose(path: Path, settings: FeatureSettings) -> None:
    """Edit in place, so that the user's other settings and comments stay."""
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    table = document.setdefault("features", tomlkit.table())
    chosen = {"extractor": settings.extractor, "name": settings.name}
    if any(table.get(key) != value for key, value in chosen.items()):
        table.update(chosen)
        write_bytes(path, tomlkit.dumps(document).encode())
        console.note(f"{path} now has features.extractor = 'imported' and features.name = '{settings.name}'.")
