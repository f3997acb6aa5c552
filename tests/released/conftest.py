"""Unpacks the workspaces that earlier releases made: `v1` by 876551e and `v2` by b6197bc. `pin.py` records one."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

PLACEHOLDER = "/WORKSPACE"


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Makes a release's workspace the working folder, and returns what that release read in it."""

    def unpack(release):
        pinned, root = Path(__file__).with_name(release), (tmp_path / release).resolve()
        with tarfile.open(pinned / "workspace.tar.gz") as archive:
            archive.extractall(root, filter="data")  # with the photos' modification times, which psnoc recorded
        if (journal := root / "cache" / "captions.sqlite").is_file():
            moved = "CAST(replace(CAST({} AS TEXT), :old, :new) AS BLOB)".format
            with closing(sqlite3.connect(journal)) as connection, connection:
                update = f"UPDATE entries SET destination = {moved('destination')}, photo = {moved('photo')}"
                connection.execute(update, {"old": PLACEHOLDER, "new": str(root)})
        monkeypatch.chdir(root)
        monkeypatch.setattr("synth.core.hardware.has_fast_bf16", lambda _: False)  # the releases ran in fp32
        return json.loads((pinned / "expected.json").read_bytes())

    return unpack
