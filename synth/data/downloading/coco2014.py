"""COCO 2014, whole or a seeded part, with the held-out lists of Hendricks et al."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

import msgspec
from filelock import FileLock, Timeout

from synth.core import events
from synth.core.atomic import write_bytes
from synth.core.disk import require_room
from synth.core.errors import UserError
from synth.core.text_files import MAX_FILE_BYTES
from synth.data.coco import Annotation, Image
from synth.data.downloading.transfer import NotOnServer, fetch
from synth.data.problems import Problems, counted, listed
from synth.data.records import PhotoId
from synth.data.splits import LIST_NAMES, IdLists, read_id_lists

COCO_URL = "http://images.cocodataset.org"
LISTS_URL = "https://raw.githubusercontent.com/LisaAnne/DCC/03e1d248ceaa31f31e350944e4bc5840f523b18a/utils/image_list"
ANNOTATIONS_ZIP = "annotations_trainval2014.zip"
SUBSETS = ("train2014", "val2014")
MD5 = {"train2014": "0da8c0bd3d6becc4dcb32757491aca88", "val2014": "a3d79f5ed8d289b7a7554ce06a5782b3"}  # of their zips
SHARES = {"train": 0.7, "val": 0.1, "test": 0.2}
STATE_FOLDER = ".download"
CONNECTIONS = 8
LARGEST_SMALL_FILE = 20 * 10**6
LARGEST_ZIP = 20 * 10**9


def download_coco(folder: Path, photos: int | None, mirror: str | None = None) -> int:
    """Fill `folder` with `photos` photos, or all for None, and return their number. The sample only ever grows.

    A mirror has COCO's own paths, and the three lists under /splits.
    """
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise UserError(f"--mirror {mirror} is not a web address. Start it with http:// or https://.")
    coco_url, lists_url = (mirror.rstrip("/"), f"{mirror.rstrip('/')}/splits") if mirror else (COCO_URL, LISTS_URL)
    with _claimed(folder) as state:
        for names in LIST_NAMES.values():
            fetch(f"{lists_url}/{names[-1]}", state / names[-1], most_bytes=LARGEST_SMALL_FILE)
        lists = read_id_lists(state, Problems())
        if photos is not None:
            earlier = read_id_lists(folder / "splits", Problems()) if (folder / "splits/test.txt").is_file() else {}
            sample = _sample(lists, photos)
            lists = {split: list(dict.fromkeys([*ids, *earlier.get(split, ())])) for split, ids in sample.items()}
        archive = state / ANNOTATIONS_ZIP
        fetch(f"{coco_url}/annotations/{ANNOTATIONS_ZIP}", archive, most_bytes=MAX_FILE_BYTES, show_progress=True)

        wanted = None if photos is None else {key for ids in lists.values() for key in ids}
        files = {subset: _write_annotations(archive, folder, subset, wanted) for subset in SUBSETS}
        lacking = [
            f"{subset}/{name}" for subset in SUBSETS for name in files[subset] if not (folder / subset / name).exists()
        ]
        if photos is None:
            for subset in sorted({path.partition("/")[0] for path in lacking}):
                _fetch_subset(coco_url, folder, subset, files[subset])
        else:
            _fetch_photos(coco_url, folder, lacking)
        for split, ids in lists.items():
            write_bytes(folder / "splits" / f"{split}.txt", "".join(f"{key}\n" for key in ids).encode())
    return sum((folder / subset / name).exists() for subset in SUBSETS for name in files[subset])


@contextmanager
def _claimed(folder: Path) -> Iterator[Path]:
    state = folder / STATE_FOLDER
    if folder.is_dir() and not state.is_dir() and any(folder.iterdir()):
        raise UserError(f"{folder} holds files that `synth download` did not put there. Name a new or empty folder.")
    state.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(state / "lock", timeout=0):
            yield state
    except Timeout:
        raise UserError(f"Another `synth download` is filling {folder}. Wait for it to end.") from None


def _sample(lists: IdLists, photos: int) -> IdLists:
    return {
        split: sorted(ids, key=lambda key: hashlib.sha256(str(key).encode()).digest())[: round(SHARES[split] * photos)]
        for split, ids in lists.items()
    }


@contextmanager
def _opened_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Reading a member checks its CRC."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, msgspec.DecodeError) as error:
        path.unlink()
        raise UserError(f"{path.name} arrived damaged ({error}), and is deleted. Run the same command again.") from None


def _member(archive: zipfile.ZipFile, name: str, most_bytes: int) -> bytes:
    if archive.getinfo(name).file_size > most_bytes:
        raise zipfile.BadZipFile(f"{name} is too large")
    return archive.read(name)


def _write_annotations(path: Path, folder: Path, subset: str, wanted: set[PhotoId] | None) -> list[str]:
    """Write the subset's two files, cut down to the wanted photos, and return those photos' file names."""
    with _opened_zip(path) as archive:
        for kind in ("instances", "captions"):
            name = f"annotations/{kind}_{subset}.json"
            events.note(f"Unpacking {name}")
            data = _member(archive, name, MAX_FILE_BYTES)
            document = msgspec.json.decode(data, type=dict[str, msgspec.Raw])
            if wanted is not None:
                document["images"] = _only(document["images"], Image, "id", wanted)
                document["annotations"] = _only(document["annotations"], Annotation, "image_id", wanted)
                data = msgspec.json.encode(document)
            write_bytes(folder / name, data)
        images = msgspec.json.decode(document["images"], type=list[Image])
    return [PurePosixPath(image.file_name.replace("\\", "/")).name for image in images]


def _only(entries: msgspec.Raw, kind: type[msgspec.Struct], key: str, wanted: set[PhotoId]) -> msgspec.Raw:
    decoder = msgspec.json.Decoder(kind)
    kept = [
        one
        for one in msgspec.json.decode(entries, type=list[msgspec.Raw])
        if getattr(decoder.decode(one), key) in wanted
    ]
    return msgspec.Raw(msgspec.json.encode(kept))


def _fetch_photos(coco_url: str, folder: Path, paths: list[str]) -> None:
    def fetch_one(path: str) -> str | None:
        try:
            fetch(f"{coco_url}/{path}", folder / path, most_bytes=LARGEST_SMALL_FILE)
        except NotOnServer:
            return path
        return None

    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        absent = [path for path in events.track(pool.map(fetch_one, paths), "Photos", len(paths)) if path]
    finally:
        pool.shutdown(cancel_futures=True)
    if absent and not any(next((folder / subset).glob("*.jpg"), None) for subset in SUBSETS):
        raise UserError(f"{coco_url} has none of the photos, such as {absent[0]}. Try --all, or another --mirror.")
    if absent:
        events.warn(
            f"The server lacks {counted(len(absent), 'photo')}, which `synth init` leaves out: {listed(absent)}"
        )


def _fetch_subset(coco_url: str, folder: Path, subset: str, names: list[str]) -> None:
    path = folder / STATE_FOLDER / f"{subset}.zip"
    md5 = MD5[subset] if coco_url == COCO_URL else None  # a mirror may have packed its own
    fetch(f"{coco_url}/zips/{path.name}", path, most_bytes=LARGEST_ZIP, show_progress=True, md5=md5)
    lacking = [f"{subset}/{name}" for name in names if not (folder / subset / name).exists()]
    with _opened_zip(path) as archive:
        require_room(folder, sum(archive.getinfo(name).file_size for name in lacking), f"Unpacking {path.name}")
        for name in events.track(lacking, f"Unpacking {path.name}"):
            write_bytes(folder / name, _member(archive, name, LARGEST_SMALL_FILE))
    path.unlink()
