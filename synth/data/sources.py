"""What a catalog was made from, and whether that still holds."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from synth.data.readers.table import files_in
from synth.data.splits import list_files
from synth.settings import DataSettings, ProtocolName
from synth.words.lexicon import Lexicon


@dataclass(frozen=True)
class Sources:
    """The [data] table, with its paths and words resolved."""

    root: Path  # the workspace
    coco: Path | None  # None in a workspace that has only what `synth add` brought
    splits: Path | None
    novel: tuple[str, ...]
    protocol: ProtocolName
    seed: int
    split_words: tuple[str, ...]

    @classmethod
    def of(cls, root: Path, data: DataSettings, lexicon: Lexicon) -> Self:
        novel = tuple(dict.fromkeys(lexicon.canonical(name) for name in data.novel if name.strip()))
        words = tuple(sorted({word for name in novel for word in lexicon.split_words(name, data.protocol)}))
        splits = root / Path(data.splits).expanduser() if data.splits else None
        coco = root / Path(data.coco).expanduser() if data.coco else None
        return cls(root, coco, splits, novel, data.protocol, data.seed, words)

    def stamp(self, formats: Sequence[str]) -> dict[str, Any]:
        """It holds no absolute path, so the workspace and the data can both be moved."""
        files = {name: file_stamp(path) for name, path in self._files(formats)}
        return {"choices": self._choices(), "files": files, "formats": list(formats)}

    def change_since(self, stamp: Mapping[str, Any]) -> str | None:
        """In words, the first thing that differs from `stamp`."""
        for key, value in self._choices().items():
            if stamp["choices"][key] != value:
                return f"{key} changed"
        files = dict(self._files(stamp["formats"]))
        if differing := sorted(files.keys() ^ stamp["files"].keys()):
            return f"{differing[0]} is {'new' if differing[0] in files else 'gone'}"
        for name, path in files.items():
            size, modified, checksum = stamp["files"][name]
            now = path.stat()
            if now.st_size != size or (now.st_mtime_ns != modified and _checksum(path) != checksum):
                return f"{path} changed"
        return None

    def _choices(self) -> dict[str, Any]:
        return {
            "data.novel": sorted(self.novel),
            "data.protocol": self.protocol,
            "data.splits": self.splits is not None,
            "data.seed": None if self.splits else self.seed,
            "the novel objects' words in lexicon.toml": list(self.split_words),
        }

    def _files(self, formats: Sequence[str]) -> list[tuple[str, Path]]:
        if not self.coco:
            return []
        files = [(path.relative_to(self.coco).as_posix(), path) for path in files_in(self.coco, formats)]
        lists = list_files(self.splits) if self.splits else {}
        return files + [(f"the {split} list", path) for split, path in lists.items()]


def file_stamp(path: Path) -> list[int]:
    return [path.stat().st_size, path.stat().st_mtime_ns, _checksum(path)]


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
