"""Loads every pretrained model, from the Hugging Face cache or from a folder in the hub's layout.

Only safetensors are read, none of a model's own code is run, and no weight is left random. The libraries are handed
a folder and never a name, since with a name they ask the hub about every file.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from filelock import FileLock
from pydantic import Field, TypeAdapter, ValidationError

from synth.core import hub
from synth.core.atomic import write_json
from synth.core.errors import Remedy, UserError

T = TypeVar("T")
Revisions = Mapping[str, list[str]]  # by model; the last of a list is the one in use
REVISIONS_FILE = "pretrained.json"
_RECORD = TypeAdapter(dict[str, Annotated[list[str], Field(min_length=1)]])
_OUT_OF_MEMORY = ("memoryerror", "allocate memory", "out of memory")
_DAMAGED = ("safetensorerror", "jsondecodeerror")


class Pretrained:
    """A model by its name, at the revision that is `recorded` for it, or else at the one in the cache.

    `setting` is the one that chooses another model, if there is one.
    """

    def __init__(self, name: str, setting: str | None = None, *, recorded: Revisions | None = None) -> None:
        self.name, self._other_model = name, f"Or change {setting}." if setting else ""
        self._is_folder = Path(name).is_dir()
        self._history = (recorded or {}).get(name, [])
        self._revision = self._history[-1] if self._history else None

    @property
    def revision(self) -> str | None:
        """The hub's commit. A folder has none, nor has a model that is neither recorded nor cached."""
        if self._is_folder:
            return None
        self._revision = self._revision or hub.cached_revision(self.name)
        return self._revision

    def revisions(self) -> dict[str, list[str]]:
        """Its revision, in the form in which it is recorded. This needs neither the hub nor torch."""
        return {self.name: [self.revision]} if self.revision else {}

    @property
    def cache_key(self) -> str:
        """For a workspace's cached results. Those of the first revision that it used go under the plain name."""
        return f"{self.name}@{self.revision}" if self._history[:1] != self._history[-1:] else self.name

    def network(self, kind: Any, device: Any = "cpu", dtype: Any = "float32", config: Any = None) -> Any:
        """`kind` is a class of transformers, such as `AutoModel`. `config` replaces the model's own."""
        from transformers import AutoConfig

        def read(folder: str) -> Any:
            used = config or AutoConfig.from_pretrained(folder, trust_remote_code=False)
            if used.model_type == "timm_wrapper" and used.model_args:
                used.model_args.pop("num_classes", None)  # timm saves it, and transformers passes its own
            options = {"use_safetensors": True, "trust_remote_code": False, "output_loading_info": True}
            network, found = kind.from_pretrained(folder, config=used, dtype=dtype, **options)
            # A classifier's checkpoint has no pooler, and nothing here passes through one.
            if missing := sorted(key for key in found["missing_keys"] if not key.startswith("pooler.")):
                raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}")
            return network

        # What loading threads allocate is not used again once freed, so each load would add its size to the peak.
        os.environ.setdefault("HF_DEACTIVATE_ASYNC_LOAD", "1")
        network = self.load(read, weights=True)
        with self.loading():
            return network.to(device).eval()

    def part(self, kind: Any) -> Any:
        """Its config, tokenizer or processor."""

        def read(folder: str) -> Any:
            part = kind.from_pretrained(folder, trust_remote_code=False)
            tokenizer = getattr(part, "tokenizer", part)
            # Without its files, transformers makes a tokenizer that knows no word.
            if hasattr(tokenizer, "get_vocab") and len(tokenizer) <= len(tokenizer.get_added_vocab()) + 1:
                raise ValueError("it lacks its tokenizer's vocabulary")
            return part

        return self.load(read)

    def load(self, read: Callable[[str], T], weights: bool = False) -> T:
        """`read(folder)`. The hub is asked only if the cache lacks the model, or if reading it fails."""
        with self.loading():
            if self._is_folder:
                return read(self.name)
            if self.revision and hub.is_cached(self.name, self.revision):
                try:
                    return read(str(hub.snapshot(self.name, self.revision)))
                except Exception as error:
                    if self._mentions(error, _OUT_OF_MEMORY):
                        raise
                    try:  # another program may have cached only a part of it
                        hub.fetch(self.name, self.revision, weights)
                    except hub.HubError as failure:
                        raise hub.HubError(f"{self._cause(error)}, and {failure}", failure.remedy) from error
            else:
                try:
                    self._revision = hub.fetch(self.name, self.revision, weights)
                except hub.HubError as failure:
                    what = f"its revision {self.revision}" if self.revision else "it"
                    raise hub.HubError(f"{what} is not on this machine, and {failure}", failure.remedy) from failure
            return read(str(hub.snapshot(self.name, str(self.revision))))

    def record_in(self, folder: Path) -> None:
        """Note the revision beside what it produces, unless one is noted there already."""
        if self.revision and self.name not in recorded_revisions(folder):
            with _changing_record(folder) as recorded:
                recorded.setdefault(self.name, [self.revision])

    def pin_in(self, root: Path) -> None:
        """If `root` is a workspace that may be written, it goes on with this revision until `update`."""
        if (root / "psnoc.toml").is_file() and os.access(root, os.W_OK):
            self.record_in(root)

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Turns whatever goes wrong into one message."""
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except Exception as error:  # five libraries take part, and their errors share no other base
            remedy = Remedy("")
            if isinstance(error, hub.HubError):
                problem, remedy = str(error), error.remedy or remedy
            elif self._mentions(error, _OUT_OF_MEMORY):
                problem = "there is too little memory for it. Close other programs"
            elif self._mentions(error, _DAMAGED) and self._is_folder:
                problem = f"{self._cause(error)}. Copy them again"
            elif self._mentions(error, _DAMAGED):
                again = f"Run `hf download {self.name} --revision {self.revision} --force-download`."
                about = {"folder": str(hub.repository(self.name))}
                problem, remedy = self._cause(error), Remedy(again, "download-again", about)
            else:
                problem = f"{self._cause(error)}. Check its name"
            remedy = replace(remedy, advice=f"{remedy.advice} {self._other_model}".strip())
            raise UserError(f"The model '{self.name}' could not be loaded: {problem}.", remedy) from error

    def _cause(self, error: Exception) -> str:
        if self._mentions(error, _DAMAGED):
            return "its files are cut short or damaged"
        return str(error).strip().partition("\n")[0].rstrip(".")

    def _mentions(self, error: BaseException | None, signs: tuple[str, ...]) -> bool:
        """Whether the error, or one that led to it, has one of these in its type or its text."""
        said = ""
        while error:
            said += f"{type(error).__name__} {error} ".replace(self.name, "").lower()
            error = error.__cause__ or error.__context__
        return any(sign in said for sign in signs)


def folder_version(folder: Path) -> list[tuple[str, int, int]]:
    """A model is too large to hash for each run. Hidden entries, such as `.git`, change without it."""
    files = (path for path in sorted(folder.glob("[!.]*")) if path.is_file())
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]


def recorded_revisions(folder: Path) -> dict[str, list[str]]:
    path = folder / REVISIONS_FILE
    try:
        return _RECORD.validate_json(path.read_bytes()) if path.is_file() else {}
    except ValidationError:
        raise UserError(
            f"{path} is damaged. Restore it, or delete it to go on with the revisions that are on this machine."
        ) from None


def update(name: str, root: Path | None) -> tuple[str | None, str]:
    """Fetch the hub's newest revision, and move the workspace to it. Return the revision before, and the one now."""
    name = hub_name(name)
    before = Pretrained(name, recorded=recorded_revisions(root) if root else {}).revision
    try:
        now = hub.fetch(name)
    except hub.HubError as error:
        raise UserError(f"The model '{name}' could not be updated: {error}.", error.remedy) from error
    if root:
        with _changing_record(root) as recorded:
            if (history := recorded.setdefault(name, [before or now]))[-1] != now:
                history.append(now)
    return before, now


@contextmanager
def _changing_record(folder: Path) -> Iterator[dict[str, list[str]]]:
    with FileLock(folder / f".{REVISIONS_FILE}.lock"):
        yield (recorded := recorded_revisions(folder))
        write_json(folder / REVISIONS_FILE, recorded)


def hub_name(name: str) -> str:
    """timm's own names, such as "resnet18", are on the hub under "timm/", with the tag of their default weights."""
    name = name.removeprefix("hf-hub:").removeprefix("hf_hub:").removeprefix("local-dir:")
    if "/" not in name and not Path(name).is_dir():
        if hub.cached_revision(f"timm/{name}"):  # importing timm takes seconds
            return f"timm/{name}"
        import timm

        if timm.is_model(name):
            try:
                weights = timm.get_pretrained_cfg(name)
            except RuntimeError:
                weights = None
            if weights is None or not weights.hf_hub_id:
                raise UserError(f"timm has no weights named '{name}'. Choose one of timm.list_pretrained().")
            return str(weights.hf_hub_id)
    return name
