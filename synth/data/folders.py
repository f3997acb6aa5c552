"""The photos in a folder and its subfolders."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from synth.data.photos import is_clutter

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".heic", ".heif", ".avif")
# Beside a psnoc.toml, these hold pictures that psnoc made.
DERIVED_FOLDERS = ("objects", "pairs", "taught", "cache", "features", "runs")

Places = Path | str | Iterable[Path | str]  # photos, or folders of them


def as_paths(places: Places) -> list[str]:
    """As strings, since a `Path` would turn "./a.jpg" into "a.jpg", and results name a photo as it was given."""
    return [os.path.expanduser(place) for place in ([places] if isinstance(places, Path | str) else places)]  # noqa: PTH111


def photos_in(places: Iterable[Path | str], unlisted: Callable[[OSError], object] | None = None) -> Iterator[str]:
    """Each file as it was given, and each folder's photos by name. `unlisted` hears of folders that cannot be read."""
    for place in map(str, places):
        if not Path(place).is_dir():
            yield place
            continue
        for folder, subfolders, files in os.walk(place, onerror=unlisted):
            derived = DERIVED_FOLDERS if "psnoc.toml" in files else ()
            subfolders[:] = sorted(name for name in subfolders if not is_clutter(name) and name not in derived)
            for name in sorted(files):
                if name.lower().endswith(SUFFIXES) and not is_clutter(name):
                    yield str(Path(folder, name))
