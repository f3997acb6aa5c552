import errno
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from filelock import FileLock

from synth.cli import main
from synth.core.errors import UserError
from synth.generation.generate import generate

pytestmark = pytest.mark.slow


def flag_one(workspace, pairs_of):
    generate(workspace, "pizza", 5, "paper", workers=1)
    flagged = pairs_of(workspace)[2].id
    workspace.pairs.flag([flagged], "other")
    return flagged


def flagged_ids(workspace):
    return [reviewed.pair.id for reviewed in workspace.pairs.pairs() if reviewed.status == "flagged"]


def test_the_same_command_completes_a_killed_run(altered, pairs_of, contents):
    workspace, unbroken = altered(), altered(name="unbroken")
    flagged = flag_one(workspace, pairs_of)
    arguments = ["generate", "--workspace", str(workspace.root), "--k", "150", "--recipe", "paper", "--workers", "2"]
    with subprocess.Popen([sys.executable, "-m", "synth", *arguments], stderr=subprocess.PIPE) as process:
        while len(list(workspace.root.glob("pairs/*/*.jpg"))) < 40:
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
        process.communicate(timeout=30)  # the pipe closes only once the workers have ended too
    assert len(pairs_of(workspace)) < 300
    (workspace.root / "pairs/paper-0/.1.half-written.jpg").write_bytes(b"\xff\xd8")

    assert CliRunner().invoke(main, arguments).exit_code == 0
    generate(unbroken, k=150, recipe="paper", workers=1)
    assert contents(workspace) == contents(unbroken)
    assert flagged_ids(workspace) == [flagged]
    assert len(list((workspace.root / "pairs/paper-0").iterdir())) == len(pairs_of(workspace))


def test_the_same_command_completes_the_set_after_a_full_disk(altered, pairs_of, contents, monkeypatch):
    workspace, unbroken = altered(), altered(name="unbroken")
    flagged = flag_one(workspace, pairs_of)
    arguments = ["generate", "--workspace", str(workspace.root), "--k", "40", "--recipe", "paper", "--workers", "1"]
    write_bytes, room = Path.write_bytes, iter(range(50))

    def write_until_full(path, data):
        if next(room, None) is not None:
            return write_bytes(path, data)
        write_bytes(path, data[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full_disk:
        full_disk.setattr(Path, "write_bytes", write_until_full)
        result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 1
    assert "the disk is full" in result.stderr

    assert CliRunner().invoke(main, arguments).exit_code == 0
    generate(unbroken, k=40, recipe="paper", workers=1)
    assert contents(workspace) == contents(unbroken)
    assert flagged_ids(workspace) == [flagged]


def test_the_same_command_completes_the_set_after_the_database_could_not_grow(altered, pairs_of, contents):
    workspace, unbroken = altered(), altered(name="unbroken")
    flagged = flag_one(workspace, pairs_of)
    arguments = ["generate", "--workspace", str(workspace.root), "--k", "150", "--recipe", "paper", "--workers", "1"]
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))"
    program = f"{limit}; from synth.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert result.returncode == 1
    assert "disk" in result.stderr and "Traceback" not in result.stderr

    assert CliRunner().invoke(main, arguments).exit_code == 0
    generate(unbroken, k=150, recipe="paper", workers=1)
    assert contents(workspace) == contents(unbroken)
    assert flagged_ids(workspace) == [flagged]


def test_a_lost_picture_is_painted_again(workspace, contents):
    generate(workspace, "pizza", 5, "paper", workers=1)
    before = contents(workspace)
    (workspace.root / before[3][0].image).unlink()
    generate(workspace, "pizza", 5, "paper", workers=1)
    assert contents(workspace) == before


@pytest.mark.parametrize(("recipe", "workers"), [("paper", 2), ("clean", 1)])
def test_bad_source_photos_are_left_out_and_listed(altered, pairs_of, recipe, workers):
    sound, workspace = altered(name="sound"), altered()
    generate(sound, "pizza", 1, recipe, workers=1)
    (first,) = pairs_of(sound)
    host, donor = (workspace.catalog.photo(photo_id) for photo_id in (first.host_id, first.pastes[0].donor_id))
    host.path.write_bytes(host.path.read_bytes()[:2000])
    donor.path.unlink()

    report = generate(workspace, "pizza", 30, recipe, workers=workers)["pizza"]
    pairs = pairs_of(workspace)
    assert len(pairs) == 30
    assert {host.id, donor.id}.isdisjoint(
        photo_id for pair in pairs for photo_id in (pair.host_id, *(paste.donor_id for paste in pair.pastes))
    )
    assert len(report["unreadable"]) == 2
    assert all(photo.path.name in " ".join(report["unreadable"]) for photo in (host, donor))


def test_a_second_run_on_the_same_set_is_refused(workspace):
    with FileLock(workspace.root / "pairs/.paper-0.lock"), pytest.raises(UserError, match="Another process"):
        generate(workspace, recipe="paper")
