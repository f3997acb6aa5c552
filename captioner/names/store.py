"""What was taught: one JSON file, with a small picture of each example beside it. Captioning needs only the file."""

import hashlib
import json
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from filelock import FileLock
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, Field

from synth.core.atomic import write_json
from synth.core.errors import UserError, refuse_newer_format

FOLDER = "taught"  # in a workspace
FILE = "names.json"
FORMAT = 1

Article = Literal["none", "a", "an", "the"]
Role = Literal["photo", "not", "look-alike"]  # from --photos, --not and --library
Hexadecimal = Annotated[str, Field(pattern="^[0-9a-f]+$")]  # these become parts of paths


class Example(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    """One box of one photo. The vectors are little-endian half precision."""

    role: Role
    photo: Hexadecimal  # a digest of the file
    file: str  # its name, without the folder
    corners: tuple[float, float, float, float]  # as shares of the photo's sides
    query: bytes  # the detector's vector, which finds boxes like this one
    shape: bytes  # the cheap part of the look, which rules most boxes out
    look: bytes  # tells this subject from others of its kind

    @property
    def key(self) -> str:
        return f"{self.photo}-{_digest(self.corners)[:6]}"


class Name(BaseModel):
    name: str = Field(min_length=1)
    kind: str = Field(min_length=1)
    article: Article | None = None  # unset, it follows from the name and the kind
    examples: list[Example] = []

    def having(self, *roles: Role) -> list[Example]:
        return [example for example in self.examples if example.role in roles]

    def queries(self) -> NDArray[np.float32]:
        return _unpacked([example.query for example in self.having("photo")])

    def shapes(self) -> NDArray[np.float32]:
        return _unpacked([example.shape for example in self.having("photo")])

    def looks(self, *roles: Role) -> NDArray[np.float32]:
        return _unpacked([example.look for example in self.having(*roles)])


class Taught(BaseModel):
    format: int = FORMAT
    detector: str = "google/owlvit-base-patch32"
    shape_model: str = "facebook/dinov2-small"
    meaning_model: str = "google/siglip-base-patch16-224"
    pretrained: dict[str, list[str]] = {}  # their revisions
    names: list[Name] = []

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Empty if nothing was taught there."""
        path = folder / FILE
        if not path.is_file():
            return cls()
        try:
            data = path.read_bytes()
            refuse_newer_format(path, json.loads(data)["format"], FORMAT)
            return cls.model_validate_json(data)
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged. Copy it again, or delete it and teach the names anew.") from None

    @classmethod
    @contextmanager
    def changing(cls, folder: Path) -> Iterator[Self]:
        """Saves when the block ends well. Meanwhile, another process that would change it waits."""
        with FileLock(folder / ".lock"), _without_trace_on_failure(folder):
            yield (taught := cls.read(folder))
            write_json(folder / FILE, taught.model_dump(mode="json"))
            wanted = {crop_path(folder, example) for name in taught.names for example in name.examples}
            wanted |= {sheet_path(folder, name) for name in taught.names}
            for path in {*folder.glob("crops/*-??????.jpg"), *folder.glob("sheets/*-??????.png")} - wanted:
                path.unlink()

    def find(self, typed: str) -> Name | None:
        """Names that differ only in capitals are one name."""
        return next((name for name in self.names if _folded(name.name) == _folded(typed)), None)

    def hint(self, typed: str) -> str:
        near = get_close_matches(typed, [name.name for name in self.names], n=1)
        return f"Did you mean '{near[0]}'?" if near else "`captioner names` lists the names."

    def fingerprint(self) -> str:
        return _digest(self.model_dump_json(exclude={"pretrained"}))


def packed(vector: ArrayLike) -> bytes:
    return np.asarray(vector, dtype="<f2").tobytes()


def crop_path(folder: Path, example: Example) -> Path:
    return folder / "crops" / f"{example.key}.jpg"


def sheet_path(folder: Path, name: Name) -> Path:
    readable = "".join(each if each.isalnum() else "-" for each in name.name)[:40].strip("-") or "name"
    return folder / "sheets" / f"{readable}-{_digest(name.name)[:6]}.png"


@contextmanager
def _without_trace_on_failure(folder: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if [path.name for path in folder.iterdir()] == [".lock"]:
            shutil.rmtree(folder, ignore_errors=True)
        raise


def _unpacked(vectors: list[bytes]) -> NDArray[np.float32]:
    return np.array([np.frombuffer(each, dtype="<f2") for each in vectors], dtype=np.float32)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
