"""The engine for a model on this machine. It can say what it is without torch, and keeps loaded models warm."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from captioner.engines.engine import Caption, Engine, Request
from captioner.settings import CaptioningSettings
from synth.core.errors import UserError
from synth.core.layering import merged, validated
from synth.core.pretrained import Pretrained, recorded_revisions
from synth.workspace import Workspace, nearest_root

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from captioner.engines.search import Search

DESCRIPTION_FILE = "model.json"
SEARCH_VERSION = 1  # raise it when a change to the search or to the presets' decoding should renew old captions
MOST_WARM = 2  # so that two models can be compared photo by photo

_warm: dict[str, "Search"] = {}  # the one that was used last comes last


class LocalEngine(Engine):
    def __init__(
        self,
        folder: Path | None,
        device: str | None,
        workspace: Workspace | None,
        overrides: Mapping[str, Any],
        prompt: str | None = None,
    ) -> None:
        """Without a folder, the pretrained base: `captioning.model`, unless the user has set `vlm.model`."""
        self._folder, self._device, self._workspace, self._overrides = folder, device, workspace, overrides
        self._prompt = prompt
        self._root = workspace.root if workspace else nearest_root() or Path.cwd()
        self._settings = merged(workspace.user_settings if workspace else {}, overrides)
        if folder is None:
            table = self._settings.get("captioning", {})
            base = validated(CaptioningSettings, table, "psnoc.toml or --set", "captioning").model
            self._settings = merged({"vlm": {"model": base}}, self._settings)
            self._overrides = merged(overrides, {"vlm": self._settings["vlm"]})
        elif not (folder / DESCRIPTION_FILE).is_file():
            raise UserError(
                f"{folder} has no {DESCRIPTION_FILE}. Name a model's folder, such as runs/default/step1/model."
            )
        if {*overrides, *(workspace.overrides if workspace else ())} - {"names"}:
            self._check_settings()  # a mistake must show even if every caption is known

    @cached_property
    def fingerprint(self) -> str:
        tables = ("decoding",) if self._folder else ("decoding", "vlm")
        lexicon = [path for path in [self._root / "lexicon.toml"] if path.is_file()]
        facts = SEARCH_VERSION, [self._settings.get(table) for table in tables], self._base_version(), self._prompt
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode())
        weights = [self._folder / DESCRIPTION_FILE, *sorted(self._folder.glob("*.safetensors"))] if self._folder else []
        for path in (*weights, *lexicon):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    @property
    def batch_size(self) -> int:
        return self._search.batch_size

    def caption(self, photos: Sequence["NDArray[np.uint8]"], requests: Sequence[Request]) -> list[Caption]:
        return [*map(Caption, self._search.caption(photos, requests))]

    def _base_version(self) -> object:
        """A trained model's description has that of its base. A base in a folder is too large to hash for each run."""
        if self._folder or not isinstance(table := self._settings["vlm"], dict):
            return None
        if (folder := self._root / Path(name := str(table["model"])).expanduser()).is_dir():
            return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.*"))]
        return Pretrained(name, recorded=recorded_revisions(self._root)).revision

    def _check_settings(self) -> None:
        from captioner.engines.loading import settings_for

        settings_for(self._folder, self._workspace, self._overrides)

    @cached_property
    def _search(self) -> "Search":
        from captioner.engines.loading import ready_model
        from captioner.engines.search import Search
        from synth.core.devices import choose_device

        def key() -> str:
            return ascii((self.fingerprint, self._device, self._root, self._settings))

        if (search := _warm.pop(key(), None)) is None:
            while len(_warm) >= MOST_WARM:
                del _warm[next(iter(_warm))]
            model = ready_model(self._folder, choose_device(self._device), self._workspace, self._overrides)
            search = Search(model, self._root)
            del self.fingerprint  # a base that was only now downloaded has a revision
        _warm[key()] = search
        return search
