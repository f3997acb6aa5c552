import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from synth.core import disk
from synth.data.additions import Additions
from synth.data.schema import create_additions

NOISE = np.random.default_rng(0).integers(0, 255, (300, 300), np.uint8)


@contextmanager
def files_limited_to(size):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def fill(path, *pragmas):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(f"{''.join(pragmas)} CREATE TABLE rows (data)")
        connection.execute("INSERT INTO rows VALUES (?)", (NOISE.tobytes(),))


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_bytes(NOISE.tobytes()),
        lambda path: NOISE.tofile(path),
        lambda path: Image.fromarray(NOISE).save(path, "PNG"),
        lambda path: save_file({"noise": NOISE}, path),
        fill,
        lambda path: fill(path, "PRAGMA journal_mode = WAL;"),
    ],
)
def test_each_kind_of_write_names_the_file_and_the_cause(write, tmp_path):
    path = tmp_path / "store"
    with pytest.raises(disk.DiskError, match=r"store: .*limit"), files_limited_to(20_000), disk.writing(path):
        write(path)


def test_a_full_disk_is_called_full(tmp_path):
    with pytest.raises(disk.DiskError, match="store: the disk is full"), disk.writing(tmp_path / "store"):
        fill(tmp_path / "store", "PRAGMA max_page_count = 3;")
    if Path("/dev/full").exists():
        with pytest.raises(disk.DiskError, match="full: the disk is full"), disk.writing("/dev/full"):
            Path("/dev/full").write_bytes(b"x")


def test_a_damaged_file_is_not_blamed_on_the_disk(tmp_path):
    (tmp_path / "store").write_bytes(NOISE.tobytes())
    with pytest.raises(sqlite3.DatabaseError, match="not a database"), disk.writing(tmp_path / "store"):
        fill(tmp_path / "store")


def test_added_objects_outlast_a_full_disk(tmp_path):
    create_additions(tmp_path)
    Additions(tmp_path).save_search(1, {"pizza": []})
    with pytest.raises(disk.DiskError, match=r"additions\.sqlite") as failure, files_limited_to(100):
        Additions(tmp_path).save_search(2, {"pizza": []})
    assert "delete" not in str(failure.value).lower()
    assert Additions(tmp_path).searched("pizza") == {1}
