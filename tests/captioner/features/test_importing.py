import base64
import gzip
import json
import tracemalloc
from pathlib import Path
from typing import get_args

import h5py
import numpy as np
import pytest
import torch
from click.testing import CliRunner
from filelock import FileLock

from captioner.cli import main
from captioner.families.presets import settings_of
from captioner.features import formats, importing
from captioner.features.extraction import features_of
from captioner.features.regions import RegionEncoder
from synth.core.errors import UserError
from synth.data.records import Part
from synth.generation.generate import generate
from synth.workspace import Workspace

CPU = torch.device("cpu")


def regions_of(seed, count=3, width=48):
    return np.random.default_rng(seed).random((count, width), np.float32)


def tsv_row(key, regions, text=lambda data: data.decode()):
    boxes, features = (text(base64.b64encode(each.tobytes())) for each in (regions[:, :4], regions))
    return f"{key}\t640\t480\t{len(regions)}\t{boxes}\t{features}\n"


def write_tsv(path, features, text=lambda rows: rows.encode(), **options):
    path.write_bytes(text("".join(tsv_row(key, regions, **options) for key, regions in features.items())))
    return path


def write_arrays(folder, features, key=None):
    folder.mkdir()
    (folder / "._1.npy").write_bytes(b"macOS")
    for photo, regions in features.items():
        np.savez_compressed(folder / str(photo), **{key: regions}) if key else np.save(folder / str(photo), regions)
    return folder


def write_hdf5(path, features, flat):
    with h5py.File(path, "w") as file:
        file["image_id"], file["num_boxes"] = list(features), [len(regions) for regions in features.values()]
        if flat:
            rows = file.create_dataset("features", (len(features),), h5py.vlen_dtype(np.float32))
            for row, regions in enumerate(features.values()):
                rows[row] = regions.ravel()
        else:
            file["features"] = [np.pad(regions, ((0, 6 - len(regions)), (0, 0))) for regions in features.values()]
    return path


@pytest.fixture
def photos(workspace):
    return [photo for part in get_args(Part) for photo in workspace.catalog.photos(part)]


@pytest.fixture
def features(photos):
    return {photo.id: regions_of(row, 2 + row % 4) for row, photo in enumerate(photos)}


@pytest.fixture
def run(workspace):
    def run(*paths, options=("--json",)):
        arguments = ["features", "--workspace", str(workspace.root), *(f"--import={path}" for path in paths), *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


def stored(workspace, sources, **options):
    """What training would be given."""
    settings = settings_of(Workspace.open(workspace.root)).features
    table, rows = features_of(sources, workspace.root, RegionEncoder(settings), CPU, **options)
    return [None if row is None else table[row].tolist() for row in rows]


def halved(features):
    return [regions.astype(np.float16).tolist() for regions in features]


HEADER = "\ufeffimage_id\timage_w\timage_h\tnum_boxes\tboxes\tfeatures\n"
WRITERS = {
    "a.tsv": write_tsv,
    "part.tsv.0": write_tsv,
    "a.tsv.gz": lambda path, features: write_tsv(path, features, lambda rows: gzip.compress(rows.encode())),
    "windows.tsv": lambda path, f: write_tsv(path, f, lambda rows: f"{HEADER}{rows}\n".replace("\n", "\r\n").encode()),
    "bytes.tsv": lambda path, f: path.write_text("".join(tsv_row(*row, str) for row in f.items())),
    "feat": lambda path, features: write_arrays(path, features, "feat"),
    "z": lambda path, features: write_arrays(path, features, "z"),
    "npy": write_arrays,
    "flat.h5": lambda path, features: write_hdf5(path, features, flat=True),
    "padded.hdf5": lambda path, features: write_hdf5(path, features, flat=False),
    "text-ids.h5": lambda path, f: write_hdf5(path, {str(key): value for key, value in f.items()}, flat=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_features(run, workspace, photos, features, tmp_path, name):
    WRITERS[name](tmp_path / name, features | {987654321: regions_of(0)})
    report = json.loads(run(tmp_path / name).stdout)
    assert [report[key] for key in ("imported", "unknown", "missing", "problems")] == [len(photos), 1, 0, []]
    assert stored(workspace, photos) == halved(features.values())


def test_files_may_be_named_after_the_photos_files_and_hold_a_grid(run, workspace, photos, tmp_path):
    run(write_arrays(tmp_path / "in", {photos[0].path.name: regions_of(0, 4).reshape(2, 2, 48)}, "feat"))
    assert stored(workspace, photos[:1]) == halved([regions_of(0, 4)])


# Less 64 characters, the row still decodes as 3 whole regions, each narrower.
@pytest.mark.parametrize("cut", [8, 40, -65, -7])
@pytest.mark.parametrize("line_break", ["\n", ""])
def test_a_cut_row_is_reported_and_the_good_one_used(run, workspace, photos, tmp_path, cut, line_break):
    row = tsv_row(photos[0].id, regions_of(0))
    (tmp_path / "a.tsv").write_text(row[:cut] + line_break + row)
    assert (
        f"Photo {photos[0].id} ({tmp_path / 'a.tsv'}, line 1): the row is cut short" in run(tmp_path / "a.tsv").stderr
    )
    assert stored(workspace, photos[:1]) == halved([regions_of(0)])


@pytest.mark.slow
def test_a_tsv_is_streamed_in_bounded_memory(run, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "BYTES_PER_SHARD", 2**20)
    path = write_tsv(tmp_path / "a.tsv", {photo.id: regions_of(0, 36, 2048) for photo in photos})
    run(write_tsv(tmp_path / "first.tsv", {photos[0].id: regions_of(0, 36, 2048)}))  # Python's imports take memory too
    tracemalloc.start()
    report = json.loads(run(path).stdout)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (report["ready"], report["width"]) == (len(photos), 2048)
    assert peak < path.stat().st_size / 5


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.full((2, 48), np.nan), "NaN"),
        (np.zeros((0, 48)), "no regions"),
        (np.full((2, 48), -1e6), "too large for half precision"),
        (np.zeros((48, 30, 30)), "the width must come last"),
        (np.array([{"a": 1}]), "bject"),
        (np.array(["a"]), "not an array of numbers"),
    ],
)
@pytest.mark.parametrize("key", [None, "feat"])
def test_a_bad_photo_is_named_and_the_rest_goes_on(run, workspace, photos, features, tmp_path, values, cause, key):
    [problem] = json.loads(run(write_arrays(tmp_path / "in", features | {photos[0].id: values}, key)).stdout)[
        "problems"
    ]
    assert problem.startswith(f"Photo {photos[0].id} ")
    assert cause in problem
    assert stored(workspace, photos) == [None, *halved(features.values())[1:]]


