"""A step's curves, from the files that training writes for TensorBoard."""

from functools import lru_cache
from math import ceil, isfinite
from pathlib import Path

MOST_POINTS = 200

Curves = dict[str, list[tuple[int, float]]]


def curves_of(step_folder: Path) -> Curves:
    files = sorted((step_folder / "curves").glob("*tfevents*"))
    return _read(step_folder / "curves", tuple((path, path.stat().st_size) for path in files)) if files else {}


@lru_cache(maxsize=16)
def _read(folder: Path, _sizes: tuple[tuple[Path, int], ...]) -> Curves:
    from tensorboard.backend.event_processing.event_accumulator import SCALARS, EventAccumulator

    events, curves = EventAccumulator(str(folder), {SCALARS: 0}).Reload(), {}
    for name in events.Tags()[SCALARS]:
        points = [(each.step, each.value) for each in events.Scalars(name) if isfinite(each.value)]
        if points:
            curves[name] = points[:: -ceil(len(points) / MOST_POINTS)][::-1]  # from the end, which is of most interest
    return curves
