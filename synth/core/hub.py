"""The Hugging Face cache, and the only requests that psnoc makes to the hub."""

import re
from pathlib import Path

from huggingface_hub import constants

from synth.core import events
from synth.core.atomic import write_bytes
from synth.core.errors import Remedy

SECONDS_TO_ANSWER = 15
_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_SMALL_FILES = re.compile(r"[^/]+\.(json|txt|model|jinja|tiktoken)|additional_chat_templates/[^/]+\.jinja")


class HubError(Exception):
    """Its text is the cause and the remedy, as the end of a sentence. A remedy that names a command is `remedy`."""

    def __init__(self, text: str, remedy: Remedy | None = None) -> None:
        super().__init__(text)
        self.remedy = remedy


def snapshot(name: str, revision: str) -> Path:
    return repository(name) / "snapshots" / revision


def is_cached(name: str, revision: str) -> bool:
    folder = snapshot(name, revision)
    return (folder / "config.json").is_file() and any(path.is_file() for path in folder.glob("model*.safetensors"))


def cached_revision(name: str) -> str | None:
    """The main branch as it was last seen. Other programs move that without fetching it: then the last one fetched."""
    main = repository(name) / "refs" / "main"
    fetched = sorted(repository(name).glob("snapshots/*"), key=lambda folder: -folder.stat().st_mtime)
    revisions = ([main.read_text().strip()] if main.is_file() else []) + [folder.name for folder in fetched]
    return next((revision for revision in revisions if is_cached(name, revision)), None)


def fetch(name: str, revision: str | None = None, weights: bool = True) -> str:
    """Download the files that the cache lacks or holds cut short, and return the revision: by default the newest."""
    from huggingface_hub import hf_hub_download, model_info

    try:
        # Downloads retry for minutes and have timeouts of their own, so this request goes first.
        listing = model_info(name, revision=revision, files_metadata=True, timeout=SECONDS_TO_ANSWER)
        commit, sizes = str(listing.sha), {file.rfilename: file.size for file in listing.siblings or []}
        # The weights come last, so that whatever has them is whole.
        for file in [*filter(_SMALL_FILES.fullmatch, sizes), *filter(_WEIGHTS.fullmatch, sizes if weights else [])]:
            path = snapshot(name, commit) / file
            if not path.is_file() or sizes[file] not in (None, path.stat().st_size):
                if _WEIGHTS.fullmatch(file):
                    events.note(f"Downloading {name} ({file})")
                hf_hub_download(name, file, revision=commit, force_download=path.is_file())
        if revision is None:
            write_bytes(repository(name) / "refs" / "main", commit.encode())
    except Exception as error:  # of the hub's client, its HTTP library or the disk
        raise _explained(error, name, revision) from error
    return commit


def _explained(error: Exception, name: str, revision: str | None) -> HubError:
    from huggingface_hub import errors

    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if revision and status == 404:
        copy = f"Copy {snapshot(name, revision)} from a machine that has it"
        remedy = Remedy(f"Or run `synth update {name}` and train or teach again.", "update-model")
        return HubError(f"{constants.ENDPOINT} no longer has that revision. {copy}", remedy)
    if isinstance(error, errors.GatedRepoError):
        remedy = Remedy("Then run `hf auth login`.", "sign-in")
        return HubError("its authors ask you to accept their terms. Do that on its page", remedy)
    if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
        return HubError(f"{constants.ENDPOINT} has no such model for you. Check its name")
    if isinstance(error, OSError) and error.errno:
        cause = f"it cannot be saved in {constants.HF_HUB_CACHE} ({error.strerror})"
        return HubError(f"{cause}. Free that disk", Remedy("Or set HF_HOME."))
    if constants.HF_HUB_OFFLINE:
        return HubError("HF_HUB_OFFLINE is set. Unset that once")
    answer = f"answers with error {status}" if status else "does not answer"
    return HubError(f"{constants.ENDPOINT} {answer}. Check the connection and try again")


def repository(name: str) -> Path:
    return Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
