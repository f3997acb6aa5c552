"""Loads every pretrained model, from the Hugging Face hub or from a folder in its layout.

Only safetensors are read, none of a model's own code is run, and no weight is left random.
"""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from synth.core import events
from synth.core.atomic import write_json
from synth.core.errors import UserError

REVISIONS_FILE = "pretrained.json"
# What the libraries say, in the error or in one that led to it, and what we say.
_CAUSES = {
    ("memoryerror", "allocate memory", "out of memory"): "there is too little memory for it. Close other programs",
    ("consistency check", "remoteprotocolerror", "readerror", "safetensorerror", "jsondecodeerror"): (
        "its files are cut short or damaged. Try again; if that fails, delete its folder in the Hugging Face cache"
    ),
    ("connecterror", "timeout", "offline", "localentrynotfound"): (
        "it is not on this machine, and huggingface.co does not answer. Connect once"
    ),
}


class Pretrained:
    """A model by its name. `setting` is the one that chooses another, if there is one."""

    def __init__(self, name: str, setting: str | None = None) -> None:
        self._remedy = f", or change {setting}." if setting else "."
        self.name = name

    def network(self, kind: Any, device: Any = "cpu", dtype: Any = "float32", config: Any = None) -> Any:
        """`kind` is a class of transformers, such as `AutoModel`. `config` replaces the model's own."""
        from transformers import AutoConfig

        # What loading threads allocate is not used again once freed, so each load would add its size to the peak.
        os.environ.setdefault("HF_DEACTIVATE_ASYNC_LOAD", "1")
        with self.loading():
            config = config or AutoConfig.from_pretrained(self.name, trust_remote_code=False)
            if config.model_type == "timm_wrapper" and config.model_args:
                config.model_args.pop("num_classes", None)  # timm saves it, and transformers passes its own
            options = {"use_safetensors": True, "trust_remote_code": False, "output_loading_info": True}
            network, found = kind.from_pretrained(self.name, config=config, dtype=dtype, **options)
            # A classifier's checkpoint has no pooler, and nothing here passes through one.
            if missing := sorted(key for key in found["missing_keys"] if not key.startswith("pooler.")):
                raise ValueError(f"it lacks {len(missing)} of its weights, such as {missing[0]}")
            return network.to(device).eval()

    def part(self, kind: Any) -> Any:
        """Its tokenizer or processor."""
        with self.loading():
            return kind.from_pretrained(self.name, trust_remote_code=False)

    def revisions(self) -> dict[str, list[str]]:
        """Its name, with the hub's commit that was loaded. A folder has no revision."""
        from huggingface_hub import try_to_load_from_cache

        found = None if Path(self.name).is_dir() else try_to_load_from_cache(self.name, "config.json")
        return {self.name: [Path(found).parent.name]} if isinstance(found, str) else {}

    def warn_unless(self, earlier: Mapping[str, list[str]], work: object) -> None:
        for name, [revision] in self.revisions().items():
            if revision not in earlier.get(name, [revision]):
                events.warn(f"'{name}' is now at revision {revision}, and {work} was made with {earlier[name][-1]}.")

    def record_in(self, folder: Path) -> None:
        """Note the revision beside what it produces."""
        with FileLock(folder / f".{REVISIONS_FILE}.lock"):
            recorded = recorded_revisions(folder)
            self.warn_unless(recorded, f"what is in {folder}")
            for name, [revision] in self.revisions().items():
                if revision not in recorded.setdefault(name, []):
                    recorded[name].append(revision)
                    write_json(folder / REVISIONS_FILE, recorded)

    @contextmanager
    def loading(self) -> Iterator[None]:
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        except Exception as error:  # five libraries take part, and their errors share no other base
            raise UserError(
                f"The model '{self.name}' could not be loaded: {_explained(error, self.name)}{self._remedy}"
            ) from error


def _explained(error: BaseException, name: str) -> str:
    said, link = "", error
    while link:
        said += f"{type(link).__name__} {link} ".replace(name, "").lower()
        link = link.__cause__ or link.__context__  # type: ignore[assignment]
    known = (cause for signs, cause in _CAUSES.items() if any(sign in said for sign in signs))
    return next(known, str(error).strip().partition("\n")[0].rstrip(".") + ". Check its name")


def recorded_revisions(folder: Path) -> dict[str, list[str]]:
    path = folder / REVISIONS_FILE
    return json.loads(path.read_bytes()) if path.is_file() else {}


def hub_name(name: str) -> str:
    """timm's own names, such as "resnet18", are on the hub under "timm/", with the tag of their default weights."""
    name = name.removeprefix("hf-hub:").removeprefix("hf_hub:").removeprefix("local-dir:")
    if "/" not in name and not Path(name).is_dir():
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