def test_another_width_names_both_and_imports_nothing(run, workspace, photos, features, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "BYTES_PER_SHARD", 1000)
    settings = (workspace.root / "psnoc.toml").read_text()
    outcome = run(write_tsv(tmp_path / "a.tsv", features | {photos[-1].id: regions_of(0, width=64)}))
    assert outcome.exit_code == 1
    assert "is 64 wide, and those before are 48" in outcome.stderr
    assert not list(workspace.root.glob("features/**/*.npy"))
    assert (workspace.root / "psnoc.toml").read_text() == settings


def test_features_of_another_width_than_the_models_are_refused(run, workspace, photos, features, tmp_path):
    run(write_tsv(tmp_path / "a.tsv", features))
    with pytest.raises(UserError, match=r"2,048 wide.* 48 wide"):
        stored(workspace, photos, model_width=2048)


def test_repeating_changes_nothing_and_another_extractor_needs_its_own_name(run, workspace, photos, features, tmp_path):
    run(write_tsv(tmp_path / "a.tsv", features))
    report = json.loads(run(tmp_path / "a.tsv").stdout)
    assert (report["imported"], report["already_stored"]) == (0, len(photos))
    other = write_tsv(tmp_path / "b.tsv", {key: 1 - regions for key, regions in features.items()})
    assert "extractors are never mixed" in run(other).stderr
    assert stored(workspace, photos) == halved(features.values())
    assert "'imported-other', 48 wide" in run(other, options=["--set=features.name=other"]).stdout
    assert stored(workspace, photos) == halved(1 - regions for regions in features.values())


@pytest.mark.slow
def test_synthetic_photos_are_refused_until_theirs_are_imported(run, workspace, features, tmp_path):
    run(write_tsv(tmp_path / "a.tsv", features))
    generate(workspace, k=2, recipe="paper", workers=1)
    images = [pair.image for pair in workspace.pairs.curated(None)]
    outcome = run()
    assert outcome.exit_code == 1
    assert f"0 real and {len(images)} synthetic photos have no imported features" in outcome.stderr

    listed = (workspace.root / "features/imported-default/missing.jsonl").read_text().splitlines()
    assert [json.loads(line)["file"] for line in listed] == list(map(str, images))
    synthetic = {json.loads(line)["image_id"]: regions_of(row) for row, line in enumerate(listed)}
    run(write_arrays(tmp_path / "pairs", synthetic))
    assert json.loads(run().stdout)["missing"] == 0
    assert stored(workspace, images) == halved(synthetic.values())


def test_a_forgotten_file_of_real_photos_is_refused(run, workspace, photos, features, tmp_path):
    run(write_tsv(tmp_path / "a.tsv", dict(list(features.items())[10:])))
    with pytest.raises(UserError, match="10 real and 0 synthetic"):
        stored(workspace, photos)
    with pytest.raises(UserError, match="cannot compute them for a new photo"):
        RegionEncoder(settings_of(Workspace.open(workspace.root)).features).extractor(CPU, Path())


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.pkl", lambda path: path.touch(), "holds no features"),
        ("a.tsv", lambda path: path.touch(), "It is empty"),
        ("a.tsv", lambda path: write_tsv(path, {"other": regions_of(0)}), "the first is of 'other'"),
        ("a.tsv", lambda path: path.write_bytes(b"x" * 5000), "past the limit"),
        ("a.tsv.gz", lambda path: path.write_bytes(gzip.compress(b"1\t2\n" * 99)[:-9]), "cannot be read"),
        ("a.h5", lambda path: path.write_text("text"), "cannot be read"),
        ("a.h5", lambda path: h5py.File(path, "w").close(), "has no dataset image_id, num_boxes, features"),
        ("1.npz", lambda path: np.savez(path, boxes=[1]), "it has the keys ['boxes']"),
        ("1.npz", lambda path: np.savez_compressed(path, feat=np.zeros((9, 99))), "past the limit"),
        ("1.npz", lambda path: path.write_text("text"), "not a zip file"),
        ("1.npy", lambda path: path.touch(), "Photo 1"),
    ],
)
def test_files_that_cannot_be_used_are_refused_by_name(run, tmp_path, monkeypatch, name, write, message):
    monkeypatch.setattr(formats, "MOST_BYTES_PER_PHOTO", 4000)
    write(tmp_path / name)
    outcome = run(tmp_path / name)
    assert outcome.exit_code == 1
    assert name in outcome.stderr
    assert message in outcome.stderr


def test_a_second_import_at_once_is_refused(run, workspace, features, tmp_path):
    with FileLock(workspace.root / "features/imported-default/staging.lock"):
        assert "Another import" in run(write_tsv(tmp_path / "a.tsv", features)).stderr
