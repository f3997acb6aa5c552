"""What was taught.

`taught/names.json` holds all that captioning needs and no more, so that it can be handed on. The photos that it was
taught from are private: their names, crops and sheets lie beside it, in `taught-from/`.
"""

import hashlib
import json
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from filelock import FileLock
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, Field, TypeAdapter

from synth.core import events
from synth.core.atomic import write_json
from synth.core.disk import DiskError
from synth.core.errors import Remedy, UserError, refuse_newer_format
from synth.core.text_files import read_text
from synth.workspace import SETTINGS_FILE

FOLDER = "taught"  # in a workspace
FILE = "names.json"
PRIVATE_FOLDER = "taught-from"
SOURCES_FILE = "sources.json"
FORMAT = 3

Article = Literal["none", "a", "an", "the"]
Role = Literal["photo", "not", "look-alike"]  # from --photos, --not and --library
View = Literal["cutout", "crop"]  # what an embedding is of: the thing alone, or its whole box
Corners = tuple[float, float, float, float]  # as shares of the photo's sides


class Source(BaseModel):
    """Where an exemplar is from. Names that someone else taught come without it."""

    photo: Annotated[str, Field(pattern="^[0-9a-f]*$")] = ""  # the file's digest, which becomes part of a path
    file: str = ""  # its name, without the folder
    corners: Corners = (0, 0, 1, 1)


