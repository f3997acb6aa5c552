"""Taught names, and the dropped photos that wait to be taught."""

import json
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from synth.core.atomic import write_bytes
from synth.core.errors import UserError
from synth.jobs.records import Command
from synth.jobs.running import answer_of
from synth.workbench import uploads
from synth.workbench.bench import Bench, modified

MOST_WAITING = 30
_MARK = ".dropped"  # beside a photo: how many names had it when it was dropped


class Example(BaseModel):
    role: str
    photo: str  # a digest
    file: str
    corners: tuple[float, float, float, float]
    crop: Path


class Name(BaseModel):
    name: str
    kind: str
    examples: list[Example]


def teach_command(bench: Bench, title: str, name: str, *flags: str) -> Command:
    arguments = "teach", *flags, *bench.flags(["names"]), "--", name
    return Command(program="captioner", arguments=arguments, title=title)


class Teaching:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._folder = bench, bench.root / uploads.FOLDER / "teach"

    @property
    def changed_at(self) -> int:
        return modified(self._bench.root / "taught" / "names.json")

    def names(self) -> list[Name]:
        return _names(self._bench.root, stamp) if (stamp := self.changed_at) else []

    def waiting(self) -> dict[str, Path]:
        """By digest, the dropped photos that no name has learnt from since they were dropped, oldest first."""
        uses, marks = self._uses(), sorted(self._folder.glob(f"*/{_MARK}"), key=modified)
        photos = (mark.parent.name for mark in marks if mark.read_text() == str(uses[mark.parent.name]))
        return {photo: path for photo in photos if (path := self.original(photo))}

    def original(self, photo: str) -> Path | None:
        """The whole photo of that digest, if it came through the app."""
        return next((self._folder / photo).glob("[!.]*"), None) if photo.isalnum() else None

    def drop(self, file: str, data: bytes) -> None:
        if len(self.waiting()) >= MOST_WAITING:
            raise UserError(f"{file} would be more than {MOST_WAITING} photos, the limit for one lesson.")
        folder = self._save(file, data).parent
        write_bytes(folder / _MARK, str(self._uses()[folder.name]).encode())

    def keep(self, path: Path) -> Path:
        """The app's own copy of a photo, unless it is too large for one."""
        return (
            self._save(path.name, path.read_bytes()) if path.stat().st_size <= uploads.MOST_MEGABYTES * 10**6 else path
        )

    def discard(self, *photos: str) -> None:
        """They wait no more. A copy goes too, unless a name is known by it."""
        uses = self._uses()
        for path in filter(None, map(self.original, photos)):
            (path.parent / _MARK).unlink(missing_ok=True)
            if not uses[path.parent.name]:
                shutil.rmtree(path.parent)

    def _uses(self) -> Counter[str]:
        return Counter(example.photo for name in self.names() for example in name.examples if example.role == "photo")

    def _save(self, file: str, data: bytes) -> Path:
        if (known := self.original(photo := uploads.digest(data))) is not None:
            return known
        try:
            return uploads.save(self._folder / photo, file, data)
        except (UserError, OSError):
            shutil.rmtree(self._folder / photo, ignore_errors=True)
            raise

    def teach(self, name: str, kind: str) -> None:
        if not name.strip():
            raise UserError("Type a name first.")
        if not (waiting := self.waiting()):
            raise UserError("Add a few photos of it first.")
        flags = [*(f"--photos={path}" for path in waiting.values()), *([f"--kind={kind}"] if kind.strip() else [])]
        self._bench.start("names", teach_command(self._bench, f"Teach {name}", name, *flags))

    def fix(self, name: str, photo: str, box: Sequence[float]) -> None:
        if (path := self.original(photo)) is None:
            raise UserError("The whole photo is not here. Remove the crop, and add the photo again.")
        flags = f"--photos={path}", f"--box={','.join(f'{edge:.4f}' for edge in box)}"
        self._bench.start("names", teach_command(self._bench, f"Fix a crop of {name}", name, *flags))

    def rename(self, name: str, new: str) -> None:
        self._change("rename", "--", name, new)

    def forget(self, name: str, photo: str | None = None) -> None:
        """The name or one of its photos, and the app's copies of those."""
        own = [example.photo for each in self.names() if each.name == name for example in each.examples]
        self._change("forget", *([f"--photo={photo}"] if photo else []), "--", name)
        self.discard(*([photo] if photo else own))

    def _change(self, *arguments: str) -> None:
        self._bench.require_free("names")
        answer_of(self._bench.root, Command(program="captioner", arguments=arguments))


@lru_cache(maxsize=2)
def _names(root: Path, _stamp: int) -> list[Name]:
    listed = json.loads(answer_of(root, Command(program="captioner", arguments=("names", "--json"))))
    return [Name.model_validate(each) for each in listed if each["source"] == "teach"]
