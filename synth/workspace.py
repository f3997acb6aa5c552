"""A folder with `psnoc.toml`, which holds everything that is derived from the user's data."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

from synth import console
from synth.errors import UserError, refuse_newer_format
from synth.layering import merged, validated
from synth.settings import CAPTIONER_TABLES, PAIRED_PHOTOS_FOR_PAPER_PRESET, PRESETS, Preset, Settings

if TYPE_CHECKING:
    from synth.data.catalog import Catalog
    from synth.pairs.store import PairStore
    from synth.words.lexicon import Lexicon

SETTINGS_FILE = "psnoc.toml"
FORMAT = 1


@dataclass(frozen=True)
class Workspace:
    root: Path
    overrides: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path | str | None = None, overrides: Mapping[str, Any] | None = None) -> Self:
        """Open `folder`, or the nearest workspace at or above the current folder.

        `overrides` are nested like `psnoc.toml`, and win over it.
        """
        root = nearest_root() if folder is None else Path(folder).expanduser().resolve()
        if root is None or not (root / SETTINGS_FILE).is_file():
            place = f"{Path.cwd()} or above it" if root is None else root
            raise UserError(
                f"There is no {SETTINGS_FILE} in {place}. Run `synth init --coco DIR`, or pass --workspace."
            )
        return cls(root, overrides or {})

    @cached_property
    def user_settings(self) -> dict[str, Any]:
        """`psnoc.toml` with the overrides on top, before any preset fills it in."""
        path = self.root / SETTINGS_FILE
        try:
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise UserError(f"{path} is not valid TOML in UTF-8: {error}. Correct the file.") from None
        version = values.pop("format", FORMAT)
        if not isinstance(version, int):
            raise UserError(f"{path}: 'format' must be a whole number. Restore `format = {FORMAT}`.")
        refuse_newer_format(path, version, FORMAT)
        return merged(values, self.overrides)

    @cached_property
    def preset(self) -> Preset:
        if (chosen := self.user_settings.get("preset")) is None:
            paired = self.catalog.count("paired")
            by_size: Preset = "paper" if paired >= PAIRED_PHOTOS_FOR_PAPER_PRESET else "small"
            console.note(f"Using preset '{by_size}' for {paired:,} paired photos.")
            return by_size
        presets: tuple[Preset, ...] = get_args(Preset)
        if chosen not in presets:
            raise UserError(f"'{chosen}' is not a preset. Choose {', '.join(presets)}.")
        return presets[presets.index(chosen)]

    @property
    def settings_source(self) -> str:
        return f"{self.root / SETTINGS_FILE}{' or --set' if self.overrides else ''}"

    @cached_property
    def settings(self) -> Settings:
        own = {key: value for key, value in self.user_settings.items() if key not in CAPTIONER_TABLES}
        return validated(Settings, merged(PRESETS[self.preset], own, {"preset": self.preset}), self.settings_source)

    @cached_property
    def lexicon(self) -> "Lexicon":
        from synth.words.lexicon import Lexicon

        return Lexicon.load(self.root / "lexicon.toml")

    @cached_property
    def catalog(self) -> "Catalog":
        from synth.data.catalog import Catalog

        return Catalog(self)

    @cached_property
    def pairs(self) -> "PairStore":
        from synth.pairs.store import PairStore

        return PairStore(self)


def nearest_root() -> Path | None:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / SETTINGS_FILE).is_file()), None)
