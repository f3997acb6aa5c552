"""What takes the space in a workspace, and freeing it."""

import shutil
from contextlib import suppress
from dataclasses import dataclass

from synth.core.disk import DiskError
from synth.core.errors import UserError
from synth.jobs.records import jobs_in
from synth.pairs.store import PairStore

# For the things in each folder: what brings one back, or None if nothing does.
_WAYS_BACK = {
    "pairs": "`synth generate --repaint --pairs {name}`; its pairs and verdicts stay",
    "features": "computed again when needed",
    "cache": "computed again when needed",
    "runs": None,
}
_RECORDS = ("cache/captions.sqlite", "cache/cards")  # small, and not to be had again


@dataclass(frozen=True)
class Item:
    name: str  # its path in the workspace
    bytes: int
    way_back: str | None


def items_in(store: PairStore) -> list[Item]:
    """Largest first."""
    root, items = store.root, []
    paintable = set()
    if (root / "pairs").exists():
        with suppress(DiskError):  # a full disk may keep the store from opening, and is the time to free the rest
            paintable = {f"pairs/{info.name}" for info in store.sets() if info.paintable}
    for top, way_back in _WAYS_BACK.items():
        for path in (root / top).glob("[!.]*"):
            if (name := f"{top}/{path.name}") not in _RECORDS:
                size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
                is_only_copy = name.startswith("features/imported-") or (top == "pairs" and name not in paintable)
                items.append(
                    Item(name, size, way_back.format(name=path.name) if way_back and not is_only_copy else None)
                )
    return sorted(items, key=lambda item: (-item.bytes, item.name))


def free(store: PairStore, names: list[str], for_good: bool) -> int:
    """Returns the bytes freed. What nothing brings back goes only `for_good`."""
    root, items = store.root, {item.name: item for item in items_in(store)}
    chosen = []
    for name in dict.fromkeys(name.replace("\\", "/").rstrip("/") for name in names):
        if name not in items:
            raise UserError(f"'{name}' is not among the things that `synth space` lists. Nothing was deleted.")
        if items[name].way_back is None and name.startswith("pairs/"):
            raise UserError(f"The pictures in {name} cannot be painted again, so they stay. Nothing was deleted.")
        if items[name].way_back is None and not for_good:
            raise UserError(f"Nothing brings {name} back. To delete it all the same, add --for-good.")
        chosen.append(items[name])
    if any(job.state == "running" for job in jobs_in(root)):
        raise UserError("A command is at work in this workspace. Wait for it to end.")
    for item in chosen:
        # Renamed first, so that a half-deleted thing is never taken for a whole one.
        shutil.rmtree(discarded := root / ".discarded", ignore_errors=True)
        discarded.mkdir()
        (root / item.name).rename(discarded / "item")
        shutil.rmtree(discarded)
    return sum(item.bytes for item in chosen)
