"""Captions for library photos that have none. A captioner lies above `synth`, so an entry point supplies it."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Protocol

from synth.core import events
from synth.core.errors import UserError
from synth.data.library import Library
from synth.data.problems import counted
from synth.data.records import Photo


class LibraryCaptioner(Protocol):
    def __call__(self, root: Path, overrides: Mapping[str, Any], photos: Sequence[Photo]) -> Iterator[str]:
        """One caption for each photo, in order. It is empty for a photo that is to be left out."""


def installed_captioner() -> LibraryCaptioner:
    for entry in entry_points(group="psnoc", name="library_captioner"):
        captioner: LibraryCaptioner = entry.load()
        return captioner
    raise UserError("This installation of psnoc lists no captioner for the library. Install psnoc again.")


def caption_the_rest(root: Path, overrides: Mapping[str, Any]) -> None:
    """Each caption is saved as it comes, so the next run goes on where a killed one stopped."""
    library = Library(root)
    left_out = library.showing()
    bare = [each.photo for each in library.photos() if not each.captions and each.generated is None]
    if bare := [photo for photo in bare if photo.id not in left_out]:
        events.note(f"Captioning {counted(len(bare), 'library photo')} that came with no caption. This is done once.")
        captions = installed_captioner()(root, overrides, bare)
        for photo, caption in events.track(zip(bare, captions, strict=True), "Captioning the library", len(bare)):
            library.save_generated(photo.id, " ".join(caption.split()))
