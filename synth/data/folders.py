"""The photos in a folder and its subfolders. Only names are read, so this imports no image library."""
# A `Path` for each file would make the walk several times slower.
# ruff: noqa: PTH100, PTH111, PTH112, PTH113, PTH114, PTH118, PTH119, PTH120, PTH122

import fnmatch
import os
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".bmp", ".gif", ".tif", ".tiff"),
    *(".heic", ".heif", ".hif", ".avif", ".jxl"),
)
_UNREAD_FORMATS = {
    "camera RAW": "3fr ari arq arw bay cr2 cr3 crw dcr dng eip erf fff gpr iiq k25 kdc mdc mef mos mrw nef nrw orf ori "
    "pef raf raw rw2 rwl sr2 srf srw x3f",
    "image editor": "afphoto clip cpt kra ora pdn psb psd pspimage pxd xcf",
    "JPEG 2000": "j2c j2k jp2 jpc jpf jph jpm jpx",
    "JPEG XR": "hdp jxr wdp",
    "vector": "ai cdr emf eps svg svgz wmf",
    "other": "avifs bpg dcm dds dib dpx exr fits flif fpx hdr heics icns ico iff insp jls jng jps jxs ktx mng pam pbm "
    "pcd pct pcx pfm pgm pict pnm ppm qoi ras sgi tga wbmp xbm xpm",
}
UNREAD_SUFFIXES = {f".{suffix}": kind for kind, suffixes in _UNREAD_FORMATS.items() for suffix in suffixes.split()}
# Beside a psnoc.toml, these hold pictures that psnoc made.
DERIVED_FOLDERS = ("objects", "pairs", "taught", "taught-from", "cache", "features", "runs", "data_cards")
_CLUTTER = re.compile(
    r"""\..*  # hidden: the bins, thumbnails and old versions of macOS, Linux, Android, Samba, ZFS and Syncthing
    | @eaDir | @tmp | @sharebin | @syno.* | [#]recycle | [#]snapshot  # Synology and its like
    | @Recycle | @Recently-Snapshot | @Transcode | @__thumb | @thumbnails? | Network\ Recycle\ Bin(\ \d+)?  # QNAP
    | ~snapshot | ~snapsht | @GMT-\d.* | trashbox | files_trashbin | files_versions  # NetApp, Samba, Buffalo, Nextcloud
    | \$?Recycle[. ]?Bin | Recycler | System\ Volume\ Information | DfsrPrivate | Found\.\d{3} | _vti_cnf  # Windows
    | Thumbs\.db | desktop\.ini | AlbumArt(Small|_\{.*)\.jpg
    | __MACOSX | Network\ Trash\ Folder | Temporary\ Items | iPod\ Photo\ Cache | lost\+found | LOST\.DIR
    | .*\.lrdata | .*\.lrcat-data | _gsdata_  # Lightroom, GoodSync
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# Apple Photos, iPhoto, Aperture and Capture One keep several previews of each photo beside the originals.
_LIBRARIES = (".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary", ".cocatalog")
_ORIGINALS = ("originals", "masters")

Places = Path | str | Iterable[Path | str]  # photos, or folders of them


class Listing(NamedTuple):
    """One folder's files. Both paths end in a separator, or are empty, so that a name can be added."""

    path: str  # as it was reached
    real_path: str
    files: list[os.DirEntry[str]]


def as_paths(places: Places) -> list[str]:
    """As strings, since a `Path` would turn "./a.jpg" into "a.jpg", and results name a photo as it was given."""
    return [os.path.expanduser(place) for place in ([places] if isinstance(places, Path | str) else places)]


def is_clutter(name: str) -> bool:
    """Whether a file or folder is a bin, thumbnail or record that a system or file server leaves among photos."""
    return _CLUTTER.fullmatch(name) is not None


def photos_in(
    places: Iterable[Path | str],
    unlisted: Callable[[OSError], object] | None = None,
    *,
    exclude: Sequence[str] = (),
    unread: Callable[[str], object] | None = None,
) -> Iterator[str]:
    """Each photo once: a file as it was given, and a folder's photos by name. What links lead to comes last.

    `exclude` holds shell patterns, for a name or for a path below the place. `unlisted` hears of each folder that
    cannot be read, and `unread` of each picture in a format that is not read.
    """
    walk, seen, linked = Walk(unlisted, exclude), set[str](), list[str]()

    def is_new(real_path: str) -> bool:
        return real_path not in seen and not seen.add(real_path)  # type: ignore[func-returns-value]

    def photos(listings: Iterable[Listing]) -> Iterator[str]:
        for folder, real_folder, files in listings:
            for file in files:
                suffix = file.name[file.name.rfind(".") :].lower()
                if suffix in SUFFIXES:
                    if file.is_symlink():
                        linked.append(folder + file.name)
                    elif is_new(real_folder + file.name):
                        yield folder + file.name
                elif unread and suffix in UNREAD_SUFFIXES and is_new(os.path.realpath(file)):
                    unread(folder + file.name)

    for place in _links_last([*map(str, places)]):
        if os.path.isdir(place):
            yield from photos(walk.below(place))
        elif not _matcher(exclude, "")(place, os.path.basename(place)) and is_new(os.path.realpath(place)):
            yield place
    yield from photos(walk.linked())
    yield from (path for path in linked if is_new(os.path.realpath(path)))


def unread_message(files: Collection[str]) -> str:
    """One line on the pictures that `photos_in` gave to `unread`. There must be some."""
    counts = Counter(os.path.splitext(file)[1].lower() for file in files)
    kinds = ", ".join(f"{count:,} {suffix} ({UNREAD_SUFFIXES[suffix]})" for suffix, count in counts.most_common())
    return (
        f"Passed over {len(files):,} picture{'s' * (len(files) > 1)} in a format that psnoc does not read: "
        f"{kinds.replace(' (other)', '')}, such as {next(iter(files))}. Export to JPEG, PNG or TIFF to include them."
    )


class Walk:
    """Lists each folder once, without clutter. Call `linked` last, so that a folder's real path comes before a link."""

    def __init__(
        self, unlisted: Callable[[OSError], object] | None = None, exclude: Sequence[str] = (), skip_with: str = ""
    ) -> None:
        """A subfolder that holds a file called `skip_with` is passed over."""
        self._unlisted, self._exclude = unlisted, exclude
        self._markers = {"CACHEDIR.TAG", skip_with}  # the first is how programs mark a cache
        self._seen = set[str]()
        self._links = deque[tuple[str, str]]()

    def below(self, place: str) -> Iterator[Listing]:
        top = os.path.join(Path(place), "").removeprefix(f".{os.sep}")
        return self._from(top, top)

    def linked(self) -> Iterator[Listing]:
        """The folders that the links met so far lead to."""
        while self._links:
            yield from self._from(*self._links.popleft())

    def _from(self, start: str, top: str) -> Iterator[Listing]:
        is_excluded, waiting = _matcher(self._exclude, top), [start]
        while waiting:
            if (real := _real_folder(folder := waiting.pop())) in self._seen:
                continue
            self._seen.add(real)
            entries = self._entries(folder)
            if folder != top and not self._markers.isdisjoint(entries):
                continue
            is_library, is_workspace = real[:-1].lower().endswith(_LIBRARIES), "psnoc.toml" in entries
            files, subfolders = [], []
            for name, entry in sorted(entries.items()):
                if is_clutter(name) or (self._exclude and is_excluded(folder[len(top) :] + name, name)):
                    continue
                if (is_library and name.lower() not in _ORIGINALS) or (is_workspace and name in DERIVED_FOLDERS):
                    continue
                if entry.is_symlink():
                    if os.path.isfile(entry):
                        files.append(entry)
                    elif os.path.isdir(entry) and not real.startswith(_real_folder(entry.path)):  # else a loop
                        self._links.append((folder + name + os.sep, top))
                elif entry.is_file():
                    files.append(entry)
                elif entry.is_dir():
                    subfolders.append(folder + name + os.sep)
            yield Listing(folder, real, files)
            waiting += reversed(subfolders)

    def _entries(self, folder: str) -> dict[str, os.DirEntry[str]]:
        try:
            with os.scandir(os.path.dirname(folder) or ".") as entries:
                return {entry.name: entry for entry in entries}
        except OSError as error:
            if self._unlisted:
                self._unlisted(error)
            return {}


def _real_folder(path: str) -> str:
    return os.path.join(os.path.realpath(path), "")


def _links_last(places: list[str]) -> list[str]:
    """The order stays, but for a link to something that another place holds."""
    links = {place for place in places if os.path.islink(place.rstrip(os.sep))}
    others = tuple(_real_folder(place) for place in places if links and place not in links)
    return sorted(places, key=lambda place: place in links and _real_folder(place).startswith(others))


def _matcher(patterns: Sequence[str], top: str) -> Callable[[str, str], bool]:
    """Tests a path below `top` and its name. A pattern may begin with `top`, as a shell's completion writes it."""

    def folded(path: str) -> str:
        return unicodedata.normalize("NFC", path).casefold().replace(os.sep, "/")

    tops = folded(top), folded(os.path.join(os.path.abspath(top), "")), "**/"
    forms = {folded(os.path.normpath(os.path.expanduser(each))).removeprefix(top) for each in patterns for top in tops}
    forms |= {folded(os.path.normpath(each)) for each in patterns}
    # A name such as "[2019] Rome" also matches itself.
    wanted = re.compile("|".join(f"{fnmatch.translate(form)}|{re.escape(form)}" for form in forms))
    return lambda path, name: bool(forms and (wanted.fullmatch(folded(path)) or wanted.fullmatch(folded(name))))