class Exemplar(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    """One box of one photo. The vectors are little-endian half precision."""

    role: Role
    view: View = "cutout"
    embedding: bytes  # tells this subject from others of its kind
    small: bytes = b""  # the same of a cutout with few pixels, as it looks from afar
    query: bytes = b""  # for a photo of the subject: the detector's vector, which finds boxes like this one
    coarse: bytes = b""  # likewise: the cheap part of the embedding, which rules most boxes out
    source: Source = Field(default_factory=Source, exclude=True)

    @property
    def id(self) -> str:
        return _digest((self.role, self.embedding))[:16]


class Name(BaseModel):
    name: str = Field(min_length=1)
    kind: str = Field(min_length=1)
    article: Article | None = None  # unset, it follows from the name and the kind
    exemplars: list[Exemplar] = []

    def having(self, *roles: Role) -> list[Exemplar]:
        return [each for each in self.exemplars if each.role in roles]

    def queries(self) -> NDArray[np.float32]:
        return unpacked([each.query for each in self.having("photo")])

    def coarse_embeddings(self) -> NDArray[np.float32]:
        return unpacked([each.coarse for each in self.having("photo")])


class Finding(NamedTuple):
    """A name in a photo."""

    name: Name
    confidence: float
    sure: bool
    box: int
    unnamed: int  # other things of its kind in the photo, which a caption could as well mean


class Taught(BaseModel):
    format: int = FORMAT
    detector: str = "google/owlvit-base-patch32"
    shape_model: str = "facebook/dinov2-small"
    meaning_model: str = "google/siglip-base-patch16-224"
    segmenter: str = "facebook/sam2.1-hiera-tiny"
    pretrained: dict[str, list[str]] = {}  # their revisions
    names: list[Name] = []

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Empty if nothing was taught there. A workspace's own folder is migrated; a copy of one is only read."""
        taught = cls._read(folder)
        if taught.format < FORMAT and folder.name == FOLDER and (folder.parent / SETTINGS_FILE).is_file():
            with suppress(OSError, DiskError), cls.changing(folder):  # a workspace may be read-only
                pass
        return taught

    @classmethod
    def _read(cls, folder: Path) -> Self:
        path = folder / FILE
        if not path.is_file():
            return cls()
        try:
            stored = json.loads(read_text(path))
            refuse_newer_format(path, stored["format"], FORMAT)
            for migration in (_from_format_1, _from_format_2)[stored["format"] - 1 :]:
                stored = migration(stored)
            taught = cls.model_validate_json(json.dumps(stored))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise UserError(f"{path} is damaged. Copy it again, or delete it and teach the names anew.") from None
        sources = _read_sources(folder)
        for exemplar in taught._exemplars():
            exemplar.source = sources.get(exemplar.id, exemplar.source)
        return taught

    @classmethod
    @contextmanager
    def changing(cls, folder: Path) -> Iterator[Self]:
        """Saves when the block ends well. Meanwhile, another process that would change it waits."""
        private = folder.with_name(PRIVATE_FOLDER)
        with FileLock(private / ".lock"), _without_trace_on_failure(private):
            taught = cls._read(folder)
            if taught.format == 1:
                _move_pictures(folder, private)
            before = {each.id: each.source.model_dump() for each in taught._exemplars()}
            yield taught
            sources = {each.id: each.source.model_dump() for each in taught._exemplars()}
            write_json(private / SOURCES_FILE, before | sources)  # whichever names a kill leaves, theirs are there
            write_json(folder / FILE, taught.model_dump(mode="json") | {"format": FORMAT})
            write_json(private / SOURCES_FILE, sources)
            wanted = {crop_path(folder, each.source) for each in taught._exemplars()}
            wanted |= {sheet_path(folder, name) for name in taught.names}
            for path in {*private.glob("crops/*-??????.jpg"), *private.glob("sheets/*-??????.png")} - wanted:
                path.unlink()

    def find(self, typed: str) -> Name | None:
        """Names that differ only in capitals are one name."""
        return next((name for name in self.names if _folded(name.name) == _folded(typed)), None)

    def named(self, typed: str, advice: str = "") -> Name:
        """It must have been taught."""
        if found := self.find(typed):
            return found
        near = get_close_matches(typed, [name.name for name in self.names], n=1)
        hint = f"Did you mean '{near[0]}'?" if near else "`captioner names` lists the names."
        raise UserError(f"'{typed}' has not been taught.", Remedy(f"{advice} {hint}".lstrip(), "teach"))

    def models_fingerprint(self) -> str:
        """Without the segmenter's revision, which may be recorded only after a whole folder has been looked at."""
        left_out: dict[str, Any] = {"format": True, "names": True, "pretrained": {self.segmenter}}
        return _digest(self.model_dump_json(exclude=left_out))[:16]

    def fingerprint(self) -> str:
        """Of all that decides which subjects are seen in a photo. What they are called plays no part."""
        names = [(name.kind, [each.id for each in name.exemplars]) for name in self.names]
        return _digest((self.models_fingerprint(), names))[:16]

    def _exemplars(self) -> list[Exemplar]:
        return [each for name in self.names for each in name.exemplars]


def packed(vector: ArrayLike) -> bytes:
    return np.asarray(vector, dtype="<f2").tobytes()


def unpacked(vectors: list[bytes]) -> NDArray[np.float32]:
    return np.array([np.frombuffer(each, dtype="<f2") for each in vectors], dtype=np.float32)


def crop_path(folder: Path, source: Source) -> Path:
    return folder.with_name(PRIVATE_FOLDER) / "crops" / f"{source.photo}-{_digest(source.corners)[:6]}.jpg"


def sheet_path(folder: Path, name: Name) -> Path:
    readable = "".join(each if each.isalnum() else "-" for each in name.name)[:40].strip("-") or "name"
    return folder.with_name(PRIVATE_FOLDER) / "sheets" / f"{readable}-{_digest(name.name)[:6]}.png"


def _read_sources(folder: Path) -> dict[str, Source]:
    path = folder.absolute().parent / PRIVATE_FOLDER / SOURCES_FILE
    try:
        return TypeAdapter(dict[str, Source]).validate_json(path.read_bytes())
    except OSError:
        return {}
    except ValueError:
        events.warn(f"{path} is damaged. The names work as before, but their photos' file names are not known.")
        return {}


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """It held each exemplar's source, and all three vectors whatever the role."""
    for name in stored["names"]:
        name["exemplars"] = [
            {"role": each["role"], "embedding": each["look"], "source": each}
            | ({"query": each["query"], "coarse": each["shape"]} if each["role"] == "photo" else {})
            for each in name["examples"]
        ]
    return stored


def _from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Its embeddings were all of whole boxes."""
    for name in stored["names"]:
        name["exemplars"] = [each | {"view": "crop"} for each in name["exemplars"]]
    return stored


def _move_pictures(folder: Path, private: Path) -> None:
    for pictures in (folder / "crops", folder / "sheets"):
        if pictures.is_dir():
            shutil.copytree(pictures, private / pictures.name, dirs_exist_ok=True)
            shutil.rmtree(pictures)
    (folder / ".lock").unlink(missing_ok=True)


@contextmanager
def _without_trace_on_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if [path.name for path in folder.iterdir()] == [".lock"]:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
