"""Brings a step's record, or the progress in its saved state, to today's format as it is read."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from synth.core.errors import refuse_newer_format

Stored = dict[str, Any]


def _to_2(stored: Stored) -> None:
    """Format 1 left out the settings that had these values, and did not say which ones the user had given."""
    stored["spec"] = spec = stored.pop("recipe")
    implied = {
        "train.family": "updown",
        "train.start_competes": False,
        "decoding.word_bonus": 0,
        **dict.fromkeys(["photos.paired", "photos.partial", "photos.val", "photos.pairs"]),
        **dict.fromkeys(["step2.known_recall", "step2.most_passes"]),
        **dict.fromkeys(["step3.imitation", "step3.blend", "step3.smoothing", "step3.label_words"], 0),
        "step3.temperature": 1,
    }
    removed = ("step3.contrast", "step3.missed_repeats", "step3.label_bonus", "step3.baseline", "train.momentum")
    settings = {key: value for key, value in spec["settings"].items() if key not in removed}
    spec["settings"] = implied | settings | {"step3.hint": bool(settings.get("step3.hint"))}  # it could be "missed"
    spec["given"], spec["preset"] = [], None


def _to_3(stored: Stored) -> None:
    stored["spec"]["settings"] |= {"train.probes": False, "step1.most_passes": None}


MIGRATIONS: tuple[Callable[[Stored], None], ...] = (_to_2, _to_3)
FORMAT = len(MIGRATIONS) + 1


def migrated(stored: Stored, path: Path) -> Stored:
    refuse_newer_format(path, stored["format"], FORMAT)
    for migrate in MIGRATIONS[stored["format"] - 1 :]:
        migrate(stored)
    return stored | {"format": FORMAT}
