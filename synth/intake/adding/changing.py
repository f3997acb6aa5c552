"""Changes to an object from `synth add` that need no model."""

from pathlib import Path

from synth.core.errors import UserError
from synth.data.additions import Additions
from synth.data.catalog import Catalog
from synth.intake.adding.add_object import checked_name
from synth.intake.adding.sheet import CropKey, sheet_path, write_sheet
from synth.pairs.store import PairStore
from synth.words.lexicon import extend_lexicon


def set_dropped(root: Path, name: str, crop: CropKey, is_dropped: bool) -> None:
    dropped = Additions(root).dropped(name)
    Additions(root).save_dropped(name, dropped | {crop} if is_dropped else dropped - {crop})
    write_sheet(root, name)


def forget_object(catalog: Catalog, pairs: PairStore, name: str) -> None:
    _retire_pairs(catalog, pairs, name)
    Additions(catalog.root).forget_object(name)
    sheet_path(catalog.root, name).unlink(missing_ok=True)


def rename_object(catalog: Catalog, pairs: PairStore, old: str, typed: str) -> str:
    """Returns the new name as the lexicon writes it."""
    new = checked_name(catalog.lexicon.canonical(typed), typed)
    if new in catalog.novel():
        raise UserError(f"'{new}' is an object of this workspace already. Choose another name.")
    extend_lexicon(catalog.root / "lexicon.toml", new, candidates=catalog.lexicon.entry(old).candidates)
    _retire_pairs(catalog, pairs, old)
    Additions(catalog.root).rename_object(old, new)
    if (sheet := sheet_path(catalog.root, old)).is_file():
        sheet.replace(sheet_path(catalog.root, new))
    return new


def _retire_pairs(catalog: Catalog, pairs: PairStore, name: str) -> None:
    """They stay in the store with their verdicts, so that adding the name again brings them back."""
    if name not in catalog.sources.novel:
        for each in pairs.sets():
            pairs.select(each.name, name, [])
