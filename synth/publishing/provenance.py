"""Where each pair came from, with no path of this machine and no reviewer's name."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from synth.data.records import Photo
from synth.generation.licenses import forbids_derivatives
from synth.pairs.standing import ReviewedPair
from synth.publishing.curated_set import CuratedSet

FORMAT = 1


def provenance(curated: CuratedSet, kept: ReviewedPair, file_name: str) -> dict[str, Any]:
    pair = kept.pair
    generated = {caption.key: caption.text for caption in pair.captions}
    return {
        "format": FORMAT,
        "id": pair.id,
        "file_name": file_name,
        "set": curated.info.name,
        "recipe": pair.recipe,
        "seed": curated.info.seed,
        "novel": pair.novel,
        "candidate": pair.candidate,
        "status": kept.status,
        "noise": pair.noise,
        "noise_reasons": [signal.reason for signal in pair.signals],
        "host": _credit(curated.sources[pair.host_id]),
        "pastes": [
            {
                "donor": _credit(curated.sources[paste.donor_id]),
                "donor_box": paste.donor_box,
                "replaced": paste.replaced,
                "placed": paste.placed,
            }
            for paste in pair.pastes
        ],
        "captions": [
            {"text": caption.text, "source": caption.source, "edited": caption.text != generated[caption.key]}
            for caption in kept.captions
        ],
    }


def web_address(url: str | None) -> str | None:
    """Labelling tools also put local paths where COCO has addresses. Those are not passed on."""
    return url if url and url.lower().startswith(("http://", "https://")) else None


def write_lines(path: Path, records: Iterable[object]) -> None:
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _credit(photo: Photo) -> dict[str, Any]:
    return {
        "id": photo.id,
        "file_name": photo.path.name,
        "url": web_address(photo.url),
        "license": photo.license,
        "license_url": web_address(photo.license_url),
        "no_derivatives": forbids_derivatives(photo),
    }
