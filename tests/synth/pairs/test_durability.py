import resource
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from synth.core.errors import UserError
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
        with pytest.raises(UserError, match=r"pairs\.sqlite.*space.*Nothing that was saved is lost"):
            store.add(None, more)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [pair.id for pair in store.curated()] == list("bcd")
    store.add(None, more)
    assert len(store.curated()) == 1999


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
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(UserError, match=r"pairs\.sqlite has format 3"):
        Workspace.open(store.root).pairs.sets()


def test_a_damaged_file_is_named_and_left_alone(tmp_path):
    (tmp_path / "psnoc.toml").touch()
    (tmp_path / "pairs.sqlite").write_text("not a database " * 100)
    with pytest.raises(UserError, match=r"pairs\.sqlite.*Restore it"):
        Workspace.open(tmp_path).pairs.sets()
    assert (tmp_path / "pairs.sqlite").read_text() == "not a database " * 100
