"""Which set a run of `synth generate` works on, and with which settings."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from synth.core.errors import Remedy, UserError
from synth.core.layering import validated
from synth.pairs.store import PairStore, SetInfo
from synth.settings import GenerateSettings

FIXED_KEYS = ("recipe", "seed", "licenses")  # another value makes another set


class ChosenSet(NamedTuple):
    name: str
    settings: GenerateSettings
    k_given: bool  # by the user, and not by the preset
    stored: SetInfo | None


def choose_set(
    store: PairStore,
    defaults: dict[str, Any],
    in_file: dict[str, Any],
    typed: dict[str, Any],
    top_up: bool,
    name: str | None,
) -> ChosenSet:
    """`typed` (flags and --set) wins over all. A set's own settings win over the preset's `defaults`, and in a top-up
    over what is `in_file` too.
    """
    in_file = in_file | typed
    asked, insisted = typed if top_up else in_file, typed
    if name is None and top_up and typed.keys().isdisjoint(FIXED_KEYS):
        name = store.current_set()
    if name is None:
        insisted = defaults | typed
        name = "{recipe}-{seed}-{licenses}".format(**insisted).removesuffix("-any")
    values = defaults | _with_firm_limit(in_file)
    if stored := store.find_set(name):
        own = values | stored.values
        for key in FIXED_KEYS:
            if insisted.get(key, own[key]) != own[key]:
                raise UserError(
                    f"Set '{name}' has {key} {own[key]}, not {insisted[key]}.",
                    Remedy("Choose another name with --pairs.", "generate"),
                )
        # The settings of a run that never finished an object may be what stopped it.
        if stored.paintable and (top_up or store.reports(name)):
            values = own | _with_firm_limit(asked)
        values |= {key: own[key] for key in FIXED_KEYS}
    settings = validated(GenerateSettings, values, "the options of `synth generate`")
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise UserError(f"'{name}' cannot name a set. Use up to 64 letters, digits, dots, hyphens and underscores.")
    return ChosenSet(name, settings, "k" in asked, stored)


def refuse_unpaintable(stored: SetInfo | None) -> None:
    if stored and not stored.paintable:
        raise UserError(
            f"Set '{stored.name}' was made by a recipe that psnoc no longer has, so it cannot be extended or painted "
            "again. It can still be reviewed, exported and trained on.",
            Remedy("For new pairs, run `synth generate --pairs NEW_NAME`.", "generate"),
        )


def _with_firm_limit(asked: Mapping[str, Any]) -> dict[str, Any]:
    """A noise limit that the user chose does not rise to meet K, unless they say by how much."""
    return {"extra_noise": 0, **asked} if "max_noise" in asked else dict(asked)
