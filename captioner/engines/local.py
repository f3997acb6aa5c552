"""The engine for a model on this machine. It can say what it is without torch, and keeps loaded models warm."""

import gc
import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from captioner.engines.engine import Caption, Engine, Request
from captioner.settings import CaptioningSettings
from synth.core.collecting import collection_paused
from synth.core.errors import UserError
from synth.core.layering import merged
from synth.core.pretrained import Pretrained, folder_version, recorded_revisions
from synth.vision.cache import loaded
from synth.workspace import Workspace, nearest_root

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from captioner.engines.search import Search

DESCRIPTION_FILE = "model.json"
SEARCH_VERSION = 2  # raise it when a change to the search or to the presets' decoding should renew old captions
NO_JUDGE = "none"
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
        self._prompt, self._judge_name = prompt, NO_JUDGE
        self._root = workspace.root if workspace else nearest_root() or Path.cwd()
        self._settings = merged(workspace.user_settings if workspace else {}, overrides)
        if folder is None:
            captioning = CaptioningSettings.of(self._settings)
            # SigLIP knows neither a trained model's new words, nor what a prompt asks for.
            self._judge_name = NO_JUDGE if prompt else captioning.judge
            self._settings = merged({"vlm": {"model": captioning.model}}, self._settings)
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
        versions = SEARCH_VERSION, self._base_version(), self._judge and (self._judge.name, self._judge.revision)
        facts = versions, [self._settings.get(table) for table in tables], self._prompt
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode())
        weights = [self._folder / DESCRIPTION_FILE, *sorted(self._folder.glob("*.safetensors"))] if self._folder else []
        for path in (*weights, *lexicon):
            digest.update(_digest(path.resolve(), path.stat().st_size, path.stat().st_ctime_ns))
        return digest.hexdigest()[:16]

    @property
    def batch_size(self) -> int:
        return self._search.batch_size

    def caption(self, photos: Sequence["NDArray[np.uint8]"], requests: Sequence[Request]) -> list[Caption]:
        return self._search.caption(photos, requests)

    @property
    def _judge(self) -> Pretrained | None:
        if self._judge_name == NO_JUDGE:
            return None
        return Pretrained(
            self._judge_name, 'captioning.judge ("none" does without)', recorded=recorded_revisions(self._root)
        )

    def _base_version(self) -> object:
        """A trained model's description has that of its base."""
        if self._folder or not isinstance(table := self._settings["vlm"], dict):
            return None
        if (folder := self._root / Path(name := str(table["model"])).expanduser()).is_dir():
            return folder_version(folder)
        return Pretrained(name, recorded=recorded_revisions(self._root)).revision

    def _check_settings(self) -> None:
        from captioner.engines.loading import settings_for

        settings_for(self._folder, self._workspace, self._overrides)

    @cached_property
    def _search(self) -> "Search":
        def key() -> str:
            return ascii((self.fingerprint, self._device, self._root, self._settings))

        if (search := _warm.pop(key(), None)) is None:
            while len(_warm) >= MOST_WARM:
                del _warm[next(iter(_warm))]
                gc.collect()
            search = self._loaded()
            del self.fingerprint  # a base that was only now downloaded has a revision
        _warm[key()] = search
        return search

    def _loaded(self) -> "Search":
        with collection_paused():
            from captioner.engines.loading import ready_model
            from captioner.engines.search import Search
            from synth.core.devices import choose_device
            from synth.vision.siglip import Siglip

            model = ready_model(self._folder, choose_device(self._device), self._workspace, self._overrides)
            if self._prompt:
                model.answer_freely(self._prompt)
            if (judge := self._judge) is None:
                return Search(model, self._root)
            siglip = loaded(Siglip, judge, self._device)
            judge.pin_in(self._root)
            return Search(model, self._root, siglip)


@lru_cache(maxsize=16)
def _digest(path: Path, size: int, changed: int) -> bytes:
    """The app asks for a fingerprint every few seconds."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
