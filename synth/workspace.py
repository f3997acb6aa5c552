"""A folder with `psnoc.toml`, which holds everything that is derived from the user's data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, get_args

from synth.core import events
from synth.core.atomic import write_bytes
from synth.core.errors import Remedy, UserError
from synth.core.layering import S, merged, validated
from synth.settings import CAPTIONER_TABLES, PRESETS, CurationSettings, DataSettings, Preset, Settings, preset_for
from synth.settings_file import FORMAT, read_settings

if TYPE_CHECKING:
    from synth.data.catalog import Catalog
    from synth.data.sources import Sources
    from synth.pairs.store import PairStore
    from synth.words.lexicon import Lexicon

SETTINGS_FILE = "psnoc.toml"
_HOW_TO_BEGIN = "Run `synth init --coco DIR`, or `synth add NAME --photos DIR --library DIR`"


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
            raise UserError(f"There is no {SETTINGS_FILE} in {place}. {_HOW_TO_BEGIN}, or pass --workspace.")
        return cls(root, overrides or {})

    @cached_property
    def user_settings(self) -> dict[str, Any]:
        """`psnoc.toml` with the overrides on top, before any preset fills it in."""
        return merged(read_settings(self.root / SETTINGS_FILE), self.overrides)

    @property
    def has_data(self) -> bool:
        """One that `captioner teach` made has none, until `synth init` or `synth add`."""
        return "data" in self.user_settings

    @cached_property
    def preset(self) -> Preset:
        if (chosen := self.user_settings.get("preset")) is None:
            if not self.has_data:
                return "small"
            paired = self.catalog.count("paired")
            by_size = preset_for(paired)
            events.note(f"Using preset '{by_size}' for {paired:,} paired photos.")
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
        self._require_data()
        own = {key: value for key, value in self.user_settings.items() if key not in CAPTIONER_TABLES}
        return validated(Settings, merged(PRESETS[self.preset], own, {"preset": self.preset}), self.settings_source)

    @cached_property
    def lexicon(self) -> "Lexicon":
        from synth.words.lexicon import Lexicon

        return Lexicon.load(self.root / "lexicon.toml")

    @cached_property
    def sources(self) -> "Sources":
        from synth.data.sources import Sources

        self._require_data()
        return Sources.of(self.root, self._table(DataSettings, "data"), self.lexicon)

    @cached_property
    def catalog(self) -> "Catalog":
        from synth.data.catalog import Catalog

        return Catalog(self.root, self.sources, self.lexicon)

    @cached_property
    def pairs(self) -> "PairStore":
        from synth.pairs.store import PairStore

        return PairStore(self.root, self._table(CurationSettings, "curation"))

    def overridden(self, overrides: Mapping[str, Any]) -> Self:
        return replace(self, overrides=merged(self.overrides, overrides))

    def _require_data(self) -> None:
        if not self.has_data:
            raise UserError(
                f"The workspace {self.root} has no photos to train on yet.", Remedy(f"{_HOW_TO_BEGIN}.", "begin")
            )

    def _table(self, schema: type[S], name: str) -> S:
        """One table alone, which needs no preset and so no catalog."""
        return validated(schema, self.user_settings.get(name, {}), self.settings_source, name)


def make_if_absent(root: Path) -> bool:
    """Make the folder a workspace without data. False if it is one already."""
    if absent := not (root / SETTINGS_FILE).is_file():
        write_bytes(root / SETTINGS_FILE, f"format = {FORMAT}\n".encode())
    return absent


def nearest_root() -> Path | None:
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / SETTINGS_FILE).is_file()), None)
