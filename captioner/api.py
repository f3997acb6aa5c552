"""The entry point for captioning from Python: it joins an engine, the taught names and the index."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from captioner.engines.choosing import chosen_engine, is_for_transformers, is_psnocs
from captioner.engines.local import DESCRIPTION_FILE
from captioner.index.store import Index
from captioner.library.caption_file import CaptionFile
from captioner.library.describing import Describer
from captioner.library.descriptions import Description
from captioner.library.sidecars import SUFFIX, TextFiles
from captioner.library.updating import Destination, Written, write_captions
from captioner.names import store
from captioner.settings import CaptioningSettings, NameSettings
from captioner.training.runs import BASE, DEFAULT_RUN
from captioner.training.status import warn_if_stale
from captioner.training.trained import base_overrides, trained_model
from synth.core import events
from synth.core.errors import UserError
from synth.core.layering import merged
from synth.data.folders import Places, as_paths, photos_in, unread_message
from synth.workspace import Workspace, nearest_root


class Captioner:
    """A trained model, any model of transformers, a server, or by default the pretrained base.

    A model is loaded when a caption is first needed.
    """

    def __init__(
        self,
        folder: Path | str | None = None,
        device: str | None = None,
        *,
        workspace: Workspace | None = None,
        overrides: Mapping[str, Any] | None = None,
        names: Path | str | None = None,
        model: Path | str | None = None,
        server: str | None = None,
        prompt: str | None = None,
    ) -> None:
        """`folder` holds a model, or taught names, or both. `names` is a folder of names to use with it instead.

        A workspace supplies its settings, the folder from which paths count, and its names if `folder` is left out.
        `overrides` are as `--set`. `model` is one of transformers, by its name on the hub or its folder; with
        `server`, an OpenAI-compatible one's address, it is a model of that server. `prompt` asks for another style.
        """
        overrides = overrides or {}
        path = None if folder is None else Path(folder).expanduser()
        if path and model is None and is_for_transformers(path):
            path, model = None, path
        elif model and not path and server is None and is_psnocs(named := Path(model).expanduser()):
            path, model = named, None
        taught_in = Path(names).expanduser() if names else path or (workspace and workspace.root / store.FOLDER)
        if names and not Path(taught_in or "", store.FILE).is_file():
            raise UserError(f"{taught_in} has no {store.FILE}. Name the folder '{store.FOLDER}' of a workspace.")
        if path and (path / store.FILE).is_file() and not (path / DESCRIPTION_FILE).is_file():
            path = None
        if path:
            warn_if_stale(path)
        taught = store.Taught.read(taught_in) if taught_in else store.Taught()
        threshold = NameSettings.of(workspace.user_settings if workspace else {}, overrides).threshold
        engine = chosen_engine(path, device, workspace, overrides, model=str(model or ""), server=server, prompt=prompt)
        self.folder, self.names = path, [each.name for each in taught.names]
        self._root = workspace.root if workspace else nearest_root()
        self.kinds = {each.name: each.kind for each in taught.names}
        self._describing = engine, taught, threshold, device

    @classmethod
    def for_workspace(
        cls,
        workspace: Workspace,
        run: str = DEFAULT_RUN,
        step: str | None = None,
        device: str | None = None,
        *,
        names: Path | str | None = None,
        prompt: str | None = None,
    ) -> Self:
        """With its taught names, and the run's newest model or else the pretrained base.

        `captioning.server` comes before those, unless a run or a step is named.
        """
        own = workspace.root / store.FOLDER
        names = names or (own if (own / store.FILE).is_file() else None)
        if CaptioningSettings.of(workspace.user_settings).server and (run, step) == (DEFAULT_RUN, None):
            return cls(None, device, workspace=workspace, names=names, prompt=prompt)
        return cls(
            trained_model(workspace, run, step),
            device,
            workspace=workspace,
            overrides=merged(base_overrides(workspace, run), {"captioning": {"server": ""}}) if step == BASE else None,
            names=names,
            prompt=prompt,
        )

    def caption(self, photo: Path | str, must: Sequence[str] | str = ()) -> str:
        """A caption that names everything in `must`, each in any of its forms."""
        return self.caption_all([photo], must)[0]

    def caption_all(self, photos: Sequence[Path | str], must: Sequence[str] | str = ()) -> list[str]:
        captions = []
        with Index.opened(self._root) as index:
            for each in self.describer(index).described(as_paths(photos), _phrases(must)):
                if each.problem:
                    raise UserError(each.problem)
                captions.append(each.caption)
        return captions

    def describe(
        self, places: Places, must: Sequence[str] | str = (), *, exclude: Sequence[str] | str = ()
    ) -> Iterator[Description]:
        """For photos and whole folders. One that cannot be read has a `problem`, and the rest go on."""
        files = _photos(places, exclude, [])

        def described() -> Iterator[Description]:
            with Index.opened(self._root) as index:
                yield from self.describer(index).described(files, _phrases(must))

        return described()

    def write(
        self,
        places: Places,
        out: Path | str | None = None,
        must: Sequence[str] | str = (),
        *,
        txt: bool = False,
        xmp: bool = False,
        prefix: str = "",
        suffix: str = SUFFIX,
        overwrite: bool = False,
        exclude: Sequence[str] | str = (),
    ) -> Written:
        """Bring the table `out`, the text files and the XMP sidecars up to date. Text that psnoc did not write is kept.

        With no destination, it writes text files. `prefix` and `suffix` are for those.
        """
        txt = txt or not (out or xmp)
        if not txt and (prefix or suffix != SUFFIX):
            raise UserError("A prefix and a suffix are for text files. Pass txt=True too, or leave them out.")
        files, into = _photos(places, exclude, unlisted := list[str]()), list[Destination]()
        with Index.opened(self._root) as index:
            if out:
                into.append(CaptionFile(Path(out).expanduser(), index, files, overwrite))
            if txt:
                into.append(TextFiles(index, files, overwrite, prefix, suffix))
            if xmp:
                from captioner.library.xmp_files import XmpFiles

                into.append(XmpFiles(index, overwrite, self.kinds))
            written = write_captions(partial(self.describer(index).described, must=_phrases(must)), index, into, files)
        written.problems[:0] = unlisted
        return written

    def describer(self, index: Index) -> Describer:
        return Describer(index, *self._describing)


def _photos(places: Places, exclude: Sequence[str] | str, problems: list[str]) -> list[str]:
    def unlisted(error: OSError) -> None:
        problems.append(f"{error}. That folder is left out.")
        events.warn(problems[-1])

    places, unread = as_paths(places), list[str]()
    files = list(photos_in(places, unlisted, exclude=_phrases(exclude), unread=unread.append))
    if unread:
        events.warn(unread_message(unread))
    if places and not files:
        raise UserError(f"{', '.join(places)} holds no photos. Name a folder with JPEG, PNG or WebP files.")
    return files


def _phrases(given: Sequence[str] | str) -> Sequence[str]:
    return [given] if isinstance(given, str) else given
