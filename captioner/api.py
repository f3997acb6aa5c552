"""From raw photos to captions, with nothing but a model's folder."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from captioner.engines.loading import ready_model, root_of
from captioner.engines.speaker import Speaker
from captioner.families.registry import DESCRIPTION_FILE
from captioner.library.describing import Describer
from captioner.library.descriptions import Description
from captioner.library.updating import Written, write_captions
from captioner.names import store
from captioner.settings import NameSettings
from captioner.training.runs import BASE, DEFAULT_RUN
from captioner.training.status import warn_if_stale
from captioner.training.trained import base_overrides, trained_model
from synth.core import events
from synth.core.devices import choose_device
from synth.core.errors import UserError
from synth.data.folders import Places, as_paths, photos_in
from synth.workspace import Workspace


class Captioner:
    """A trained model, or without a folder the pretrained base. Public weights are fetched by name on first use."""

    def __init__(
        self,
        folder: Path | str | None = None,
        device: str | None = None,
        *,
        workspace: Workspace | None = None,
        overrides: Mapping[str, Any] | None = None,
        names: Path | str | None = None,
    ) -> None:
        """`folder` holds a model, or taught names, or both. `names` is a folder of names to use with it instead.

        A workspace supplies its settings, the folder from which paths count, and its names if `folder` is left out.
        `overrides` are as `--set`.
        """
        path = None if folder is None else Path(folder).expanduser()
        taught_in = Path(names).expanduser() if names else path or (workspace and workspace.root / store.FOLDER)
        if names and not Path(taught_in or "", store.FILE).is_file():
            raise UserError(f"{taught_in} has no {store.FILE}. Name the folder '{store.FOLDER}' of a workspace.")
        if path and (path / store.FILE).is_file() and not (path / DESCRIPTION_FILE).is_file():
            path = None
        if path:
            warn_if_stale(path)
        taught = store.Taught.read(taught_in) if taught_in else store.Taught()
        threshold = NameSettings.of(workspace.user_settings if workspace else {}, overrides or {}).threshold
        hardware, root = choose_device(device), root_of(workspace)
        speaker = Speaker(ready_model(path, hardware, workspace, overrides), root)

        def namer() -> Speaker:
            if speaker.model.writes_sentences:
                return speaker
            return Speaker(ready_model(None, hardware, workspace, overrides), root)

        self.folder, self.names = path, [each.name for each in taught.names]
        self._describer = Describer(speaker, namer, taught, threshold)
        self._journal = workspace.root / "cache" / "captions.sqlite" if workspace else None

    @classmethod
    def for_workspace(
        cls, workspace: Workspace, run: str = DEFAULT_RUN, step: str | None = None, device: str | None = None
    ) -> Self:
        """With its taught names, and the run's newest model or else the pretrained base."""
        names = workspace.root / store.FOLDER
        return cls(
            trained_model(workspace, run, step),
            device,
            workspace=workspace,
            overrides=base_overrides(workspace, run) if step == BASE else None,
            names=names if (names / store.FILE).is_file() else None,
        )

    def caption(self, photo: Path | str, must: Sequence[str] | str = ()) -> str:
        """A caption that names everything in `must`, each in any of its forms."""
        return self.caption_all([photo], must)[0]

    def caption_all(self, photos: Sequence[Path | str], must: Sequence[str] | str = ()) -> list[str]:
        captions = []
        for each, _ in self._describer.described(map(str, as_paths(photos)), len(photos), _phrases(must)):
            if each.problem:
                raise UserError(each.problem)
            captions.append(each.caption)
        return captions

    def describe(self, places: Places, must: Sequence[str] | str = ()) -> Iterator[Description]:
        """For photos and whole folders. One that cannot be read has a `problem`, and the rest go on."""
        places = as_paths(places)
        count = sum(1 for _ in photos_in(places, lambda error: events.warn(f"{error}. That folder is left out.")))
        if places and not count:
            raise UserError(f"{places[0]} holds no photos. Name a folder with JPEG, PNG or WebP files.")
        return (each for each, _ in self._describer.described(photos_in(places), count, _phrases(must)))

    def write(
        self,
        places: Places,
        out: Path | str | None = None,
        must: Sequence[str] | str = (),
        *,
        overwrite: bool = False,
    ) -> Written:
        """Bring `out` up to date, or without it a .txt beside each photo. Text that psnoc did not write is kept."""
        path = None if out is None else Path(out).expanduser()
        return write_captions(self._describer, as_paths(places), path, _phrases(must), self._journal, overwrite)


def _phrases(must: Sequence[str] | str) -> Sequence[str]:
    return [must] if isinstance(must, str) else must
