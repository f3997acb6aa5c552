import os
import random
import resource
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from synth.core.errors import UserError
from synth.pairs import database
from synth.review.summary import summarise
from synth.workspace import Workspace

WRITER = """
import itertools, sys
from synth.workspace import Workspace
store = Workspace.open(sys.argv[1]).pairs
for start in itertools.cycle(range(0, 600, 10)):
    store.flag(map(str, range(start, start + 10)), "other")
    print(start + 10, flush=True)
"""


@pytest.mark.slow
def test_a_killed_writer_loses_no_verdict_and_leaves_no_half_of_one(make_store, make_pair):
    store = make_store(make_pair(str(number)) for number in range(600))
    with subprocess.Popen([sys.executable, "-c", WRITER, store.root], stdout=subprocess.PIPE) as writer:
        confirmed = [int(writer.stdout.readline()) for _ in range(5)]
        writer.kill()
        confirmed += map(int, writer.stdout)
    flagged = [int(entry.pair.id) for entry in store.pairs() if entry.status == "flagged"]
    assert flagged == list(range(len(flagged)))
    assert len(flagged) in (max(confirmed), max(confirmed) + 10)


def test_a_write_that_finds_no_room_says_so_and_can_be_repeated(store, make_pair):
    store.flag(["a"], "other")
    more = [(number, make_pair(str(number))) for number in range(4, 2000)]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        with pytest.raises(UserError, match=r"pairs\.sqlite.*full.*Nothing that was saved is lost"):
            store.add(None, more)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [pair.id for pair in store.curated()] == list("bcd")
    store.add(None, more)
    assert len(store.curated()) == 1999


@pytest.mark.slow
def test_two_reviewers_and_a_generator_write_at_once(make_store, make_pair):
    root = make_store(make_pair(str(number)) for number in range(60)).root

    def work(job):
        store = Workspace.open(root).pairs
        for number in range(30):
            job(store, number)

    jobs = (
        lambda store, number: store.flag([str(number)], "other", "first"),
        lambda store, number: store.accept([str(30 + number)], "second"),
        lambda store, number: store.add(None, [(60 + number, make_pair(f"new{number}"))]),
    )
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, jobs))
    assert summarise(Workspace.open(root).pairs).by_status == {"unreviewed": 30, "accepted": 30, "flagged": 30}


def test_a_long_read_neither_blocks_a_verdict_nor_sees_it(store):
    reading = store.curated_pairs()
    next(reading)
    store.flag(["d"], "other")
    assert [entry.pair.id for entry in reading] == list("bcd")
    assert len(store.curated()) == 3


def test_a_newer_format_is_refused(store):
    with sqlite3.connect(store.database.path) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match=r"pairs\.sqlite has format 99"):
        Workspace.open(store.root).pairs.sets()


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "psnoc.toml").touch()
    (tmp_path / "pairs.sqlite").write_text("not a database " * 100)
    with pytest.raises(UserError, match=r"pairs\.sqlite.*Restore it"):
        Workspace.open(tmp_path).pairs.sets()
    assert (tmp_path / "pairs.sqlite").read_text() == "not a database " * 100


def overwrite(path, start, length=200):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(random.Random(start).randbytes(length))


DAMAGE = {
    "cut off": lambda path: os.truncate(path, path.stat().st_size // 2),
    "cut off by a page": lambda path: os.truncate(path, path.stat().st_size - 4096),
    "emptied": lambda path: os.truncate(path, 0),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "bad header": lambda path: overwrite(path, 0),
    "bad page": lambda path: overwrite(path, path.stat().st_size // 8192 * 4096, 4096),
    "bad value": lambda path: overwrite(path, path.read_bytes().rindex(b"Someone cuts"), 8),
    "deleted": lambda path: path.unlink(),
}


@pytest.fixture
def closed(store, tmp_path):
    """The path of a store with two verdicts, which nothing has open."""
    store.flag(["a"], "other")
    store.accept(["b"])
    with store.database.reading() as connection:
        connection.rollback()
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return (
        shutil.copytree(store.root, tmp_path / "ws", ignore=shutil.ignore_patterns("*-wal", "*-shm")) / "pairs.sqlite"
    )


def statuses(store):
    return "".join(entry.status[0] for entry in store.pairs())


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_last_good_copy_takes_the_place_of_a_damaged_store(closed, damage, capsys):
    DAMAGE[damage](closed)
    damaged = [closed.read_bytes()] if closed.exists() else []
    store = Workspace.open(closed.parent).pairs
    assert statuses(store) == "fauu"
    assert "4 pairs, 2 of them reviewed. Any pair or verdict after" in capsys.readouterr().err
    assert [path.read_bytes() for path in closed.parent.glob("pairs.damaged-*.sqlite")] == damaged
    store.accept(["c"])
    assert statuses(Workspace.open(closed.parent).pairs) == "faau"
    assert not capsys.readouterr().err


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_an_open_store_never_reaches_its_copy(closed, damage):
    store = Workspace.open(closed.parent).pairs
    store.sets()
    DAMAGE[damage](closed)
    with suppress(UserError):
        store.accept(["c"])
    assert statuses(Workspace.open(closed.parent).pairs) in ("fauu", "faau")
    store.accept(["d"])
    assert statuses(Workspace.open(closed.parent).pairs) in ("faua", "faaa")


@pytest.mark.parametrize("damage", ["bad page", "bad value"])
def test_a_store_too_large_to_check_is_restored_when_a_query_fails(closed, damage, monkeypatch):
    monkeypatch.setattr(database, "LARGEST_CHECKED_ON_OPENING", 0)
    start = closed.read_bytes().rindex(b"Someone cuts")
    overwrite(closed, start // 4096 * 4096) if damage == "bad page" else DAMAGE[damage](closed)
    store = Workspace.open(closed.parent).pairs
    with pytest.raises(UserError, match="has been restored"):
        statuses(store)
    assert statuses(store) == "fauu"


@pytest.mark.slow
def test_a_large_store_is_copied_before_its_process_ends(make_store, make_pair):
    store = make_store(make_pair(str(number)) for number in range(3000))
    with store.database.reading() as connection:
        connection.rollback()
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert store.database.path.stat().st_size > database.SMALL_STORE
    subprocess.run([sys.executable, "-m", "synth", "accept", "0", "--workspace", store.root], check=True)
    store.database.path.unlink()
    assert statuses(Workspace.open(store.root).pairs)[:2] == "au"


def test_a_store_with_no_copy_gets_one_on_opening_and_is_never_replaced_in_silence(closed, capsys):
    root = closed.parent
    shutil.rmtree(root / "backups")
    Workspace.open(root).pairs.sets()
    assert (root / "backups/pairs.sqlite").exists()

    shutil.rmtree(root / "backups")
    (root / "pairs/main").mkdir(parents=True)
    (root / "pairs/main/a.jpg").touch()
    os.truncate(closed, 0)
    with pytest.raises(UserError, match="damaged, with its verdicts, and there is no good copy"):
        Workspace.open(root).pairs.sets()
    closed.unlink()
    assert Workspace.open(root).pairs.sets() == []
    assert "have lost their verdicts" in capsys.readouterr().err
